from dataclasses import replace

import numpy as np
import pytest

import jostle
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.robot.events import Observed
from jostle.robot.vergence import VergenceSettings, vergence_offset, with_vergence
from jostle.sensing.stereo.pair import StereoPair
from jostle.sim.humanoid import Humanoid
from jostle.sim.shapes import box, printed

BOX = box((0.08, 0.06, 0.1), printed(0))


@pytest.mark.parametrize("degrees", [0.1, -0.3])
def test_the_loop_corrects_an_unreported_vergence_in_every_look(degrees):
    sim, errors = Humanoid([BOX], 0, vergence_error=np.radians(degrees)), []

    def listen(event):
        if isinstance(event, Observed):
            left, right = map(sim.world.T_world_site, ("left eye", "right eye"))
            errors.append(rotation_angle(inverse(right) @ left @ event.frame.rig.T_left_right))

    jostle.explore(sim.robot, jostle.Library(), listeners=[listen], stages=jostle.Stages(max_pushes=1))
    assert len(errors) >= 2
    assert max(errors) < np.radians(0.015)


def test_eyes_are_not_matched_before_they_are_corrected(monkeypatch):
    camera, picture = jostle.Camera(64, 48, 60.0, 60.0, 31.5, 23.5), np.zeros((48, 64, 3), np.uint8)
    frame = jostle.Frame(picture, camera=camera, right=picture, rig=jostle.Rig.from_baseline(camera, 0.06))
    monkeypatch.delattr(StereoPair, "depth")
    assert rotation_angle(with_vergence(frame, 0.01).rig.T_left_right) == pytest.approx(0.01)


def test_true_eyes_and_blank_pictures_are_left_alone():
    frame = Humanoid([BOX], 0).robot.eyes.look()
    blank = replace(frame, rgb=np.full_like(frame.rgb, 90), right=np.full_like(frame.rgb, 90))
    assert vergence_offset(frame, VergenceSettings()) == vergence_offset(blank, VergenceSettings()) == 0
