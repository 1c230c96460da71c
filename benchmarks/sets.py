"""The real recognition sets, read into memory."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

FOUR = ("pantry_table", "cereal_shelves", "hope_clutter", "grocery_cartons")


class Reference(NamedTuple):
    name: str
    rgb: np.ndarray
    mask: np.ndarray | None


@dataclass(frozen=True)
class Set:
    truth: dict
    references: list[Reference]
    scenes: dict[str, np.ndarray]
    """By file name, as the scorer knows them."""


@cache
def read_set(folder: Path) -> Set:
    truth = json.loads((folder / "truth.json").read_text())
    references = [
        Reference(thing["id"], _rgb(folder / image), mask and _mask(folder / mask))
        for thing in truth["objects"]
        for image, mask in zip(
            thing["images"], thing.get("masks") or [None] * len(thing["images"]), strict=True
        )
    ]
    scenes = {Path(scene["image"]).name: _rgb(folder / scene["image"]) for scene in truth["scenes"]}
    return Set(truth, references, scenes)


def _rgb(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def _mask(path: Path) -> np.ndarray:
    return (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 127).astype(np.uint8)
