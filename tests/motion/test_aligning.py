import cv2
import numpy as np

from jostle.motion.aligning import aligned
from jostle.motion.homography import Shifts, fit_homography, local_maps
from jostle.sensing.tracks import Tracks, across, guessed_camera

BLADE = np.array([[60, 112], [150, 100], [260, 118], [150, 130], [110, 124], [70, 150]])
MOTIONS = np.array([cv2.getRotationMatrix2D((150, 120), 3 * n, 1) for n in range(20)])
MOTIONS[:, 0, 2] += np.arange(20)


def film():
    """A plain blade that turns over a still table, past a still dark box."""
    table = np.full((240, 320), 170, np.uint8)
    table[200:225, 20:60] = 40
    cover = cv2.fillPoly(np.zeros_like(table), [BLADE], 255, cv2.LINE_AA)
    shares = [cv2.GaussianBlur(cv2.warpAffine(cover, M, (320, 240)), (5, 5), 0.8) / 255 for M in MOTIONS]
    return [(table * (1 - share) + 60 * share).astype(np.uint8) for share in shares]


def drifting():
    """Tracks along the handle's half of the blade only."""
    points = np.concatenate([np.linspace(BLADE[n], BLADE[n + 1], 9) for n in (3, 4, -1, 0)])
    pixels = points @ MOTIONS[:, :, :2].swapaxes(1, 2) + MOTIONS[:, None, :, 2]
    return Tracks(pixels + 0.3 * np.arange(len(MOTIONS))[:, None, None], guessed_camera(320, 240))


def test_a_plain_blade_is_followed_without_the_drift_of_its_tracks():
    pictures = film()
    found = aligned(pictures, drifting())
    truth = found.pixels[0] @ MOTIONS[-1, :, :2].T + MOTIONS[-1, :, 2]
    assert found.seen.all(axis=0).sum() > 80
    assert np.nanmax(found.pixels[0, :, 0]) > 240
    assert np.nanquantile(np.hypot(*across(found.pixels[-1] - truth, found.edges[-1]).T), 0.9) < 0.4


def test_tracks_stay_as_they_are_where_the_link_is_lost_or_has_no_edges():
    pictures, tracks = film(), drifting()
    blank = [np.full_like(pictures[0], 170)] * len(pictures)
    assert aligned(pictures[:6] + blank[6:], tracks) is tracks
    assert aligned(blank, tracks) is tracks


def test_a_homography_ignores_sliding_along_edges_and_a_few_wrong_shifts():
    rng, truth = np.random.default_rng(0), np.array([[1.01, -0.02, 3], [0.02, 1.01, -2], [0, 0, 1]])
    pixels, angles = rng.uniform(0, 200, (80, 2)), rng.uniform(0, 7, 80)
    edges, places = np.column_stack([np.cos(angles), np.sin(angles)]), local_maps(truth, pixels)[..., 2]
    shifts = places - pixels + edges * rng.normal(0, 5, (80, 1))
    shifts[:6] += 9
    found = fit_homography(Shifts(pixels, shifts, edges, np.ones(80, bool)), noise=0.5)
    assert np.abs(local_maps(found, pixels)[..., 2] - places).max() < 0.2
