"""Noticing that a video changes size, which OpenCV hides by resizing every frame to the first's."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import count
from typing import Any

import cv2

_UNDECODED = [cv2.CAP_PROP_FORMAT, -1]

_UNIT = rb"\x00\x00\x01[%b].*?\x00\x00\x01"

_HEADERS = {
    b"h264": _UNIT % rb"\x27\x47\x67",
    b"hevc": _UNIT % rb"\x42",
    b"FMP4": _UNIT % rb"\x20",
    b"mpg1": _UNIT % rb"\xb3",
    b"mpg2": _UNIT % rb"\xb3",
    b"MJPG": rb"\xff\xc0\x00[\x0b\x11]\x08....",
}
"""By OpenCV's name for a codec, the part of a key frame that holds the size, among other things."""

_HEVC_START = b"\x00\x00\x01\x40\x01"
"""Of HEVC's headers. FFmpeg puts the file's first ones before a key frame's own."""

_HEAD = 4096
"""Bytes at the start of a key frame in which that part is looked for."""


def size_changes(name: str, codec: int) -> Iterator[str | None]:
    """For each frame, None if it has the first's size, or else where and how that changed."""
    pattern = _HEADERS.get((codec & 0xFFFFFFFF).to_bytes(4, "little"))
    if pattern is None:
        return
    packets = cv2.VideoCapture(name, cv2.CAP_FFMPEG, _UNDECODED)
    first, known, change = _size(packets), None, None
    for number in count():
        if not packets.grab():
            break
        packet = packets.retrieve()[1] if packets.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME) else None
        content = b"" if packet is None else packet.tobytes()
        content = content[max(0, content.rfind(_HEVC_START, 0, _HEAD)) :]
        if (header := re.search(pattern, content[:_HEAD], re.DOTALL)) and header[0] != known:
            size, known = (known and _own_size(content)) or first, header[0]
            change = None if size == first else f"changes size at frame {number}, from {first} to {size}"
        yield change


def _own_size(key_frame: bytes) -> str | None:
    """A key frame with its header is a video in itself."""
    stream: Any = BytesIO(key_frame)  # OpenCV takes a file, though its stubs do not say so.
    alone = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, _UNDECODED)
    size = _size(alone)
    alone.release()
    return size


def _size(capture: cv2.VideoCapture) -> str | None:
    """As stored, before any turn."""
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    return f"{width:.0f}×{height:.0f}" if width > 0 else None
