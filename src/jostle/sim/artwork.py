"""Generated package fronts: colour fields, pictures, emblems and print."""

import cv2
import numpy as np

from jostle.runtime.arrays import Rgb

_SYLLABLES = [
    c + v for c in [*"bcdfghjklmnprstvwz", "ch", "st", "gr", "qu"] for v in [*"aeiouy", "ea", "on", "ex"]
]

Colour = tuple[int, ...]


def printed_package(rng: np.random.Generator) -> Rgb:
    """The front of a made-up grocery package, about 400 px wide."""
    width, height = int(rng.integers(340, 420)), int(rng.integers(420, 560))
    palette = [_colour(rng) for _ in range(4)]
    front = np.empty((height, width, 3), np.uint8)
    front[:] = palette[0]
    for _ in range(rng.integers(2, 5)):
        _shape(
            front,
            rng,
            palette[rng.integers(1, 4)],
            rng.uniform((0, 0), (width, height)),
            rng.uniform(80, 260),
        )
    for _ in range(rng.integers(1, 3)):
        _heap(front, rng)
    for _ in range(rng.integers(2, 5)):
        _emblem(front, rng)
    y = int(rng.integers(10, 50))
    for size in (rng.integers(56, 96), rng.integers(30, 50)):
        y += int(size)
        _words(front, rng, int(rng.integers(10, 60)), y, int(size), count=int(rng.integers(1, 3)))
    x, y, size = (
        int(rng.integers(10, width // 2)),
        int(rng.integers(y + 60, height - 60)),
        rng.integers(13, 30),
    )
    for line in range(rng.integers(2, 5)):
        _words(front, rng, x, y + int(1.25 * line * size), int(size), count=3)
    return front


def _colour(rng: np.random.Generator) -> Colour:
    hsv = np.array([[[rng.integers(180), 255 * rng.beta(1.6, 0.9), 255 * rng.beta(2.0, 0.8)]]], np.uint8)
    return tuple(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0].tolist())


def _shape(front: Rgb, rng: np.random.Generator, colour: Colour, centre: Rgb, radius: float) -> None:
    """An ellipse, a bar, a star or a blob."""
    count, lobes, depth = [(48, 0, 0.0), (4, 0, 0.0), (10, 5, 0.35), (48, rng.integers(2, 6), 0.2)][
        rng.integers(4)
    ]
    angle = np.arange(count) * 2 * np.pi / count
    reach = radius * (1 + depth * np.cos(lobes * angle))
    rim = reach * np.cos(angle + np.pi / 4) + 1j * rng.uniform(0.3, 1) * reach * np.sin(angle + np.pi / 4)
    rim = rim * np.exp(1j * rng.choice([0, rng.uniform(0, np.pi)]))
    polygon = np.rint(8 * (np.column_stack([rim.real, rim.imag]) + centre)).astype(np.int32)
    cv2.fillPoly(front, [polygon], colour, cv2.LINE_AA, shift=3)


def _heap(front: Rgb, rng: np.random.Generator) -> None:
    """Shaded pieces on top of each other, like a photograph of food."""
    centre = rng.uniform((0.2, 0.35), (0.8, 0.9)) * front.shape[1::-1]
    base, spread, piece = np.array(_colour(rng)), rng.uniform(25, 60), rng.uniform(8, 24)
    for _ in range(rng.integers(15, 60)):
        at, radius = rng.normal(centre, spread), piece * rng.lognormal(0, 0.35)
        tint, seed = base + rng.normal(0, 25, 3), rng.integers(1 << 30)
        for shrink, light in ((1.0, 0.45), (0.85, 0.75), (0.65, 1.0), (0.35, 1.25)):
            colour = tuple(np.clip(tint * light + 30 * (light > 1), 0, 255).astype(int).tolist())
            _shape(
                front, np.random.default_rng(seed), colour, at - 0.4 * radius * (1 - shrink), radius * shrink
            )


def _emblem(front: Rgb, rng: np.random.Generator) -> None:
    centre, radius = rng.uniform(0.1, 0.9, 2) * front.shape[1::-1], rng.uniform(22, 60)
    for shrink in (1.0, 0.8, 0.5)[: rng.integers(1, 4)]:
        _shape(front, rng, _colour(rng), centre, radius * shrink)
    _words(
        front, rng, int(centre[0] - 0.7 * radius), int(centre[1] + 0.2 * radius), int(0.55 * radius), count=1
    )


def _words(front: Rgb, rng: np.random.Generator, x: int, y: int, size: int, count: int) -> None:
    text = " ".join("".join(rng.choice(_SYLLABLES, rng.integers(2, 4))) for _ in range(count))
    text = (text.upper(), text.title(), f"{text} {rng.integers(1000)}")[rng.integers(3)]
    behind = front[min(max(y - size // 2, 0), len(front) - 1), max(x, 0) : x + 4 * size].mean()
    tint = np.array(_colour(rng)) * 0.3
    ink = tuple((tint if behind > 120 else 255 - tint).astype(int).tolist())
    face = cv2.FontFace("italic" if rng.random() < 0.3 else "sans")
    cv2.putText(front, text, (x, y), ink, face, size, int(rng.integers(400, 900)))
