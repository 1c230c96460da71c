"""Process-wide settings, which a command may make and a library may not."""

import os
import warnings
from functools import cache

from jostle.cli.terminal import tell
from jostle.runtime.threads import use_single_threaded_libraries


@cache
def prepare_process() -> None:
    """Call it before importing the rest of jostle: NumPy and OpenCV read their settings as they load."""
    # Decoders grumble in their own words, and jostle names each damaged file itself.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    warnings.filterwarnings("ignore", module="PIL")
    use_single_threaded_libraries()
    from jostle.runtime.compiling import on_first_compilation

    on_first_compilation(lambda: tell("Compiling for this processor. It takes a while, the first time only."))
