"""Where the items of a batch are worked on: threads, processes, or a cluster."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Self, TypeVar

from jostle.runtime.errors import JostleError
from jostle.runtime.extras import import_extra
from jostle.runtime.parallel import ordered_map
from jostle.runtime.threads import default_jobs, use_single_threaded_libraries

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    """Threads, which suit pictures: a search spends its time in kernels that release the GIL.

    The other kinds keep these threads and their order, and let each wait for work that is done elsewhere.
    """

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs or default_jobs()
        """How many items are in hand at once."""
        self._closing = ExitStack()

    def running(self, function: Callable[[T], R]) -> Callable[[T], R]:
        """A function that gives the same results, from a worker."""
        return function

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return ordered_map(self.running(function), items, self.jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()


class Processes(Workers):
    """For long items that run much Python, such as simulated episodes."""

    def running(self, function: Callable[[T], R]) -> Callable[[T], R]:
        if self.jobs == 1:
            return function
        # Not forked: that would copy the locks of this process's threads in whatever state they are.
        pool = ProcessPoolExecutor(
            self.jobs, multiprocessing.get_context("spawn"), use_single_threaded_libraries
        )
        self._closing.callback(pool.shutdown, cancel_futures=True)

        def run(item: T) -> R:
            try:
                return pool.submit(function, item).result()
            except BrokenProcessPool as error:
                raise JostleError(
                    "A worker was killed, perhaps for lack of memory. Try fewer --jobs."
                ) from error

        return run


def open_workers(jobs: int | None, scheduler: str | None, local: type[Workers] = Workers) -> Workers:
    """Those of the Dask `scheduler` at that address if there is one, and else of the `local` kind."""
    if scheduler is None:
        return local(jobs)
    import_extra("distributed", "dask", "Working on a cluster")
    from jostle.runtime.cluster import Cluster

    return Cluster(scheduler, jobs)
