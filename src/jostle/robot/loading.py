"""A user's robot, by the name of the function that makes it."""

import sys
from importlib import import_module
from pathlib import Path
from traceback import extract_tb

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
        is_absent = isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}.")
        cure = "Give its name without .py, and install it or run from the folder that holds it."
        raise InputError(
            f"{module_name} cannot be imported: {error!r}. {cure}"
            if is_absent
            else f"{module_name} cannot be imported: {_located(error)}. Mend that."
        ) from error
    if not callable(factory := getattr(module, factory_name, None)):
        raise InputError(
            f"{module_name} ({getattr(module, '__file__', None) or 'no file'}) has no function "
            f"{factory_name}. Name one that returns a jostle.Robot, or rename a module that this one hides."
        )
    try:
        robot = factory()
    except JostleError:
        raise
    except Exception as error:
        raise JostleError(f"{name} raised {_located(error)}. Check the robot's connection.") from error
    if not isinstance(robot, Robot):
        raise InputError(f"{name} returned {type(robot).__name__}. It must return a jostle.Robot.")
    return robot


def _located(error: Exception) -> str:
    """With the place that raised it. A `SyntaxError` has its own."""
    place = extract_tb(error.__traceback__)[-1]
    return repr(error) if isinstance(error, SyntaxError) else f"{error!r} at {place.filename}:{place.lineno}"
