"""Questions to a user's drivers, whose faults become messages. Movements go through `safety.Guard`."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from jostle.robot.protocols import Arm
from jostle.runtime.arrays import Array, Points
from jostle.runtime.errors import JostleError

T = TypeVar("T")


def asked(part: str, call: Callable[[], T]) -> T:
    try:
        return call()
    except JostleError:
        raise
    except Exception as error:
        raise JostleError(f"{part}'s driver raised {error!r}. The robot was stopped.") from error


def reachability(arm: Arm, points: Points) -> Array:
    """NaN, as from inverse kinematics that failed, is out of reach."""
    if len(points) == 0:
        return np.zeros(0)
    ease = asked("An arm", lambda: np.asarray(arm.reachability(points.copy()), float))
    if ease.shape != (len(points),):
        raise JostleError(
            f"An arm's reachability gave the shape {ease.shape} for {len(points)} points. "
            "It must give one number for each."
        )
    return np.where(ease > 0, ease, 0.0)
