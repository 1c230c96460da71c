import os
import subprocess
import sys

MODULE = """
from jostle.cli.startup import prepare_process
from jostle.runtime.kernels import kernel

prepare_process()
more = kernel(lambda x: x + 1)
times = kernel(lambda y, z: y * z)
print(more(1), times(2, 3))
"""


def run(folder, cache):
    """A file in place of `__pycache__` makes the folder read-only to numba, also for root."""
    if not (folder / "program.py").exists():
        (folder / "program.py").write_text(MODULE)
        (folder / "__pycache__").touch()
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(cache), "XDG_CACHE_HOME": str(cache)}
    result = subprocess.run(
        [sys.executable, folder / "program.py"], env=environment, capture_output=True, text=True
    )
    assert result.stdout == "2 6\n"
    return result.stderr


def test_read_only_package_compiles_once_and_says_so_once(tmp_path):
    assert run(tmp_path, tmp_path / "home").count("Compiling") == 1
    assert run(tmp_path, tmp_path / "home") == ""


def test_with_nowhere_to_cache_it_still_runs_and_names_the_cure(tmp_path):
    assert run(tmp_path, tmp_path / "__pycache__").count("Set NUMBA_CACHE_DIR to a folder.\n") == 1
