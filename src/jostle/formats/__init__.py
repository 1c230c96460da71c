"""Files, bags and live cameras, to and from plain values."""

from jostle.formats.frames import read_frames

__all__ = ["read_frames"]
