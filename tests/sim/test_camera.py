from dataclasses import replace

import cv2
import numpy as np
import pytest

from jostle.geometry.transforms import apply
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera
from jostle.sim.mesh import Body
from jostle.sim.rendering import Light, look_at, render
from jostle.sim.scans import load_scan, load_scans
from jostle.sim.sensor import Sensor
from jostle.sim.shapes import ball, box, can, plain, printed, slab
from jostle.sim.tabletop import Tabletop, standing

CAMERA = Camera(160, 120, 150.0, 150.0, 79.5, 59.5)
SLANTED, ABOVE = look_at((0, -0.4, 0.3), (0, 0, 0)), look_at((0, 0, 0.5), (0, 0, 0))
GREY = plain((200, 200, 200))
FLOOR = Body(slab(20, 20, 0.01, GREY), np.eye(4))
SQUARE = "v 0 0 0\nv .2 0 0\nv .2 .2 0\nv 0 .2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"


def test_depth_and_labels_are_exact_even_for_a_floor_that_reaches_behind_the_camera():
    seen = render([Body(ball(0.05, GREY), np.eye(4)), FLOOR], CAMERA, SLANTED, Light())
    pixels = np.indices(seen.depth.shape)[::-1].reshape(2, -1).T
    points, labels = apply(SLANTED, CAMERA.backproject(pixels, seen.depth.ravel())), seen.labels.ravel()
    assert set(labels) == {1, 2}
    assert np.abs(points[labels == 2, 2]).max() < 1e-5
    assert np.allclose(np.linalg.norm(points[labels == 1] - (0, 0, 0.05), axis=1), 0.05, atol=4e-4)


@pytest.mark.parametrize("mesh", [box((0.1, 0.2, 0.3), GREY), can(0.03, 0.1, GREY), ball(0.04, GREY)])
def test_generated_shapes_stand_on_their_origin_and_face_outwards(mesh):
    assert mesh.vertices[:, 2].min() == pytest.approx(0)
    assert ((mesh.vertices - mesh.vertices.mean(axis=0)) * mesh.normals).sum(axis=1).min() >= 0


def test_a_shadow_falls_away_from_the_lamp():
    post = Body(box((0.04, 0.04, 0.1), GREY), np.eye(4))
    grey = render([post, FLOOR], CAMERA, ABOVE, Light((1, 0, 1), ambient=0.5, direct=0.5)).rgb[..., 0]
    assert grey[60, 60] == 100
    assert grey[60, 100] == pytest.approx(200 * (0.5 + 0.5 / 2**0.5), abs=1)


def test_a_scan_shows_its_texture_the_right_way_up(tmp_path):
    texture = np.zeros((32, 32, 3), np.uint8)
    texture[:16, :16, 2] = 255
    cv2.imwrite(str(tmp_path / "red corner.png"), texture)
    (tmp_path / "tile.mtl").write_text("newmtl m\nmap_Kd red corner.png\n")
    (tmp_path / "tile.obj").write_text(f"mtllib tile.mtl\n{SQUARE}f -4/1/1 -3/2/1 -2/3/1 -1/-1/1\n")
    (tile,) = load_scans(tmp_path)
    rgb = render([Body(tile, np.eye(4))], CAMERA, ABOVE, Light(ambient=1, direct=0)).rgb
    assert rgb[[45, 45, 75], [65, 95, 65]].tolist() == [[255, 0, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no faces"),
        (f"{SQUARE}f 1 2 9", "damaged"),
        (f"{SQUARE}f 1 2 x", "damaged"),
        ("v 0 0 0\nv 80 0 0\nv 0 80 0\nf 1 2 3", "80 long.*metres"),
        (f"mtllib gone.mtl\n{SQUARE}f 1 2 3", "gone.mtl cannot be read"),
    ],
)
def test_a_bad_scan_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "bad.obj").write_text(text)
    with pytest.raises(InputError, match=message):
        load_scan(tmp_path / "bad.obj")


def test_the_sensor_adds_the_stated_noise_and_leaves_holes_at_edges():
    rng, depth = np.random.default_rng(0), np.full((100, 100), 0.8, np.float32)
    depth[:, 50:] = 0.7
    noisy = Sensor().depth(depth, rng)
    assert np.flatnonzero(np.isnan(noisy).any(axis=0)).tolist() == [49, 50]
    assert np.nanstd(noisy - depth) == pytest.approx(0.002, rel=0.05)
    colour = Sensor().colour(np.full((100, 100, 3), 100, np.uint8), 0.8, rng)
    assert (colour.mean(), colour.std()) == pytest.approx((80, 2), abs=0.1)


def test_a_table_is_repeatable_and_its_objects_are_apart():
    meshes = [box((0.1, 0.06, 0.12), printed(seed)) for seed in range(6)]
    table, again = (replace(Tabletop.scattered(meshes, 3), camera=CAMERA) for _ in range(2))
    assert np.array_equal(table.photograph(1).frame.rgb, again.photograph(1).frame.rgb)
    assert not any(map(table.collides, range(6)))
    assert table.placed(0, standing(0, 0)).placed(1, standing(0.2, 0)).pushed(1, x=-0.15).collides(0)
