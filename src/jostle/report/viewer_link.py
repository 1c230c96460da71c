"""A Rerun recording that goes to a file, or to a viewer on this machine."""

import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from jostle.runtime.errors import InputError, JostleError
from jostle.runtime.extras import import_extra

LIVE = "live"

_PORT = 9876
"""Rerun's own, so that a viewer that is open already is used."""


def open_recording(target: str) -> tuple[Any, Any]:
    """The module `rerun`, and a stream to `target`: "live", or the name of an `.rrd` file."""
    if target != LIVE and Path(target).suffix != ".rrd":
        raise InputError(f"Expected {LIVE!r} or a file that ends in .rrd for Rerun, but got {target!r}.")
    rr = import_extra("rerun", "rerun", "Showing in Rerun")
    stream = rr.RecordingStream("jostle")
    try:
        if target == LIVE:
            stream.connect_grpc(_start_viewer(rr))
        else:  # Saving starts no usage statistics, and opens no port.
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            stream.save(target)
    except (RuntimeError, subprocess.CalledProcessError) as error:
        cure = "It needs a display. Without one, save to a file" if target == LIVE else "Choose another file"
        raise JostleError(f"Rerun cannot open {target} ({error}). {cure}.") from error
    return rr, stream


def _start_viewer(rr: Any) -> str:
    """Returns its address. The only switch for a viewer's usage statistics is the one in its own settings."""
    program = shutil.which("rerun", path=sysconfig.get_path("scripts")) or "rerun"
    subprocess.run([program, "analytics", "disable"], check=True, capture_output=True)
    viewer = rr.Viewer.spawn(
        port=_PORT, hide_welcome_screen=True, executable_path=program, extra_args=["--bind", "127.0.0.1"]
    )
    return str(viewer.url)
