import subprocess
import sys

import pytest

import jostle


def modules_loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.split())


@pytest.mark.parametrize("name", jostle.__all__)
def test_public_names_resolve(name):
    assert getattr(jostle, name).__name__ == name
    assert name in dir(jostle)


def test_unknown_name_is_an_attribute_error():
    assert not hasattr(jostle, "Libary")


def test_help_loads_nothing_heavy():
    loaded = modules_loaded_by("from jostle.cli import main; main(['learn', '--help'])")
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "numba", "jinja2"}


def test_searching_loads_no_module_that_only_other_paths_need():
    loaded = modules_loaded_by("import jostle.report.found, jostle.report.outputs")
    assert "cv2" in loaded
    assert not loaded & {"pydantic", "jinja2", "pi_heif", "jostle.discovery", "rerun", "distributed"}
