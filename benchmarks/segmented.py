"""Segmented views of named objects, for the naming benchmark. Each function gives them by object."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import rendered
from benchmarks.sets import Reference, read_set
from jostle import Frame, Rig, read_frames, segment
from jostle.segmentation.pixels import overlap
from jostle.sim import shapes
from jostle.sim.mesh import Mesh
from jostle.sim.rendering import Light, look_at
from jostle.sim.tabletop import Tabletop

MIN_VISIBLE = 0.5
"""Share of a rendered object that must be in sight."""


class Segment(NamedTuple):
    frame: Frame
    mask: np.ndarray


def eth80(data: Path) -> dict[str, list[Segment]]:
    """The background is painted grey, since its shade gives the object away."""
    truth, objects = json.loads((data / "eth80/truth.json").read_text()), {}
    for thing in truth["objects"]:
        rgb = cv2.imread(str(data / "eth80" / thing["strip"]), cv2.IMREAD_COLOR_RGB)
        mask = cv2.imread(str(data / "eth80" / thing["mask_strip"]), cv2.IMREAD_GRAYSCALE) > 127
        rgb[~mask] = 128
        tiles = (np.hsplit(strip, mask.shape[1] // truth["tile"]) for strip in (rgb, mask))
        objects[thing["id"]] = [Segment(Frame(tile), inside) for tile, inside in zip(*tiles, strict=True)]
    return objects


def osd(data: Path) -> dict[str, list[Segment]]:
    """Real RGB-D views with the authors' masks, on any side and often half hidden."""
    folder = data / "osd_tabletop"
    frames = {Path(frame.source).stem: frame for frame in read_frames(folder)}
    objects = json.loads((Path(__file__).parent / "labels/osd_names.json").read_text())["objects"]
    return {
        name: [
            Segment(
                frames[scene], cv2.imread(str(folder / f"label/{scene}.png"), cv2.IMREAD_UNCHANGED) == label
            )
            for scene, label in labels.items()
        ]
        for name, labels in objects.items()
    }


