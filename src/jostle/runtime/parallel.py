"""The one parallel map."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from jostle.runtime.threads import default_jobs

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(function: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> Iterator[R]:
    """`map` on `jobs` threads. It reads only a little ahead, so `items` may be longer than memory."""
    jobs = jobs or default_jobs()
    if jobs == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(jobs)
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while len(running) > 2 * jobs or (running and running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # A thread may be waiting for a cluster.


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """`items`, each made on a second thread while the one before it is being used."""
    rest = ([item] for item in items)
    with ThreadPoolExecutor(1) as pool:
        coming: Future[list[T]] = pool.submit(next, rest, [])
        while ready := coming.result():
            coming = pool.submit(next, rest, [])
            yield ready[0]
