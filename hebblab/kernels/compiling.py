"""Numba's settings for every kernel, and the cache of compiled code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.extending import register_jitable

from hebblab.kernels.sources import kernel_folder, source_hash

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath would assume that nothing is NaN, and so hide divergence. Without the GIL, a
# worker's heartbeat goes on while a kernel runs.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    # Left unsaid, these two would be inherited from whichever caller was compiled first.
    "forceinline": False,
    "_nrt": True,
}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It compiles on first use, and is cached on disk."""
    # Numba notices edits only to the function's own file, so the folder's name covers the rest.
    folder = kernel_folder(source_hash(function.__code__.co_filename))
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


@overload
def primitive(function: F) -> F: ...
@overload
def primitive(*, inline: bool) -> Callable[[F], F]: ...
def primitive(function: F | None = None, *, inline: bool = False) -> Any:
    """Compile a function that kernels call. Its code is cached as part of theirs.

    `@primitive(inline=True)` is for the inside of a hot loop. Such a function is written into each
    caller and counts no references, so only kernels may call it, it cannot allocate, and the only
    arrays that it may return are those that `algebra.window` makes.
    """
    lean = {"forceinline": True, "_nrt": False, "no_cfunc_wrapper": True}
    decorate = register_jitable(**_OPTIONS | lean) if inline else numba.njit(**_OPTIONS)
    return decorate(function) if function else decorate
