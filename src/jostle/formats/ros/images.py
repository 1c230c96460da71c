"""`sensor_msgs/Image` and `CompressedImage` as pixels."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from jostle.formats.decoding import decode
from jostle.formats.pictures import Picture, eight_bit, read_picture
from jostle.formats.ros.rvl import decode_rvl
from jostle.runtime.arrays import Array
from jostle.runtime.errors import InputError, blaming

TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

_BAYER = {
    f"bayer_{tile}": getattr(cv2, f"COLOR_Bayer{tile.upper()}2RGB")
    for tile in ("rggb", "bggr", "gbrg", "grbg")
}

_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    **dict.fromkeys(["bgr", "uc3"], (3, cv2.COLOR_BGR2RGB)),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    **dict.fromkeys(["bgra", "uc4"], (4, cv2.COLOR_BGRA2RGB)),
    **dict.fromkeys(["mono", "uc1", "fc1"], (1, cv2.COLOR_GRAY2RGB)),
    **dict.fromkeys(["yuv422", "uyvy"], (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], (2, cv2.COLOR_YUV2RGB_YUY2)),
    **{name: (1, conversion) for name, conversion in _BAYER.items()},
}
"""The channels and the conversion to RGB of each encoding, named without its bits."""

_BITS = {"8": "u1", "16": "u2", "32": "f4", "64": "f8"}

_DEPTH_HEADER = struct.Struct("<iff")
"""Of `compressedDepth`: its format, and the two numbers by which floats were turned into inverse depths."""


@dataclass(frozen=True, eq=False)
class Image:
    """In plain values, which another process can decode."""

    where: str
    """For messages."""
    encoding: str
    """Of the pixels, in lower case. A compressed picture may not tell."""
    data: Array
    layout: tuple[int, int, int, bool] | None = None
    """Height, width, bytes a row, and whether it is big-endian; None if it is compressed."""
    compression: str = ""

    @classmethod
    def of(cls, fields: Any, where: str) -> Image:
        if hasattr(fields, "format"):  # Like "jpg", or "16UC1; compressedDepth png".
            encoding, _, compression = fields.format.lower().rpartition(";")
            return cls(where, encoding.strip(), fields.data, compression=compression.strip())
        layout = fields.height, fields.width, fields.step, bool(fields.is_bigendian)
        return cls(where, fields.encoding.lower(), fields.data, layout)

    @property
    def is_depth(self) -> bool:
        """Sixteen-bit grey may be either, and is not counted here."""
        return self.encoding in ("16uc1", "32fc1", "64fc1") or self.compression.startswith("compresseddepth")

    @property
    def is_grey(self) -> bool:
        return self.encoding in ("mono8", "mono16", "8uc1")

    def picture(self) -> Picture:
        if self.layout is None:
            rgb = read_picture(Path(self.where), self.data.tobytes()).rgb
            if (mosaic := _BAYER.get(self._family)) is not None:
                return Picture(cv2.cvtColor(rgb[..., 0], mosaic))
            # ROS hands what it names here to OpenCV, which takes it for BGR.
            return Picture(rgb[..., ::-1] if self.compression.endswith("compressed rgb8") else rgb)
        values, conversion = self._values(), _LAYOUTS[self._family][1]
        values = values if values.dtype == np.uint8 else eight_bit(values.astype(np.float32))
        try:
            return Picture(values.copy() if conversion is None else cv2.cvtColor(values, conversion))
        except cv2.error as error:
            raise InputError(f"{self.where} has a size that {self.encoding} cannot have.") from error

    def depth(self) -> Array:
        """Integers in the sensor's unit, or floats in [m]."""
        if self.layout is not None:
            return self._values()
        content = self.data.tobytes()
        if not self.compression.startswith("compresseddepth") or content.startswith(b"\x89PNG"):
            return np.asarray(decode(Path(self.where), content).image)
        header, content = content[: _DEPTH_HEADER.size], content[_DEPTH_HEADER.size :]
        if self.compression.endswith("rvl"):
            with blaming(self.where):
                values = decode_rvl(content)
        else:
            values = np.asarray(decode(Path(self.where), content).image)
        if self.encoding != "32fc1":
            return values
        _, scale, offset = _DEPTH_HEADER.unpack(header)
        with np.errstate(all="ignore"):
            return np.where(values > 0, scale / (values.astype(np.float32) - offset), np.nan)

    @property
    def _family(self) -> str:
        return re.sub(r"^(8|16|32|64)|(8|16)$", "", self.encoding)

    def _values(self) -> Array:
        assert self.layout is not None
        height, width, step, big_endian = self.layout
        if self._family not in _LAYOUTS:
            raise InputError(f"{self.where} has the encoding {self.encoding!r}. Record rgb8, bgr8 or mono8.")
        bits, channels = self.encoding.replace(self._family, ""), _LAYOUTS[self._family][0]
        kind = np.dtype("<>"[big_endian] + _BITS.get(bits, "u1"))
        row = width * channels * kind.itemsize
        step = step or row  # Some publishers leave it out.
        if min(height, width) == 0 or step < row or len(self.data) < height * step:
            raise InputError(
                f"{self.where} has {len(self.data)} bytes, which is not {width}×{height} {self.encoding}."
            )
        rows = np.ascontiguousarray(self.data[: height * step].reshape(height, step)[:, :row])
        return rows.view(kind).reshape((height, width, channels)[: 2 + (channels > 1)])
