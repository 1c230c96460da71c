"""A rendered video of a hand-held camera that passes a row of scans, and a library of 100 objects."""

import json
from pathlib import Path

import cv2
import numpy as np

import jostle
from benchmarks import rendered
from jostle.geometry.transforms import apply, from_rotation_translation, inverse, rotation_from_vector
from jostle.sim.mesh import Body, Mesh
from jostle.sim.rendering import Light, look_at, render
from jostle.sim.shapes import slab, wood

CAMERA = jostle.Camera(640, 480, 525.0, 525.0, 319.5, 239.5)
RATE, SECONDS, OBJECTS = 30, 30, 100
SPACING = 0.14
"""In [m]: five fit across the picture, and the camera passes one every 2 s."""

VIEWS = (-0.6, 0.0, 0.6)
"""In [rad]: the turns at which each scan is learned."""


def prepared(data: Path, folder: Path) -> Path:
    """`folder`, with `shelf.mp4`, `camera.json`, `truth.json` and `shelf.jostle`, which are made once."""
    if not (folder / "truth.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng, scans = np.random.default_rng(0), rendered.load(data)
        meshes = [_facing(scans[name]) for name in rng.permutation(rendered.PRINTED[:-2])[:20]]
        _learn(meshes, sorted((data / "posters1000").rglob("*.jpg")), folder / "shelf.jostle")
        bodies = [
            Body(mesh, _standing((n - 2) * SPACING, rng.uniform(-0.06, 0.06), rng.uniform(-0.4, 0.4)))
            for n, mesh in enumerate(meshes)
        ]
        names = "width", "height", "fx", "fy", "cx", "cy"
        (folder / "camera.json").write_text(json.dumps({name: getattr(CAMERA, name) for name in names}))
        (folder / "truth.json").write_text(json.dumps(_film(bodies, folder / "shelf.mp4", rng)))
    return folder


def _facing(mesh: Mesh) -> Mesh:
    """With its wider side along x."""
    wide, deep, _ = np.ptp(mesh.vertices, axis=0)
    return mesh if wide >= deep else mesh.turned(rotation_from_vector(np.array([0, 0, np.pi / 2])))


def _standing(x: float, y: float, yaw: float) -> np.ndarray:
    return from_rotation_translation(rotation_from_vector(np.array([0, 0, yaw])), np.array([x, y, 0]))


def _learn(meshes: list[Mesh], posters: list[Path], path: Path) -> None:
    """The scans from RGB-D views, in their meshes' frames so that poses compare with the truth."""
    T_world_camera = look_at((0, -0.42, 0.24), (0, 0, 0.08))
    path.unlink(missing_ok=True)
    with jostle.Library(path) as library:
        for mesh in meshes:
            for yaw in VIEWS:
                body = Body(mesh, _standing(0, 0, yaw))
                rgb, depth, labels = render([body], CAMERA, T_world_camera, Light((-0.4, -1.2, 1.2)))
                view = jostle.View.from_frame(jostle.Frame(rgb, depth, CAMERA), labels)
                pose = inverse(body.T_world_body) @ T_world_camera
                placed = jostle.View(view.rgb, view.mask, view.depth, view.camera, None, pose)
                library.add_views(mesh.name, [placed])
        for frame in jostle.read_frames(posters[: OBJECTS - len(meshes)]):
            library.add(Path(frame.source).stem, frame, np.ones(frame.rgb.shape[:2], bool), width=0.12)


def _film(bodies: list[Body], path: Path, rng: np.random.Generator) -> list[dict]:
    """For each frame, by name: the box, how much of it is in the picture, and the pose."""
    table = slab(1.0, 1.6, 0.02, wood(0))
    boards = [Body(table, _standing(x, 0.3, 0)) for x in range(-1, 4)]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), RATE, (CAMERA.width, CAMERA.height))
    rates, phases, truth = rng.uniform(0.3, 1.5, (6, 3)), rng.uniform(0, 7, (6, 3)), []
    for time in np.arange(RATE * SECONDS) / RATE:
        sway, x = 0.006 * np.sin(2 * np.pi * rates * time + phases).sum(axis=1), SPACING * time / 2
        eye = np.array([x + 0.1 * np.sin(0.7 * time), -0.52 + 0.04 * np.sin(0.5 * time), 0.28]) + sway[:3]
        T_world_camera = look_at(eye, np.array([x, 0, 0.08]) + sway[3:])
        near = [body for body in bodies if abs(body.T_world_body[0, 3] - x) < 0.6]
        rgb = render([*near, *boards], CAMERA, T_world_camera, Light((x + 0.5, -0.9, 1.4), (x, 0, 0))).rgb
        noisy = cv2.GaussianBlur(rgb, (0, 0), 0.6) + 2 * rng.standard_normal(rgb.shape, np.float32)
        writer.write(noisy.clip(0, 255).astype(np.uint8)[..., ::-1])
        truth.append({body.mesh.name: _seen(body, inverse(T_world_camera)) for body in near})
    writer.release()
    return truth


def _seen(body: Body, T_camera_world: np.ndarray) -> dict:
    pose = T_camera_world @ body.T_world_body
    pixels = CAMERA.project(apply(pose, body.mesh.vertices))
    whole = np.array([pixels.min(axis=0), pixels.max(axis=0)])
    box = whole.clip(0, (CAMERA.width, CAMERA.height))
    share = np.ptp(box, axis=0).prod() / np.ptp(whole, axis=0).prod()
    return {"box": box.ravel().tolist(), "share": share, "T_camera_object": pose.tolist()}
