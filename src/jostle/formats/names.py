"""Between the names of files and the names of objects."""

import os
import re
import unicodedata

_LONGEST_BYTES = 160
"""File systems allow 255, and a number and a suffix must still fit."""

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def is_text(name: object) -> bool:
    """False for bytes from the system that were not text, which Python holds as lone surrogates."""
    return isinstance(name, str) and name.encode(errors="replace").decode() == name


def object_name(stem: str) -> str:
    """A file's name as a keyboard gives it: macOS stores accents apart, and bytes may not be text at all."""
    return unicodedata.normalize("NFC", os.fsencode(stem).decode(errors="backslashreplace"))


def file_stem(text: str) -> str:
    """`text` as a plain, visible file name on any system. Letters of every script are kept."""
    composed = unicodedata.normalize("NFC", text)
    kept = "".join(c if c in "-." or unicodedata.category(c)[0] in "LMN" else "_" for c in composed)
    stem = kept.encode()[:_LONGEST_BYTES].decode(errors="ignore").strip(".-")
    return f"_{stem}" if not stem or _WINDOWS_DEVICES.fullmatch(stem) else stem
