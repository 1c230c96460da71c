from dataclasses import replace

import numpy as np
import pytest

import jostle
from jostle.geometry.transforms import inverse, rotation_angle
from jostle.robot.events import Observed
from jostle.robot.vergence import VergenceSettings, vergence_offset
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


def test_true_eyes_and_blank_pictures_are_left_alone():
    frame = Humanoid([BOX], 0).robot.eyes.look()
    blank = replace(frame, rgb=np.full_like(frame.rgb, 90), right=np.full_like(frame.rgb, 90))
    assert vergence_offset(frame, VergenceSettings()) == vergence_offset(blank, VergenceSettings()) == 0
