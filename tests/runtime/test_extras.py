import json

import pytest

from jostle.runtime.errors import JostleError
from jostle.runtime.extras import import_extra


def test_an_installed_extra_is_imported():
    assert import_extra("json.decoder", "text", "Reading") is json.decoder


def test_a_missing_extra_is_named_with_the_command_that_installs_it():
    with pytest.raises(JostleError, match=r'Reading a bag needs absent, .* pip install "\.\[ros\]"$'):
        import_extra("absent.part", "ros", "Reading a bag")


def test_an_extra_that_lacks_a_system_library_names_that(tmp_path, monkeypatch):
    (tmp_path / "broken_extra.py").write_text("raise ImportError('libusb-1.0.so.0: not found')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(JostleError, match=r"does not load \(libusb"):
        import_extra("broken_extra", "realsense", "A RealSense camera")
