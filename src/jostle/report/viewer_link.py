"""A Rerun recording that goes to a file, or to a viewer on this machine."""

import json
import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

from jostle.runtime.errors import InputError, JostleError
from jostle.runtime.extras import import_extra

LIVE = "live"

_PORT = 9876
"""Rerun's own, so that a viewer that is open already is used."""

_SETTINGS = {"darwin": "~/Library/Application Support/rerun", "win32": "~/AppData/Roaming/rerun/config"}


def open_recording(target: str) -> tuple[Any, Any]:
    """The module `rerun`, and a stream to `target`: "live", or the name of an `.rrd` file."""
    if target != LIVE and Path(target).suffix != ".rrd":
        raise InputError(f"Expected {LIVE!r} or a file that ends in .rrd for Rerun, but got {target!r}.")
    rr = import_extra("rerun", "rerun", "Showing in Rerun")
    try:
        address = _start_viewer(rr) if target == LIVE else None
        stream = rr.RecordingStream("jostle")
        if address is not None:
            stream.connect_grpc(address)
        else:  # Saving starts no usage statistics, and opens no port.
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            stream.save(target)
    except (RuntimeError, ConnectionError) as error:
        cure = "It needs a display. Without one, save to a file" if target == LIVE else "Choose another file"
        raise JostleError(f"Rerun cannot open {target} ({error}). {cure}.") from error
    return rr, stream


def _start_viewer(rr: Any) -> str:
    """Returns its address."""
    _switch_statistics_off(Path(_SETTINGS.get(sys.platform, _xdg_settings())).expanduser())
    if rr.bindings.analytics_allowed():
        raise JostleError(
            "Rerun's usage statistics are still on. Run `rerun analytics disable`, and try again."
        )
    program = shutil.which("rerun", path=sysconfig.get_path("scripts"))
    viewer = rr.Viewer.spawn(
        port=_PORT, hide_welcome_screen=True, executable_path=program, extra_args=["--bind", "127.0.0.1"]
    )
    return str(viewer.url)


def _xdg_settings() -> str:
    return f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/rerun"


def _switch_statistics_off(folder: Path) -> None:
    """The only switch is in the viewer's own settings. `rerun analytics disable` would report that it ran."""
    path = folder / "analytics.json"
    settings = {"analytics_id": "off", "config_file_path": str(path), "data_dir_path": str(folder / "unsent")}
    with suppress(FileNotFoundError, ValueError):
        settings |= json.loads(path.read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**settings, "analytics_enabled": False}))
