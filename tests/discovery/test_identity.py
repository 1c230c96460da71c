import numpy as np

from jostle import Library, Settings, View
from jostle.discovery.identity import IdentitySettings, identify
from jostle.discovery.tracks import Track
from jostle.recognition.naming.paper import WordsAndHues
from jostle.sim.artwork import printed_package
from jostle.sim.mesh import Body
from jostle.sim.shapes import ball, box, can, plain, printed
from jostle.sim.tabletop import Tabletop, room, standing

RED = plain((200, 40, 40))
BALL, CAN = ball(0.04, RED), can(0.035, 0.12, RED)


def track(mesh, seed):
    """Before and after a push."""
    table = Tabletop((Body(mesh, standing(0.03 * seed, 0, 0.4)),), room(0))
    photographs = table.photograph(seed), table.pushed(0, y=0.05, yaw=0.3).photograph(seed, 1)
    return Track(views=[View.from_frame(frame, labels == 1) for frame, labels, _ in photographs])


def library_of(settings=None, **meshes):
    library = Library(settings=settings)
    for name, mesh in meshes.items():
        library.add_views(name, track(mesh, 0).views)
    return library


def name_of(library, seen, **options):
    identity = identify(library, seen, library.names, IdentitySettings(), **options)
    return identity and identity.name


def test_a_plain_object_joins_its_entry_but_one_of_another_size_shape_or_colour_does_not():
    library = library_of(ball=BALL, can=CAN)
    assert [name_of(library, track(mesh, 1)) for mesh in (BALL, CAN)] == ["ball", "can"]
    for mesh in (ball(0.055, RED), box((0.07, 0.05, 0.12), RED), ball(0.04, plain((220, 120, 30)))):
        assert name_of(library, track(mesh, 1)) is None


def test_a_plain_object_joins_no_entry_that_is_in_sight_elsewhere_or_has_a_twin():
    seen = track(BALL, 1)
    assert name_of(library_of(ball=BALL), seen, beside=["ball"]) is None
    assert name_of(library_of(ball=BALL, twin=BALL), seen) is None


def test_the_same_colours_in_another_print_are_another_object():
    size, sheet = (0.12, 0.05, 0.16), printed(1)
    library = library_of(tea=box(size, sheet))
    assert name_of(library, track(box(size, sheet), 1), beside=["tea"]) == "tea"
    assert name_of(library, track(box(size, sheet[::-1].copy()), 1)) is None


def test_another_flavour_of_a_package_is_another_object():
    size, front = (0.12, 0.05, 0.16), printed_package(np.random.default_rng(0))
    flavour = front.copy()
    flavour[150:250, 40:-40] = 255 - front[150:250, 40:-40]
    tea, other = (box(size, np.tile(side, (2, 3, 1))) for side in (front, flavour))
    library, seen = library_of(tea=tea), track(other, 1)
    assert library.classify(seen.views[0].rgb, seen.views[0].mask)[0].score > 0.9
    assert name_of(library, seen) is None
    assert name_of(library, track(tea, 1)) == "tea"


def test_the_papers_naming_which_always_names_something_merges_nothing_by_itself():
    library = library_of(Settings(naming=WordsAndHues()), ball=BALL)
    assert name_of(library, track(ball(0.04, plain((40, 160, 60))), 1)) is None
