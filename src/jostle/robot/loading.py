"""A user's robot, by the name of the function that makes it."""

import sys
from importlib import import_module
from pathlib import Path

from jostle.robot.protocols import Robot
from jostle.runtime.errors import InputError, JostleError


def load_robot(name: str) -> Robot:
    """Call `package.module:factory`. The working directory is searched too, after what is installed."""
    module_name, _, factory_name = name.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), factory_name)):
        raise InputError(f"Expected sim, hand or package.module:factory for the robot, but got {name!r}.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(module_name)
    except Exception as error:
        raise InputError(
            f"{module_name} cannot be imported: {error!r}. Install it, or run from the folder that holds it."
        ) from error
    if not callable(factory := getattr(module, factory_name, None)):
        raise InputError(
            f"{module_name} has no function {factory_name}. Name one that returns a jostle.Robot."
        )
    try:
        robot = factory()
    except JostleError:
        raise
    except Exception as error:
        raise JostleError(f"{name} raised {error!r}. Check the robot's connection.") from error
    if not isinstance(robot, Robot):
        raise InputError(f"{name} returned {type(robot).__name__}. It must return a jostle.Robot.")
    return robot
