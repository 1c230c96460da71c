import cv2
import numpy as np
import pytest

from benchmarks.segmented import Segment, cast, eth80, rough
from jostle import Camera, Frame, InputError, Library, Settings
from jostle.recognition.naming.appearance import Appearance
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


def relit(rgb, gains):
    return (rgb * np.array(gains)).clip(0, 255).astype(np.uint8)


def solid_ball(colour, radius_m, distance_m, seed=0):
    """The same picture at any size, with the depth of a ball."""
    rgb, mask = ball(colour, seed=seed)
    y, x = (np.indices(mask.shape) - 100) / 50
    depth = distance_m - radius_m * np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    focal = 50 * distance_m / radius_m
    return Frame(rgb, depth, Camera(200, 200, focal, focal, 100, 100)), mask


def test_print_is_named_turned_smaller_half_hidden_and_under_a_cast(library, fronts):
    for name in ("tea", "rice"):
        rgb = relit(
            np.rot90(cv2.resize(fronts[name], None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)),
            (0.8, 0.7, 0.6),
        )
        mask = np.ones(rgb.shape[:2], bool)
        mask[:, : mask.shape[1] // 3] = False
        assert names(library.classify(rgb, mask)) == [name]


def test_a_package_that_was_not_learned_has_no_match(library, fronts, whole):
    assert library.classify(fronts["cocoa"], whole["cocoa"]) == []
    best, other = library.classify(fronts["cocoa"], whole["cocoa"], min_score=0)
    assert 0 <= other.score <= best.score < 0.5


def test_print_tells_apart_packages_with_the_very_same_colours(fronts, whole):
    library, sides = Library(), {"tea": fronts["tea"], "mirrored": fronts["tea"][:, ::-1]}
    for name, side in sides.items():
        library.add(name, side, whole["tea"])
    for name, side in sides.items():
        seen = rough(Segment(Frame(side), whole["tea"]), np.random.default_rng(0))
        assert library.classify(*seen)[0].name == name


@pytest.mark.parametrize(("learned", "other"), [(RED, (220, 130, 30)), ((220, 220, 220), (50, 50, 50))])
def test_a_cast_is_forgiven_but_another_colour_is_not(learned, other):
    library = Library()
    library.add("ball", *ball(learned))
    rgb, mask = ball(learned, seed=1)
    assert names(library.classify(relit(rgb, (0.81, 0.75, 0.69)), mask)) == ["ball"]
    assert library.classify(*ball(other, seed=1)) == []


def test_size_counts_only_where_both_views_have_depth():
    library = Library()
    library.add("small", *solid_ball(RED, 0.02, 0.5))
    assert names(library.classify(*solid_ball(RED, 0.02, 0.8, seed=1))) == ["small"]
    assert library.classify(*solid_ball(RED, 0.05, 0.8, seed=1)) == []
    assert names(library.classify(*ball(RED, seed=1))) == ["small"]


def test_other_objects_do_not_change_a_score():
    library = Library()
    library.add("red", *ball(RED))
    [alone] = library.classify(*ball(RED, 40, 1))
    library.add("darker", *ball((170, 45, 35)))
    library.add("blue", *ball(BLUE))
    assert dict(library.classify(*ball(RED, 40, 1)))["red"] == pytest.approx(alone.score, abs=1e-3)


def test_near_copies_of_a_view_do_not_make_an_object_harder_to_name():
    library, query = Library(), ball(RED, 40, 99)
    library.add("red", *ball(RED))
    [before] = library.classify(*query)
    for seed in range(1, 30):
        library.add("red", *ball(RED, seed=seed))
    assert library.classify(*query)[0].score > before.score - 0.03


def test_changes_show_in_the_next_answer_and_remodel_only_their_object(library, fronts, whole, monkeypatch):
    assert names(library.classify(fronts["tea"], whole["tea"])) == ["tea"]
    model, modelled = Appearance.model, []
    monkeypatch.setattr(Appearance, "model", lambda self, looks: modelled.append(looks) or model(self, looks))
    with Library(library.path) as other:
        other.rename("tea", "chai")
        other.add("red", *ball(RED))
    assert names(library.classify(fronts["tea"], whole["tea"])) == ["chai"]
    assert names(library.classify(*ball(RED, seed=1))) == ["red"]
    assert len(modelled) == 1
    library.remove(*library.names)
    assert library.classify(*ball(RED)) == []


@pytest.mark.parametrize(
    "where", [np.s_[5, 5], np.s_[7], np.s_[:, 0], np.s_[::40, ::40], np.s_[::2, ::2], np.s_[:]]
)
@pytest.mark.parametrize("hole", [False, True])
def test_odd_masks_and_missing_depth_give_plain_scores(library, where, hole):
    frame, mask = solid_ball(RED, 0.02, 0.5)[0], np.zeros((200, 200), bool)
    mask[where] = True
    frame.depth[: 200 * hole] = np.nan
    assert [0 <= match.score < 0.5 for match in library.classify(frame, mask, min_score=0)] == [True, True]


@pytest.mark.parametrize(
    ("mask", "min_score", "message"),
    [(np.zeros((200, 200)), None, "empty"), (np.ones((9, 9)), None, "shape"), (None, 2, "from 0 to 1")],
)
def test_bad_arguments_are_explained(library, mask, min_score, message):
    with pytest.raises(InputError, match=message):
        library.classify(ball(RED)[0], mask, min_score)


def test_real_objects_are_named_under_a_cast_and_another_category_is_not(data):
    objects, library, rng = eth80(data), Library(), np.random.default_rng(0)
    learned = [name for name in objects if name.startswith(("cup", "pear"))][::2]
    for name in learned:
        for view in objects[name][::2]:
            library.add(name, *view)
    right = [
        names(library.classify(cast(v.frame, rng), v.mask))[:1] == [n]
        for n in learned
        for v in objects[n][1::4]
    ]
    assert np.mean(right) >= 0.95
    assert not any(library.classify(*view) for view in objects["cow1"] + objects["tomato1"])
