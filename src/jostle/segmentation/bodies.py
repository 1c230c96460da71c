"""The rigid bodies that moved between two frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from jostle.geometry.transforms import inverse
from jostle.motion.egomotion import EgomotionSettings, find_camera_motion
from jostle.motion.proposals import Proposal, ProposalSettings, propose_motions
from jostle.runtime.arrays import Mask, Transform
from jostle.segmentation.pairing import PairingSettings, Suspects, find_slides, find_suspects, find_tipped
from jostle.segmentation.scene import Scene
from jostle.segmentation.stillness import Stillness, StillnessSettings, find_stillness
from jostle.segmentation.verifier import MovedBody, Verifier, VerifierSettings
from jostle.sensing.landmarks import LandmarkSettings, find_landmarks


@dataclass(frozen=True)
class MoveSettings:
    egomotion: EgomotionSettings = field(default_factory=EgomotionSettings)
    stillness: StillnessSettings = field(default_factory=StillnessSettings)
    landmarks: LandmarkSettings = field(default_factory=LandmarkSettings)
    proposals: ProposalSettings = field(default_factory=ProposalSettings)
    verifier: VerifierSettings = field(default_factory=VerifierSettings)
    pairing: PairingSettings = field(default_factory=PairingSettings)
    max_handle: float = 0.2
    """Share of a body of unknown rotation, up to which one that stays in touch with it is its handle."""


@dataclass(frozen=True, eq=False)
class Change:
    """What happened between two scenes."""

    before: Stillness
    after: Stillness
    T_after_before: Transform
    """Of all that stood still."""
    bodies: tuple[MovedBody, ...]


def find_change(before: Scene, after: Scene, settings: MoveSettings, rng: np.random.Generator) -> Change:
    """Set the camera's motion aside, then explain what changed by its print, its shape, or its colour."""
    T_still = _camera_motion(before, after, settings, rng)
    first, second = find_stillness(
        before, after, T_still, settings.stillness, settings.verifier.claims.agreement
    )
    if not (first.restless.any() and second.restless.any()):
        return Change(first, second, T_still, ())
    verifier = Verifier(first, second, T_still, settings.verifier)
    for proposal in _proposals(before, after, (first.restless, second.restless), settings, rng):
        verifier.consider_matches(proposal)
    bodies = verifier.bodies()
    if suspects := _suspects(first, second, bodies, settings):
        for body in find_slides(*suspects, T_still, verifier.has_moved, settings.pairing):
            verifier.accept(body)
        bodies = verifier.bodies()
        if suspects := _suspects(first, second, bodies, settings):
            bodies += find_tipped(*suspects, T_still, settings.pairing)
    return Change(first, second, T_still, _with_handles(bodies, before, after, settings.max_handle))


def _with_handles(
    bodies: Sequence[MovedBody], before: Scene, after: Scene, max_share: float
) -> tuple[MovedBody, ...]:
    """A plain mug is given the smallest turn that fits, so its handle seems to move by itself."""
    wholes = dict(enumerate(bodies))
    for (number, part), (other, _) in permutations(enumerate(bodies), 2):
        if number not in wholes or (whole := wholes.get(other)) is None or whole.rotation_known:
            continue
        sides = (before, part.before, whole.before), (after, part.after, whole.after)
        if all(a.sum() < max_share * b.sum() and _meet(scene, a, b) for scene, a, b in sides):
            wholes[other] = whole._replace(before=whole.before | part.before, after=whole.after | part.after)
            del wholes[number]
    return tuple(wholes.values())


def _meet(scene: Scene, first: Mask, second: Mask) -> bool:
    ours, theirs = np.unique(scene.objects[first]), np.unique(scene.objects[second])
    return bool(np.isin(ours, theirs).any() or scene.neighbours[np.ix_(ours, theirs)].any())


def _camera_motion(
    before: Scene, after: Scene, settings: MoveSettings, rng: np.random.Generator
) -> Transform:
    T_world_before, T_world_after = before.frame.T_world_camera, after.frame.T_world_camera
    expected = (
        np.eye(4)
        if T_world_before is None or T_world_after is None
        else inverse(T_world_after) @ T_world_before
    )
    everywhere = before.surface.valid, after.surface.valid
    return find_camera_motion(
        before.surface,
        after.surface,
        before.background.cells,
        expected,
        lambda: (p.T_after_before for p in _proposals(before, after, everywhere, settings, rng)),
        settings.egomotion,
    )


def _proposals(
    before: Scene, after: Scene, cells: tuple[Mask, Mask], settings: MoveSettings, rng: np.random.Generator
) -> Iterator[Proposal]:
    first = find_landmarks(before.surface, settings.landmarks, cells[0])
    return propose_motions(
        first, find_landmarks(after.surface, settings.landmarks, cells[1]), settings.proposals, rng
    )


def _suspects(
    first: Stillness, second: Stillness, bodies: Sequence[MovedBody], settings: MoveSettings
) -> tuple[Suspects, Suspects] | None:
    """What `bodies` leave unexplained, if they leave something in both scenes."""
    ours, theirs = first.restless.copy(), second.restless.copy()
    for body in bodies:
        ours[body.before] = theirs[body.after] = False
    if not (ours.any() and theirs.any()):
        return None
    return find_suspects(first, ours, settings.pairing), find_suspects(second, theirs, settings.pairing)
