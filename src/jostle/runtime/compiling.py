"""Noticing that kernels are not in the cache."""

from collections.abc import Callable

from numba.core import event


def on_first_compilation(announce: Callable[[], None]) -> None:
    """Call `announce` once, when a kernel first has to be compiled."""
    event.register("numba:compile", _FirstCompilation(announce))


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, _: object) -> None:
        if self._pending:  # numba holds its compiler's lock here, so threads cannot race.
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass
