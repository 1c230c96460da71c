"""From bodies to links and joints: the one fitter behind every kind of input."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, permutations

from jostle.articulation.bodies import Body
from jostle.articulation.choosing import joining_costs
from jostle.articulation.mechanisms import fit_mechanism
from jostle.articulation.relations import JointSettings, Relation, relate
from jostle.articulation.results import Articulation, Joint, Link
from jostle.geometry.tree import grow_forest
from jostle.runtime.arrays import Grey
from jostle.runtime.errors import InputError
from jostle.sensing.camera import Camera

Members = tuple[int, ...]


def fit_articulation(
    bodies: Sequence[Body],
    *,
    camera: Camera | None = None,
    frames: Sequence[int] | None = None,
    pictures: Sequence[Grey] = (),
    settings: JointSettings | None = None,
    relate: Callable[[Body, Body, JointSettings], Relation] = relate,
) -> Articulation:
    """Bodies that move as one become a link, and the best joints between links make up trees.

    `camera` is that of the user's pictures, if the bodies were seen at another size, and `frames` are the
    frames' numbers. The largest tree comes first. Its root, `base`, moves least for its size.
    `pictures` are those that pixel tracks were followed in, if at hand, and may show a hinge's pin.
    `relate` says how two bodies move on each other, for a caller that has found that out already.
    """
    settings = settings or JointSettings()
    count = _frame_count(bodies, frames)

    @cache
    def body(members: Members) -> Body:
        return Body.joined([bodies[member] for member in members])

    @cache
    def relation(a: Members, b: Members) -> Relation:
        return relate(body(a), body(b), settings) if a < b else relation(b, a)

    groups: list[Members] = [(number,) for number in range(len(bodies))]
    # One pair at a time: a body on a hinge's axis is rigid with the links on both sides of it.
    while rigid := [pair for pair in combinations(groups, 2) if relation(*pair).kind == "rigid"]:
        a, b = min(rigid, key=lambda pair: relation(*pair).motion)
        groups = [*(group for group in groups if group not in (a, b)), tuple(sorted(a + b))]
    groups.sort(key=lambda group: _restlessness(body(group), settings))
    costs = joining_costs(
        {(i, j): relation(a, b) for (i, a), (j, b) in permutations(enumerate(groups), 2)}, len(groups)
    )
    links: list[Link] = []
    joints: list[Joint] = []
    for tree in sorted(grow_forest(range(len(groups)), costs), key=len, reverse=True):
        order = [child for _, child in tree]
        names = [f"link{len(links) + n}" if links or n else "base" for n in range(len(tree))]
        edges = [(order.index(parent), relation(groups[parent], groups[child])) for parent, child in tree[1:]]
        mechanism = fit_mechanism([body(groups[n]) for n in order], edges, settings, pictures)
        links += mechanism.links(names, [groups[n] for n in order])
        joints += mechanism.joints(names, settings)
    return Articulation(
        tuple(links),
        tuple(joints),
        tuple(range(count) if frames is None else frames),
        camera or bodies[0].camera,
        bodies[0].metric,
        None if joints else _reason(len(links), body(groups[0]).unrest > settings.unrest),
    )


def _restlessness(body: Body, settings: JointSettings) -> float:
    """How much a body moves for its area. With a moving camera, the room's is still the least."""
    if body.unrest <= settings.unrest:
        return 0.0
    points = body.places(int(body.visible.sum(axis=1).argmax()))
    return body.unrest / (float(points.var(axis=0).sum()) + 1e-9) if len(points) else math.inf


def _reason(links: int, moving: bool) -> str:
    if links > 1:
        return "The parts move independently of each other: no hinge or slide explains their motion."
    if moving:
        return "Everything moves as one rigid body. Work the joint while the camera sees it."
    return "Nothing moves. Work the joint while the camera sees it."


def _frame_count(bodies: Sequence[Body], frames: Sequence[int] | None) -> int:
    counts = {len(body.seen) for body in bodies} | (set() if frames is None else {len(frames)})
    if not bodies or len(counts) > 1 or min(counts) < 2:
        raise InputError(
            f"Expected bodies that are all seen in the same two or more frames, but got {len(bodies)} "
            f"with {sorted(counts)} frames."
        )
    if len({(body.perspective, body.metric) for body in bodies}) > 1:
        raise InputError("Expected bodies of one kind: all pixels, all pixels with depth, or all 3-D points.")
    return counts.pop()
