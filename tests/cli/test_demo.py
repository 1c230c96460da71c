import json
import re
import shutil
import subprocess
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from jostle.cli import main
from jostle.sim.head import Head

PROBE = """<script>onload = () => document.body.replaceChildren(JSON.stringify({
  pictures: document.images.length,
  broken: [...document.images].filter(image => !image.naturalWidth || !image.clientWidth).length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  headings: [...document.querySelectorAll("h2, h3")].map(heading => heading.innerText)}))</script>"""


@pytest.fixture(scope="module")
def short_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    with redirect_stdout(StringIO()) as out, pytest.raises(SystemExit, match="0"):
        main(["demo", "--out", str(folder), "--max-pushes", "3", "--json"])
    return json.loads(out.getvalue()), (folder / "report.html").read_text("utf-8")


def test_the_demo_learns_and_recognises_and_its_report_is_one_file(short_demo):
    score, html = short_demo
    assert score["pushes"] == 3
    assert score["truth"]["discovered"] >= 1 and score["recognised"] >= 1
    assert all(link.startswith("data:image/") for link in re.findall(r'(?:src|href)="([^"]*)"', html))


@pytest.mark.parametrize("width", [500, 1400])
def test_the_report_shows_in_a_browser(short_demo, tmp_path, width):
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs chromium")
    # The page forbids scripts, so the one that measures it goes into a copy.
    page = tmp_path / "report.html"
    page.write_text(short_demo[1].replace("script-src 'none'", "") + PROBE, "utf-8")
    offline = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", f"--window-size={width},900"]
    command = [chromium, *offline, *options, "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    shown = json.loads(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1])
    assert (shown["broken"], shown["overflow"]) == (0, 0)
    assert shown["pictures"] >= 3 * 3 + 4
    assert {"Objects", "Recognition", "Pushes to learn"} <= set(shown["headings"])
    assert any(heading.startswith("Push 3: ") for heading in shown["headings"])


def test_a_run_that_fails_still_reports_its_last_push(jostle, monkeypatch):
    looks, look = iter([True]), Head.look
    monkeypatch.setattr(Head, "look", lambda head: look(head) if next(looks, False) else None)
    monkeypatch.setattr("jostle.robot.looking.Watcher.shows", lambda *_: True)
    assert jostle("explore", "table.jostle", "--out", "explored").status == 1
    assert "The run ended before the next look" in Path("explored/report.html").read_text("utf-8")
