import cv2
import numpy as np
import pytest

from jostle.sensing.dots import follow_dot

CENTRES = np.array([[40.25, 50.5], [60.75, 44.0], [52.5, 30.25]])


def pictures(draw):
    fine = [draw(np.full((400, 400), 120, np.uint8), (4 * centre + 1.5) * 2) for centre in CENTRES]
    return [cv2.resize(picture, (100, 100), interpolation=cv2.INTER_AREA) for picture in fine]


@pytest.mark.parametrize(("radius", "grey"), [(3, 200), (5, 40), (9, 160)])
def test_a_dot_is_found_within_a_third_of_a_pixel(radius, grey):
    shown = pictures(lambda p, c: cv2.circle(p, c.astype(int), 8 * radius, grey, -1, shift=1))
    assert np.abs(follow_dot(shown, np.add(CENTRES, (5, -6))) - CENTRES).max() < 0.35


@pytest.mark.parametrize("size", [(0, 0), (30, 900), (900, 900)], ids=["nothing", "bar", "corner"])
def test_other_shapes_are_no_dots(size):
    def draw(picture, centre):
        x, y = (centre // 2).astype(int)
        picture[max(y - 900 * (size[0] == 30), 0) : y + size[1], x : x + size[0]] = 220
        return picture

    assert follow_dot(pictures(draw), CENTRES) is None
