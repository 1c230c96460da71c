import cv2
import numpy as np

from jostle import Camera, Frame
from jostle.sensing.footage import track
from jostle.sensing.tracking import Tracker


def speckles(seed, shape=(160, 200)):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), 2)
    return np.uint8(np.clip(128 + 50 * noise / noise.std(), 0, 255))


def shared(first, last):
    _, i, j = np.intersect1d(first.numbers, last.numbers, return_indices=True)
    return i, j


def test_points_do_not_drift_while_a_part_turns():
    tracker, picture = Tracker(), speckles(0)
    turns = [cv2.getRotationMatrix2D((100, 80), degrees, 1) for degrees in range(0, 61, 2)]
    first, *_, last = (tracker.step(cv2.warpAffine(picture, turn, (200, 160))) for turn in turns)
    i, j = shared(first, last)
    errors = np.linalg.norm(cv2.transform(first.pixels[None, i], turns[-1])[0] - last.pixels[j], axis=1)
    assert len(i) > 80 and np.median(errors) < 0.15


def test_what_passes_over_a_point_ends_its_track_and_does_not_carry_it_off():
    tracker, sightings = Tracker(), []
    for edge in range(1, 120, 4):
        picture = speckles(0)
        picture[:, :edge] = speckles(1)[:, -edge:]
        sightings.append(tracker.step(picture))
    i, j = shared(sightings[0], sightings[-1])
    assert len(i) > 50 and np.abs(sightings[0].pixels[i] - sightings[-1].pixels[j]).max() < 2


def test_a_plain_part_is_followed_by_its_edge_whose_direction_is_known():
    picture = np.full((160, 200), 60, np.uint8)
    picture[80:] = 180
    sighting = Tracker().step(cv2.GaussianBlur(picture, (0, 0), 1))
    assert len(sighting.numbers) > 10
    assert np.allclose(np.abs(sighting.edges), (1, 0), atol=0.01)


def test_keyframes_go_by_motion_and_an_outline_has_the_depth_of_its_own_side():
    picture, camera = speckles(0, (120, 640)), Camera(640, 120, 500, 500, 319.5, 59.5)
    depth = np.where(np.arange(640) < 320, 1.0, 2.0) * np.ones((120, 1))
    shifts = [0] * 100 + list(range(0, 120, 3))
    footage = track(Frame(np.roll(picture, shift, axis=1), depth, camera) for shift in shifts)
    keyframes = footage.keyframes(6, 100)
    assert (keyframes[0], keyframes[-1]) == (0, len(shifts) - 1)
    assert np.mean(keyframes >= 100) > 0.5
    tracks = footage.tracks(footage.lasting(keyframes, 4), keyframes)
    assert set(tracks.depth[tracks.seen]) == {1, 2}
    assert (tracks.depth[tracks.pixels[..., 0] < 321] == 1).all()