def hope(data: Path) -> dict[str, list[Segment]]:
    """Real groceries, five lightings of an arrangement in a row. A mask is the ellipse in its box."""
    found, objects = read_set(data / "hope_clutter"), {}
    for scene in sorted(found.truth["scenes"], key=lambda s: (s["arrangement"], s["lighting"])):
        frame = Frame(found.scenes[Path(scene["image"]).name])
        for name, (x0, y0, x1, y1) in {
            i["object"]: i["box"] for i in scene["instances"] if not i.get("difficult")
        }.items():
            mask = np.zeros(frame.rgb.shape[:2], np.uint8)
            cv2.ellipse(mask, (((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0), 1, -1)
            objects.setdefault(name, []).append(Segment(frame, mask > 0))
    return objects


def scans(data: Path) -> dict[str, list[Segment]]:
    return _photographed(list(rendered.load(data).values()), count=12)


def stereo_scans(data: Path) -> dict[str, list[Segment]]:
    """As a robot has them: depth from two eyes, and the masks of `segment` that lie on the objects."""
    objects = {}
    for name, views in _photographed(list(rendered.load(data).values()), 8, _stereo).items():
        if len(kept := [view for view in views if view.mask.any()]) > 4:
            objects[name] = kept
    return objects


def generated() -> dict[str, list[Segment]]:
    """Plain balls, cans and boxes, in two sizes of each colour."""
    rng, meshes = np.random.default_rng(1), []
    colours = [(200, 40, 40), (220, 120, 30), (50, 160, 60), (50, 80, 190), (215, 215, 215), (60, 60, 60)]
    for texture in map(shapes.plain, colours):
        for size in (rng.uniform(0.04, 0.05), rng.uniform(0.07, 0.09)):
            meshes += [
                shapes.ball(0.6 * size, texture),
                shapes.can(size / 2, 1.6 * size, texture),
                shapes.box((1.5 * size, 0.7 * size, 2 * size), texture),
            ]
    return _photographed([replace(mesh, name=f"{mesh.name}-{n}") for n, mesh in enumerate(meshes)], count=6)


def _rgbd(table: Tabletop, seed: int, rng: np.random.Generator) -> tuple[Frame, np.ndarray]:
    frame, labels, _ = table.photograph(seed)
    return cast(frame, rng, dimmest=1), labels


def _stereo(table: Tabletop, seed: int, rng: np.random.Generator) -> tuple[Frame, np.ndarray]:
    left, truth = _rgbd(table, seed, np.random.default_rng(seed))
    rig = Rig.from_baseline(table.camera, 0.09)
    shifted = replace(table, T_world_camera=table.T_world_camera @ rig.T_left_right)
    right = _rgbd(shifted, seed, np.random.default_rng(seed))[0]
    frame = Frame(left.rgb, camera=table.camera, right=right.rgb, rig=rig)
    found, labels = segment(frame).frames[0].labels, np.zeros_like(truth)
    for id, label in product(np.unique(found)[1:], np.unique(truth)[1:]):
        if overlap(found == id, truth == label) >= 0.5:
            labels[found == id] = label
    return Frame(frame.rgb, frame.depth, frame.camera), labels


def _photographed(meshes: list[Mesh], count: int, look: Callable = _rgbd) -> dict[str, list[Segment]]:
    """On tables of five, each with its own lamp, cast and viewpoint."""
    rng, objects = np.random.default_rng(0), {mesh.name: [] for mesh in meshes}
    while min(map(len, objects.values())) < count:
        fewest = sorted(rng.permutation(meshes), key=lambda mesh: len(objects[mesh.name]))[:5]
        seed = int(rng.integers(1 << 30))
        lamp = *rng.uniform((-1, -1.2), (1, 0.3)), 1.6
        eye = np.array([0, -0.6, rng.uniform(0.35, 0.6)]) * rng.uniform(0.8, 1.2)
        table = Tabletop.scattered(fewest, seed, reach=(0.3, 0.2))
        table = replace(table, light=Light(lamp), T_world_camera=look_at(eye, (0, 0, 0)))
        frame, labels = look(table, seed, rng)
        for index, mesh in enumerate(fewest):
            if len(objects[mesh.name]) < count and table.visible_share(index) >= MIN_VISIBLE:
                objects[mesh.name].append(Segment(frame, labels == index + 1))
    return objects


def rough(view: Segment, rng: np.random.Generator) -> Segment:
    """Under a cast, at any angle, 0.7 to 1.6 times the size, with noise; half have up to 30% cut off."""
    scale, (height, width) = np.exp(rng.uniform(-0.35, 0.45)), view.mask.shape
    side = int(1.5 * scale * max(height, width))
    affine = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), scale)
    affine[:, 2] += (side - width) / 2, (side - height) / 2
    rgb = cv2.warpAffine(cast(view.frame, rng).rgb, affine, (side, side), flags=cv2.INTER_CUBIC)
    mask = cv2.warpAffine(view.mask.astype(np.float32), affine, (side, side)) > 0.5
    mask &= np.arange(side) >= np.quantile(np.nonzero(mask)[1], max(rng.uniform(-0.3, 0.3), 0))
    return Segment(Frame(np.rint(rgb + rng.normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8)), mask)


def boxed(folder: Path) -> tuple[list[Reference], dict[str, list[Segment]]]:
    """References, and real photographs whose mask is a box: the middle of the picture if none is given."""
    found, objects = read_set(folder), {}
    for scene in found.truth["scenes"]:
        frame = Frame(found.scenes[Path(scene["image"]).name])
        middle = np.tile(scene["size"], 2) * (0.25, 0.12, 0.75, 0.88)
        for instance in (i for i in scene["instances"] if not i.get("difficult")):
            x0, y0, x1, y1 = np.maximum(instance.get("box", middle), 0).astype(int)
            mask = np.zeros(frame.rgb.shape[:2], bool)
            mask[y0:y1, x0:x1] = True
            objects.setdefault(instance["object"], []).append(Segment(frame, mask))
    return found.references, objects


def cast(frame: Frame, rng: np.random.Generator, dimmest: float = 0.75) -> Frame:
    """Red and blue each 8% up or down, the worst of their range, and the whole dimmed."""
    red, blue = rng.choice([0.92, 1.08], 2)
    gains = np.array([red, 1, blue]) * rng.uniform(dimmest, 1)
    return replace(frame, rgb=np.rint(frame.rgb * gains).clip(0, 255).astype(np.uint8))
