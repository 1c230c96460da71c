import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from jostle import Library, LibraryError
from jostle.recognition.recogniser import Recogniser

WRITER = """
import os, signal, sys, jostle
library = jostle.Library(sys.argv[1])
tea = library.views("tea")
"""


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def start_writer(path, code):
    return subprocess.Popen([sys.executable, "-c", WRITER + code, path], stderr=subprocess.PIPE, text=True)


def found(library, scene):
    return sorted(detection.name for detection in library.find(scene[0]))


def test_library_is_one_file_with_a_format_version(path):
    assert list(path.parent.iterdir()) == [path]
    assert run_sql(path, "PRAGMA user_version") == [(1,)]
    assert path.read_bytes()[68:72] == b"Jstl"


def test_path_may_hold_what_a_uri_would_misread(tmp_path):
    Library(tmp_path / "50% of #1?.jostle").close()
    assert [path.name for path in tmp_path.iterdir()] == ["50% of #1?.jostle"]


def test_missing_library_is_created_only_on_request(tmp_path):
    with pytest.raises(LibraryError, match="does not exist"):
        Library(tmp_path / "none.jostle", create=False)
    with pytest.raises(LibraryError, match="folder exists"):
        Library(tmp_path / "nowhere" / "new.jostle")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 3"), "format version 3"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a jostle library"),
        (lambda path: path.write_bytes(b"\xff\xd8" * 999), "not a jostle library"),
        (lambda path: path.write_bytes(b"\n"), "not a jostle library"),
        (lambda path: os.truncate(path, 100_000), "is damaged"),
    ],
)
def test_other_files_are_refused_untouched(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(LibraryError, match=f"kitchen.jostle.*{cause}"):
        Library(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE models SET fingerprint = 'old'",
        "UPDATE models SET model = substr(model, 9)",
        "DELETE FROM models",
    ],
)
def test_models_are_rebuilt_from_the_views_and_kept(path, scene, damage):
    before = run_sql(path, "SELECT * FROM models")
    run_sql(path, damage)
    assert found(Library(path), scene) == ["rice", "tea"]
    assert run_sql(path, "SELECT * FROM models") == before


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE looks SET fingerprint = 'old'",
        "UPDATE looks SET model = substr(model, 9)",
        "DELETE FROM looks",
    ],
)
def test_looks_are_rebuilt_by_classify_and_not_by_find(path, fronts, whole, scene, damage):
    before = run_sql(path, "SELECT * FROM looks")
    run_sql(path, damage)
    assert found(Library(path), scene) == ["rice", "tea"]
    assert run_sql(path, "SELECT * FROM looks") != before
    assert Library(path).classify(fronts["tea"], whole["tea"])[0].name == "tea"
    assert run_sql(path, "SELECT * FROM looks") == before


def test_opening_and_adding_retrain_nothing(path, fronts, scene, monkeypatch):
    learn, learned = Recogniser.learn, []
    monkeypatch.setattr(Recogniser, "learn", lambda self, view: learned.append(view) or learn(self, view))
    library = Library(path)
    library.add("cocoa", fronts["cocoa"])
    assert found(library, scene) == ["cocoa", "rice", "tea"]
    assert len(learned) == 1


@pytest.mark.parametrize("column", ["rgb", "mask", "facts"])
def test_damaged_view_is_named_and_can_be_removed(library, scene, column):
    run_sql(library.path, f"UPDATE views SET {column} = substr({column}, 1, 12) WHERE id = 1")
    with pytest.raises(LibraryError, match="damaged view of 'tea'"):
        library.views("tea")
    library.remove("tea")
    assert found(library, scene) == ["rice"]


def test_read_only_library_is_searched_even_with_stale_models(path, fronts, scene):
    run_sql(path, "DELETE FROM models")
    run_sql(path, "DELETE FROM looks")
    # A write version above 2 in the header makes SQLite treat the file as read-only, even for root.
    content = bytearray(path.read_bytes())
    content[18] = 3
    path.write_bytes(content)
    library = Library(path)
    assert found(library, scene) == ["rice", "tea"]
    assert library.classify(fronts["tea"], np.ones(fronts["tea"].shape[:2]))[0].name == "tea"
    with pytest.raises(LibraryError, match="read-only"):
        library.add("cocoa", fronts["cocoa"])
    assert path.read_bytes() == content


def test_view_removed_during_a_search_is_left_out(library, scene, monkeypatch):
    find = Recogniser.find

    def remove_then_find(*arguments):
        monkeypatch.undo()
        if "tea" in library.names:
            Library(library.path).remove("tea")
        return find(*arguments)

    monkeypatch.setattr(Recogniser, "find", remove_then_find)
    assert found(library, scene) == ["rice"]


def test_two_writers_and_a_reader(library, scene):
    code = "for n in range(15): library.add_views(f'{os.getpid()}-{n}', tea)"
    writers = [start_writer(library.path, code) for _ in range(2)]
    while any(writer.poll() is None for writer in writers):
        assert "rice" in found(library, scene)
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert len(library.names) == 32


def test_threads_may_create_one_library_together(tmp_path, fronts):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: Library(tmp_path / "new.jostle").add(name, fronts[name]), fronts))
    assert sorted(Library(tmp_path / "new.jostle").names) == sorted(fronts)


def test_open_library_sees_what_another_added(library, fronts, scene):
    assert found(library, scene) == ["rice", "tea"]
    Library(library.path).add("cocoa", fronts["cocoa"])
    assert found(library, scene) == ["cocoa", "rice", "tea"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_kill_in_the_middle_of_a_write_loses_nothing(path, scene):
    # Enough is written for SQLite to spill into the file before the commit.
    code = """
with library._store.transaction(writes=True):
    library.remove("rice")
    for n in range(30): library.add_views(str(n), tea)
    os.kill(os.getpid(), signal.SIGKILL)
"""
    size = path.stat().st_size
    writer = start_writer(path, code)
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL and path.stat().st_size > size
    assert found(Library(path, create=False), scene) == ["rice", "tea"]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_full_disk_loses_nothing(path, scene):
    code = """
import resource
view = library.prepare(tea[0])
resource.setrlimit(resource.RLIMIT_FSIZE, [os.path.getsize(sys.argv[1]) + 20_000] * 2)
library.add_prepared("more", [view])
"""
    assert "It keeps what it held" in start_writer(path, code).communicate()[1]
    assert Library(path).names == ["tea", "rice"]
    assert found(Library(path), scene) == ["rice", "tea"]
