"""Heavy dependencies, which are installed only by those who want them."""

from importlib import import_module
from types import ModuleType

from jostle.runtime.errors import JostleError


class MissingExtraError(JostleError, ImportError):
    """What was asked for needs a package that is not installed, or does not load."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """The `module` that jostle's `extra` installs. `purpose` starts the message, like "Reading a bag"."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError):
            cause = f'which is not installed. In the clone of jostle, run: pip install ".[{extra}]"'
        else:  # Installing it again would not bring a system library that it lacks.
            cause = f"which is installed but does not load ({error}). Install what that names."
        raise MissingExtraError(f"{purpose} needs {package}, {cause}") from error
