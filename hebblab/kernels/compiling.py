"""Numba's settings for every kernel, and the cache of compiled code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast, overload

import numba
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import register_jitable

from hebblab.kernels.sources import kernel_folder, source_hash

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


class Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """The same code has the same cache wherever it is installed."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It compiles on first use, and is cached on disk."""
    # Numba notices edits only to the function's own file, so the folder's name covers the rest.
    folder = kernel_folder(source_hash(function.__code__.co_filename)) / function.__module__
    config, compiled = numba.config, numba.njit(**_OPTIONS)(function)
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.Locator"
    try:
        # If the folder cannot be written, any other that Numba knows could hold stale code.
        with suppress(RuntimeError):
            compiled.enable_caching()
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual
    return cast(F, compiled)


@overload
def primitive[F: Callable[..., Any]](function: F) -> F: ...
@overload
def primitive[F: Callable[..., Any]](*, inline: bool) -> Callable[[F], F]: ...
def primitive[F: Callable[..., Any]](function: F | None = None, *, inline: bool = False) -> Any:
    """Compile a function that kernels call. Its code is cached as part of theirs.

    `@primitive(inline=True)` is for the inside of a hot loop. Such a function is written into each
    caller and counts no references, so only kernels may call it, it cannot allocate, and the only
    arrays that it may return are those that `algebra.window` makes.
    """
    lean = {"forceinline": True, "_nrt": False, "no_cfunc_wrapper": True}
    decorate = register_jitable(**_OPTIONS | lean) if inline else numba.njit(**_OPTIONS)
    return decorate(function) if function else decorate
