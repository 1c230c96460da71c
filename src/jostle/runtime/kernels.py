"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")

# All of fast-math but "nnan" and "ninf": NaN marks holes in depth, and must stay testable.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    compiler = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Callable[P, R], compiler(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a part of each kernel that calls it. It may not allocate or return arrays.

    In exchange it counts no references, which would cost more than its arithmetic.
    """
    compiler = register_jitable(forceinline=True, _nrt=False, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Callable[P, R], compiler(function))
