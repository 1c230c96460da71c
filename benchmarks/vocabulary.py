"""Train a vocabulary on generated pictures. `python -m benchmarks.vocabulary` rewrites jostle's own."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from jostle.demo.scenes import photographed
from jostle.recognition.canvas import Canvas
from jostle.recognition.quantised import VOCABULARY
from jostle.recognition.scene import Looking, Scene
from jostle.recognition.settings import Settings
from jostle.recognition.view import View
from jostle.recognition.vocabulary import Vocabulary
from jostle.recognition.warps import stretch
from jostle.runtime.arrays import Array, Rgb
from jostle.sensing.frame import Frame
from jostle.sim.artwork import printed_package

PICTURES = 480


def train(settings: Settings, mahalanobis: bool = True) -> Vocabulary:
    rng = np.random.default_rng(0)
    pictures = [_blotches(rng) if n % 4 == 0 else printed_package(rng) for n in range(PICTURES)]
    canvases = (Canvas.of(View.from_frame(Frame(photographed(rng, picture)))) for picture in pictures)
    descriptors = np.vstack(
        [settings.warps.sample(c, settings.descriptor, np.nan).descriptors for c in canvases]
    )
    noise = np.vstack([_differences(rng, picture, settings) for picture in pictures]) if mahalanobis else None
    return Vocabulary.train(descriptors, noise, rng)


def _blotches(rng: np.random.Generator) -> Rgb:
    """Soft shapes of every size, which photographs have and print lacks."""
    layers = (
        cv2.resize(rng.normal(size=(n, n)) / n**0.5, (400, 400), interpolation=cv2.INTER_CUBIC)
        for n in (5, 12, 30, 70)
    )
    grey = 128 + 100 * np.tanh(rng.uniform(1, 4) * sum(layers))
    return np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)


def _differences(rng: np.random.Generator, picture: Rgb, settings: Settings) -> Array:
    """How descriptors change in another photograph, under the part of a warp that learning does not cover."""
    scale = rng.uniform(0.2, 0.6)
    first = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    linear = turn @ stretch(*rng.lognormal(0, 0.13, 2), rng.uniform(0, np.pi))
    side = int(1.3 * max(first.shape))
    shift = side / 2 - linear @ first.shape[1::-1] / 2
    second = cv2.warpAffine(
        first, np.c_[linear, shift], (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    second = (255 * (second / 255) ** rng.lognormal(0, 0.25)).astype(np.uint8)
    second = photographed(rng, second, light=rng.uniform(0.3, 1.1), blur=rng.uniform(0.3, 1))
    a, b = (Scene.of(Frame(rgb), settings.descriptor, Looking(octaves=1)) for rgb in (first, second))
    distance, partner = KDTree(b.pixels).query(a.pixels @ linear.T + shift)
    expected, seen = (a.axes[:, :, 0] @ linear.T) @ (1, 1j), b.axes[partner, :, 0] @ (1, 1j)
    same = (distance < 2) & (np.abs(np.angle(seen / expected)) < 0.4)
    return a.descriptors[same] - b.descriptors[partner[same]]


if __name__ == "__main__":
    train(Settings()).save(VOCABULARY)
