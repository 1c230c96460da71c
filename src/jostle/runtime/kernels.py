"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

# All of fast-math but "nnan" and "ninf": NaN marks holes in depth, and must stay testable.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    compiler = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Callable[P, R], compiler(function))
