import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from jostle import JostleError, Library
from jostle.cli import find
from jostle.runtime.workers import Processes


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    where = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **where) as cluster:
        yield cluster


def test_cluster_gives_the_serial_results_in_order_though_a_worker_is_killed(
    jostle, demo, cluster, monkeypatch
):
    pictures = sorted((demo / "scenes/color").iterdir()) * 5
    Path("bad.jpg").write_text("no picture")
    command = "find", demo / "demo.jostle", *pictures[:3], "bad.jpg", *pictures[3:], "--json"
    serial, printed, print_json = jostle(*command, "--jobs", 1), [], find.print_json

    def kill_half_way(record):
        printed.append(print_json(record))
        if len(printed) == len(pictures) // 2:
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

    monkeypatch.setattr(find, "print_json", kill_half_way)
    spread = jostle(*command, "--scheduler", cluster.scheduler_address)
    assert spread.records == serial.records and len(printed) == len(pictures)
    assert spread.status == serial.status == 1 and "bad.jpg" in spread.err
    assert not any(name.startswith("jostle") for name in cluster.scheduler.worker_plugins)


def test_cluster_segments(jostle, recording, cluster):
    command = "segment", recording, "--each", "--json"
    assert jostle(*command, "--scheduler", cluster.scheduler_address).records == jostle(*command).records


def test_episodes_match_single_runs_in_processes_and_on_a_cluster(jostle, cluster):
    common = "--max-pushes", 1, "--json"
    [single] = jostle("explore", "one.jostle", "--seed", 1, *common).records
    local = jostle("explore", "a.jostle", "--episodes", 2, "--jobs", 2, "--out", "out", *common).records
    assert local[1] == {"seed": 1, **single, "library": "a-1.jostle"} and local[0]["seed"] == 0
    with Library("a-1.jostle") as batched, Library("one.jostle") as alone:
        assert batched.view_counts == alone.view_counts != {}
    assert Path("out/seed-1/report.html").exists() and Path("out/seed-0/coco/annotations.json").exists()
    again = jostle("explore", "a.jostle", "--episodes", 2, *common)
    assert again.status == 1 and "a-0.jostle already exists" in again.err
    far = "--episodes", 1, "--seed", 1, "--scheduler", cluster.scheduler_address
    assert jostle("explore", "b.jostle", *far, *common).records == [local[1] | {"library": "b-1.jostle"}]


def test_scheduler_that_does_not_answer_is_named(jostle, demo, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("jostle.runtime.cluster"), "_PATIENCE_S", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        result = jostle("find", demo / "demo.jostle", demo / "scenes", "--scheduler", address)
    assert result.status == 1 and address in result.err and "dask scheduler" in result.err


def test_missing_extra_is_named(jostle, demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = jostle("find", demo / "demo.jostle", demo / "scenes", "--scheduler", "tcp://127.0.0.1:1")
    assert result.status == 1 and '".[dask]"' in result.err


def test_process_that_dies_is_an_error():
    with Processes(2) as workers, pytest.raises(JostleError, match="killed"):
        list(workers.map(os._exit, [1]))
