import os
import subprocess
import sys

import numpy as np
import pytest

rr = pytest.importorskip("rerun")


def logged(path):
    """For each entity, the values of each component."""
    entities = {}
    for chunk in rr.chunk.RrdReader(path).stream():
        batch, entity = chunk.to_record_batch(), entities.setdefault(str(chunk.entity_path), {})
        for name in (name for name in batch.schema.names if ":" in name):
            entity.setdefault(name, []).extend(batch[name].to_pylist())
    return entities


def test_find_saves_cameras_masks_and_poses_and_starts_no_statistics(jostle, demo, tmp_path, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    first, *rest = jostle("find", demo / "demo.jostle", demo / "scenes", "--json", "--rerun", "a.rrd").records
    entities, best = logged("a.rrd"), first["detections"][0]
    assert len(entities["/world/camera/picture/colour"]["EncodedImage:blob"]) == 1 + len(rest)
    assert "Pinhole:image_from_camera" in entities["/world/camera/picture"]
    assert "SegmentationImage:buffer" in entities["/world/camera/picture/masks"]
    thing = entities[f"/world/objects/{best['name']}/1"]
    position = np.array(best["T_camera_object"])[:3, 3]
    assert any(t == [pytest.approx(position, abs=1e-5)] for t in thing["Transform3D:translation"] if t)
    assert "Mesh3D:vertex_positions" in thing and not (tmp_path / "home").exists()


def test_explore_saves_points_and_pushes(jostle):
    assert jostle("explore", "a.jostle", "--max-pushes", 1, "--seed", 1, "--rerun", "a.rrd").status == 0
    assert {"/world/camera/points", "/world/push/planned", "/world/push/path", "/force"} <= set(
        logged("a.rrd")
    )


def test_joints_saves_links_axes_and_values(jostle, two_states):
    [joint] = jostle("joints", two_states, "--json", "--rerun", "a.rrd").records[0]["joints"]
    entities, links = logged("a.rrd"), "/world/camera/links"
    values = np.ravel(entities[f"/joints/{joint['name']}"]["Scalars:scalars"])
    assert sorted(values) == pytest.approx(sorted(joint["values"]), abs=1e-5)
    [[along]] = entities[f"{links}/{joint['parent']}/{joint['name']}"]["Arrows3D:vectors"]
    assert along / np.linalg.norm(along) == pytest.approx(joint["axis"], abs=1e-4)
    assert "Points3D:positions" in entities[f"{links}/{joint['child']}"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would change the user's own settings")
def test_live_viewer_starts_on_loopback_and_rerun_agrees_that_its_statistics_are_off(tmp_path):
    """In a process of its own, since Rerun reads its settings once."""
    script = """
import rerun, types, jostle.report.viewer_link as link
rerun.Viewer.spawn = lambda extra_args, **_: types.SimpleNamespace(url=extra_args)
print(link._start_viewer(rerun), rerun.bindings.analytics_allowed())"""
    home = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], env=home, capture_output=True, text=True)
    assert result.stdout == "['--bind', '127.0.0.1'] False\n"


def test_rerun_writes_no_other_kind_of_file(jostle, demo):
    result = jostle("find", demo / "demo.jostle", demo / "scenes", "--rerun", demo / "demo.jostle")
    assert result.status == 1 and ".rrd" in result.err
