import numpy as np
import pytest

from jostle.geometry.transforms import apply, displacement, inverse
from jostle.motion.agreement import AgreementSettings, agreement
from jostle.motion.alignment import AlignmentSettings, align
from jostle.motion.proposals import ProposalSettings, propose_motions
from jostle.sensing.landmarks import LandmarkSettings, find_landmarks
from jostle.sensing.surface import Surface
from tests.segmentation.tabletop import CAMERA, Box, render, true_motion

BOX = Box(1, -0.05, 0.0, 0.3)


def seen(*boxes, **conditions):
    """The surface, and the cells of the first box."""
    frame, masks = render(boxes, camera=CAMERA.resized(320, 240), **conditions)
    surface = Surface.from_depth(frame.rgb, frame.depth, frame.camera)
    return surface, masks[0] & surface.valid


@pytest.mark.parametrize(
    "push", [(0.05, 0, -0.9), (0, 0.4, 0)], ids=["turned by 50 degrees", "half as far again"]
)
def test_landmarks_propose_a_large_motion(push):
    (before, cells), (after, _) = seen(BOX), seen(BOX.pushed(*push), number=1)
    landmarks = [find_landmarks(surface, LandmarkSettings()) for surface in (before, after)]
    T_before_after = inverse(true_motion(BOX, BOX.pushed(*push)))
    proposals = propose_motions(*landmarks, ProposalSettings(), np.random.default_rng(0))
    assert (
        min(displacement(T_before_after @ p.T_after_before, before.points[cells]) for p in proposals) < 0.005
    )


def test_alignment_removes_a_slip_along_a_face_which_shape_alone_would_not_see():
    moved = BOX.pushed(0.05)
    (before, cells), (after, _) = seen(BOX), seen(moved, number=1)
    start = true_motion(BOX, moved.pushed(0.004, 0.001, 0.02))
    T = align(before, after, cells, start, AlignmentSettings())
    assert displacement(inverse(true_motion(BOX, moved)) @ T, before.points[cells]) < 0.001


def test_the_true_motion_is_confirmed_in_other_light_and_standing_still_is_contradicted():
    moved = BOX.pushed(0.2, 0.05, -0.2)
    (before, cells), (after, _) = seen(BOX), seen(moved, number=1, light=0.7)
    T = true_motion(BOX, moved)
    found = agreement(before, after, T, AgreementSettings())
    assert found.score[cells].mean() > 0.6
    assert np.allclose(found.target[cells], after.camera.project(apply(T, before.points[cells])), atol=0.01)
    assert agreement(before, after, np.eye(4), AgreementSettings()).score[cells].mean() < -0.6


def test_what_is_hidden_is_no_evidence():
    (before, cells), (after, _) = seen(BOX), seen(Box(2, -0.05, -0.15, size=(0.3, 0.02, 0.35)))
    assert not agreement(before, after, np.eye(4), AgreementSettings()).score[cells].any()
