"""The one way in which hot loops are compiled."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

P = ParamSpec("P")
R = TypeVar("R")

# All of fast-math but "nnan" and "ninf": NaN marks holes in depth, and must stay testable.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    compiler = partial(numba.njit, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    try:
        compiled = compiler(function, cache=True)  # Beside the source, or else in the user's cache.
    except RuntimeError:
        _warn_of_no_cache()
        compiled = compiler(function)
    return cast(Callable[P, R], compiled)


@cache
def _warn_of_no_cache() -> None:
    warnings.warn(
        "Compiled code cannot be kept, so every run is slow. Set NUMBA_CACHE_DIR to a folder.", stacklevel=1
    )


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a part of each kernel that calls it. It may not allocate or return arrays.

    In exchange it counts no references, which would cost more than its arithmetic.
    """
    compiler = register_jitable(forceinline=True, _nrt=False, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Callable[P, R], compiler(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, `prefetch(array, index)` starts to bring that element of a 1-d array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, int32 = builder.gep(data, [arguments[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(instruction, [address, int32(0), int32(3), int32(1)])  # To read, soon, as data.

    return numba.void(array, numba.intp), generate
