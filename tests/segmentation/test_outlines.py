import cv2
import numpy as np
import pytest

from jostle import Camera
from jostle.segmentation.outlines import snapped_to_edges, without_table
from jostle.sensing.surface import Surface
from jostle.sim.shapes import wood

CAMERA = Camera(640, 480, 550, 550, 319.5, 239.5)


def square(margin, shape=(480, 640), scale=1):
    labels = np.zeros(shape, np.uint16)
    labels[200 // scale - margin : 300 // scale + margin, 200 // scale - margin : 300 // scale + margin] = 1
    return labels


@pytest.mark.parametrize("margin", [-2, 3])
def test_an_outline_moves_to_the_edge_and_a_thin_thing_stays(margin):
    rgb = np.where(square(0)[..., None], np.uint8([200, 30, 30]), wood(0)[:480, :640])
    labels = square(margin)
    labels[50:53, 50:90] = 2
    snapped = snapped_to_edges(labels, rgb, square(4) == 0)
    assert np.count_nonzero((snapped == 1) != square(0)) < 100
    assert (snapped[50:53, 50:90] == 2).all()


@pytest.mark.parametrize(("colour", "margin"), [((200, 30, 30), 0), (None, 3)])
def test_a_rim_of_shadow_is_peeled_but_not_a_thing_of_the_tables_colour(colour, margin):
    rgb = wood(0)[:480, :640].copy()
    rgb[square(20) > 0] = 0.65 * rgb[square(20) > 0]
    if colour is not None:
        cv2.rectangle(rgb, (200, 200), (299, 299), colour, cv2.FILLED)
    surface = Surface.from_depth(rgb, np.ones((480, 640), np.float32), CAMERA)
    objects = square(3, (240, 320), 2).astype(np.int32)
    peeled = without_table(surface, objects == 0, objects)
    assert np.count_nonzero(peeled != square(margin, (240, 320), 2)) < 50
