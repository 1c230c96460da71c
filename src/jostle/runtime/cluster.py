"""The workers of an existing Dask cluster. They need jostle, but none of the user's files."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from uuid import uuid4

import dask.config
import distributed
from distributed.protocol import pickle

from jostle.runtime.errors import JostleError
from jostle.runtime.threads import use_single_threaded_libraries
from jostle.runtime.workers import Workers

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE_S = 15
"""For the scheduler to answer, and for its first worker."""

_IN_HAND = 2
"""Items for each thread of the cluster, so that one travels while the other is worked on."""

_MOST_JOBS = 256


class Cluster(Workers):
    """Dask gives the items of a worker that dies to another."""

    def __init__(self, address: str, jobs: int | None = None) -> None:
        super().__init__(jobs)
        self._address = address
        with self._closing as closing:
            # Every item is a picture, which Dask would advise against.
            closing.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
            try:
                self._client = closing.enter_context(
                    distributed.Client(address, timeout=_PATIENCE_S, set_as_default=False)
                )
                self._client.wait_for_workers(1, _PATIENCE_S)
            except (OSError, ValueError) as error:
                raise JostleError(
                    f"No Dask scheduler with a worker answers at {address} ({error}). "
                    "Start `dask scheduler` and `dask worker`, and give the address that the first prints."
                ) from error
            self.jobs = jobs or min(_IN_HAND * sum(self._client.nthreads().values()), _MOST_JOBS)
            self._closing = closing.pop_all()

    def running(self, function: Callable[[T], R]) -> Callable[[T], R]:
        """`function`, which may hold a whole library, goes once to each worker, late ones too."""
        name = f"jostle-{uuid4().hex}"
        try:
            self._client.register_plugin(_Task(pickle.dumps(function)), name)
        except Exception as error:  # Whatever importing raised over there.
            raise JostleError(
                f"The cluster at {self._address} cannot load the work ({error}). "
                "Install this version of jostle for its scheduler and for every worker."
            ) from error
        self._closing.callback(self._unload, name)

        def run(item: T) -> R:
            try:
                result: R = self._client.submit(_work, name, _Opaque(item), pure=False).result()
            except (distributed.KilledWorker, CancelledError, distributed.client.ClosedClientError) as error:
                raise JostleError(
                    f"The cluster at {self._address} gave up ({error}). See the logs of its workers."
                ) from error
            return result

        return run

    def _unload(self, name: str) -> None:
        with suppress(Exception):  # A cluster that is gone holds nothing.
            self._client.unregister_worker_plugin(name)


class _Opaque:
    """Dask would look into a list or a dataclass, and build it anew."""

    def __init__(self, item: Any) -> None:
        self.item = item


class _Task(distributed.WorkerPlugin):  # type: ignore[misc]
    """Bytes until a worker needs the function, so that the scheduler never builds it."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    @cached_property
    def function(self) -> Any:
        use_single_threaded_libraries()
        return pickle.loads(self._pickled)


def _work(name: str, wrapped: _Opaque) -> Any:
    return distributed.get_worker().plugins[name].function(wrapped.item)
