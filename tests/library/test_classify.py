import cv2
import numpy as np
import pytest

from jostle import InputError, Library, Settings
from jostle.recognition.naming.paper import NearestNeighbours, SupportVectors, WordsAndHues

RED, GREEN, BLUE = (200, 50, 40), (60, 170, 70), (50, 80, 200)


def ball(colour, radius=50, seed=0, background=(120, 120, 120)):
    """A shaded ball with sensor noise, and its mask."""
    y, x = (np.indices((200, 200)) - 100) / radius
    mask = x**2 + y**2 < 1
    shade = 0.6 + 0.4 * np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    rgb = cv2.GaussianBlur(np.where(mask[..., None], shade[..., None] * colour, background), (0, 0), 0.7)
    return (rgb + np.random.default_rng(seed).normal(0, 1.5, rgb.shape)).clip(0, 255).astype(np.uint8), mask


def names(matches):
    return [match.name for match in matches]


def test_a_lone_plain_object_is_named_and_another_is_not():
    library = Library()
    assert library.classify(*ball(RED)) == []
    library.add("red", *ball(RED))
    assert names(library.classify(*ball(RED, 35, 1, background=BLUE))) == ["red"]
    assert library.classify(*ball(GREEN)) == []
    assert library.find(ball(GREEN)[0]) == []


def test_an_object_with_no_corners_at_all_leaves_find_working(fronts, scene):
    library, mask = Library(), ball(RED, 80)[1]
    library.add("fog", np.tile(np.linspace(100, 140, 200).astype(np.uint8), (200, 1)), mask)
    assert library.find(scene[0]) == []
    assert library.explain(scene[0], "fog").lost_at
    library.add("tea", fronts["tea"])
    assert names(library.find(scene[0])) == ["tea"]


def test_a_blank_picture_is_refused_even_with_a_mask():
    with pytest.raises(InputError, match="blank"):
        Library().add("wall", np.full((200, 200, 3), 90, np.uint8), ball(RED)[1])


@pytest.mark.parametrize("decision", [NearestNeighbours(), SupportVectors()])
def test_the_papers_stages_name_print_and_plain_things(decision, fronts, whole):
    library = Library(settings=Settings(naming=WordsAndHues(decision, words=100)))
    library.add("red", *ball(RED))
    assert names(library.classify(*ball(RED, seed=1))) == ["red"]
    library.add("green", *ball(GREEN))
    for name, front in fronts.items():
        library.add(name, front, whole[name])
    assert library.classify(*ball(GREEN, 40, 1))[0].name == "green"
    for name, front in fronts.items():
        assert library.classify(np.rot90(front), np.rot90(whole[name]))[0].name == name
