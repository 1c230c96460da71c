"""The exceptions that jostle raises on purpose."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class JostleError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(JostleError, ValueError):
    """A picture, an array, a calibration or an argument cannot be used."""


class LibraryError(JostleError):
    """A library file cannot be opened, read or written."""


class UnknownObjectError(InputError):
    """No object has the name that was asked for."""

    def __init__(self, name: str, known: Iterable[str]) -> None:
        nearest = get_close_matches(name, list(known), n=10, cutoff=0.0)
        choices = f"The nearest names are {', '.join(map(repr, nearest))}." if nearest else "It is empty."
        super().__init__(f"The library has no object named {name!r}. {choices}")


class InputWarning(UserWarning):
    """An input has a flaw, and was used as far as it could be."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put `source`, such as a file, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
