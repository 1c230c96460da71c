"""Work on many items that goes on past a bad one."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from jostle.runtime.errors import InputError
from jostle.runtime.parallel import ordered_map
from jostle.runtime.progress import with_progress
from jostle.runtime.workers import Workers

T = TypeVar("T")
R = TypeVar("R")


class Batch:
    def __init__(self, complain: Callable[[str], None], workers: Workers | int | None = None) -> None:
        """`complain` is told of each bad item when its turn comes. A number of `workers` means threads."""
        self.problems: list[str] = []
        self.remarks: list[str] = []
        """What the user should know of items that were not bad."""
        self._complain = complain
        self.workers = workers if isinstance(workers, Workers) else Workers(workers)

    def map(
        self, function: Callable[[T], R], items: Iterable[T], doing: str, total: int | None
    ) -> Iterator[R]:
        """In parallel, in order and with a progress bar, leaving out the items that `function` refuses."""

        def attempt(item: T) -> R | InputError:
            try:
                return function(item)
            except InputError as error:
                return error

        return self.sift(self.map_all(attempt, items, doing, total))

    def map_all(
        self, function: Callable[[T], R], items: Iterable[T], doing: str, total: int | None
    ) -> Iterator[R]:
        """Like `map`, for work that needs every item: the first refusal is raised."""
        return with_progress(ordered_map(function, items, self.workers.jobs), doing, total)

    def sift(self, outcomes: Iterable[T | InputError]) -> Iterator[T]:
        """Those that are no errors."""
        for outcome in outcomes:
            if isinstance(outcome, InputError):
                self.refuse(str(outcome))
            else:
                yield outcome

    def refuse(self, problem: str) -> None:
        self.problems.append(problem)
        self._complain(problem)
