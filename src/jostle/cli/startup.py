"""Process-wide settings, which a command may make and a library may not."""

import atexit
import gc
import os
import warnings
from functools import cache

from jostle.cli.terminal import tell
from jostle.runtime.threads import use_single_threaded_libraries

_SWEEPS_APART = 300
"""Collections of young objects between two of all. Python's own number is 10."""


@cache
def prepare_process() -> None:
    """Call it before importing the rest of jostle: NumPy and OpenCV read their settings as they load."""
    # Decoders grumble in their own words, and jostle names each damaged file itself.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    warnings.filterwarnings("ignore", module="PIL")
    # numba loads half a million objects that live to the end. Sweeping them was a third of a short run.
    gc.set_threshold(*gc.get_threshold()[:2], _SWEEPS_APART)
    atexit.register(gc.freeze)
    use_single_threaded_libraries()
    from jostle.runtime.compiling import on_first_compilation

    on_first_compilation(lambda: tell("Compiling what no earlier run has needed. This takes a while."))
