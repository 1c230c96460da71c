"""A view and its look as plain columns, without loss."""

from __future__ import annotations

import hashlib
import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from jostle.formats.pictures import encode_picture
from jostle.recognition.view import View
from jostle.runtime.arrays import Array, Transform
from jostle.sensing.camera import Camera


@dataclass(frozen=True)
class EncodedView:
    digest: bytes
    """Of the picture and the mask: the same for the same view, whatever is known of its size."""
    facts: str
    """JSON, as `view_facts` gives it."""
    mask: bytes
    """zlib of a bit a pixel."""
    depth: bytes | None
    """zlib of little-endian float32."""
    rgb: bytes
    """PNG."""

    @classmethod
    def from_view(cls, view: View) -> EncodedView:
        bits = np.packbits(view.mask).tobytes()
        digest = hashlib.sha256(f"{view.mask.shape}".encode() + bits)
        digest.update(np.ascontiguousarray(view.rgb).data)
        depth = None if view.depth is None else zlib.compress(view.depth.astype("<f4").tobytes(), 1)
        rgb = encode_picture(view.rgb, ".png")
        return cls(digest.digest(), json.dumps(view_facts(view)), zlib.compress(bits, 1), depth, rgb)

    def as_view(self) -> View:
        """Raises ValueError if it is damaged."""
        try:
            rgb = cv2.imdecode(np.frombuffer(self.rgb, np.uint8), cv2.IMREAD_COLOR_RGB)
            if rgb is None:
                raise ValueError("its picture cannot be decoded")
            shape, pixels = rgb.shape[:2], rgb.size // 3
            mask = np.unpackbits(_inflated(self.mask, np.uint8, -(-pixels // 8)), count=pixels).reshape(shape)
            depth = None if self.depth is None else _inflated(self.depth, "<f4", pixels).reshape(shape)
            facts = json.loads(self.facts)
            camera = None if facts["camera"] is None else Camera(**facts["camera"])
            transform = None if facts["T_object_view"] is None else np.reshape(facts["T_object_view"], (4, 4))
            return View(rgb, mask.view(bool), depth, camera, facts["width_m"], transform)
        except (zlib.error, cv2.error, KeyError, TypeError) as error:
            raise ValueError(str(error)) from error

    def placed(self, T_object_view: Transform | None) -> EncodedView:
        facts = json.loads(self.facts) | {"T_object_view": _rows(T_object_view)}
        return replace(self, facts=json.dumps(facts))


def view_facts(view: View) -> dict[str, Any]:
    """All of a view but its pixels, as JSON values."""
    camera = None if view.camera is None else view.camera.as_json()
    width_m = None if view.width_m is None else float(view.width_m)
    return {"camera": camera, "width_m": width_m, "T_object_view": _rows(view.T_object_view)}


def look_as_bytes(look: Array) -> bytes:
    body = look.astype("<f4").tobytes()
    return zlib.crc32(body).to_bytes(4, "little") + body


def look_from_bytes(blob: bytes) -> Array | None:
    """None if it is missing or damaged."""
    if len(blob) <= 4 or len(blob) % 4 or int.from_bytes(blob[:4], "little") != zlib.crc32(blob[4:]):
        return None
    return np.frombuffer(blob, "<f4", offset=4)


def _rows(transform: Transform | None) -> Any:
    return None if transform is None else np.asarray(transform, float).tolist()


def _inflated(blob: bytes, dtype: type | str, count: int) -> Array:
    # Cut off just past the expected length: far enough to reach the checksum, and no further.
    raw = zlib.decompressobj().decompress(blob, count * np.dtype(dtype).itemsize + 1)
    return np.frombuffer(raw, dtype, count).copy()
