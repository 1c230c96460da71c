"""Generated things that look like groceries."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from jostle.runtime.arrays import Rgb
from jostle.sim.artwork import printed_package
from jostle.sim.mesh import Mesh
from jostle.sim.shapes import ball, box, can, lathed, plain

_FACE = 320
"""Side of a face's picture in [px]."""

_GRAIN, _SPECK = 0.025, 8
"""The grain of every surface as a share of its brightness, and its size in [px]: 2 to 3 mm."""

_TIN = (190, 192, 198)


def groceries(seed: int = 0) -> list[Mesh]:
    """Ten things. The two teas differ only in a band of colour; the mug and the orange have no print."""
    rng = np.random.default_rng([seed, 1])
    tea = _faces(rng)
    things = [
        _carton("lemon tea", (0.075, 0.06, 0.11), [_banded(face, (245, 210, 40)) for face in tea]),
        _carton("berry tea", (0.075, 0.06, 0.11), [_banded(face, (50, 70, 190)) for face in tea]),
        can(0.036, 0.105, _label(rng, (0.036, 0.105, 0.036), _TIN), "soup"),
        _bottle("juice", 0.034, 0.17, rng),
        ball(0.038, plain((240, 130, 25)), "orange"),
        _carton("muesli", (0.115, 0.055, 0.15), _faces(rng)),
        can(0.04, 0.085, plain((50, 95, 175)), "mug"),
        _carton("biscuits", (0.13, 0.07, 0.05), _faces(rng)),
        can(0.046, 0.055, _label(rng, (0.046, 0.055, 0.046), _TIN), "tuna"),
        ball(0.042, np.hstack(_faces(rng, 2)), "ball"),
    ]
    return [replace(thing, texture=_grained(thing.texture, rng)) for thing in things]


def _grained(texture: Rgb, rng: np.random.Generator) -> Rgb:
    """No card, tin, glaze or peel is of exactly one colour."""
    if min(texture.shape[:2]) < _FACE:
        texture = cv2.resize(texture, (3 * _FACE, 2 * _FACE))
    height, width = texture.shape[:2]
    specks = rng.standard_normal((height // _SPECK, width // _SPECK), np.float32)
    grain = 1 + _GRAIN * cv2.resize(specks, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.asarray((texture * grain[..., None]).clip(0, 255), np.uint8)


def _faces(rng: np.random.Generator, count: int = 6) -> list[Rgb]:
    return [
        cv2.resize(printed_package(rng), (_FACE, _FACE), interpolation=cv2.INTER_AREA) for _ in range(count)
    ]


def _banded(face: Rgb, colour: Sequence[int]) -> Rgb:
    banded = face.copy()
    banded[_FACE * 5 // 8 : _FACE * 7 // 8] = colour
    return banded


def _carton(name: str, size: Sequence[float], faces: Sequence[Rgb]) -> Mesh:
    """`box` lays the faces across y on their sides, so their print is turned upright here."""
    shapes = [size[1] / size[2], size[0] / size[2], size[0] / size[1]] * 2
    faces = list(map(_cropped, faces, shapes))
    rows = [np.hstack([x, np.rot90(y, turn), z]) for (x, y, z), turn in ((faces[:3], -1), (faces[3:], 1))]
    return box(size, np.vstack(rows), name)


def _cropped(face: Rgb, aspect: float) -> Rgb:
    """The part of `face` that is not squeezed on a side `aspect` times as wide as high."""
    part = face[: round(_FACE / aspect), : round(_FACE * aspect)]
    return cv2.resize(part, (_FACE, _FACE), interpolation=cv2.INTER_CUBIC)


def _label(rng: np.random.Generator, lengths: tuple[float, float, float], cap: Sequence[int]) -> Rgb:
    """Print all round. `lengths` are those of the base, the label and the top, along the profile."""
    base, _, top = (round(_FACE * length / lengths[1]) for length in lengths)
    label = np.hstack([_cropped(face, 2 * np.pi * lengths[0] / 3 / lengths[1]) for face in _faces(rng, 3)])
    ends = [np.full((rows, label.shape[1], 3), cap, np.uint8) for rows in (top, base)]
    return np.vstack([ends[0], label, ends[1]])


def _bottle(name: str, radius: float, height: float, rng: np.random.Generator) -> Mesh:
    neck, shoulder = 0.4 * radius, 0.65 * height
    side = [
        (radius, 0),
        (radius, 0.6 * height),
        (radius, shoulder),
        (neck, 0.88 * height),
        (neck, height),
    ]
    profiles = [np.array([(0, 0), side[0]]), np.array(side), np.array([side[-1], (0, height)])]
    return lathed(profiles, _label(rng, (radius, shoulder, height - shoulder + neck), (225, 190, 60)), name)
