"""Wall time that leaves out compiling."""

from threading import get_ident
from time import perf_counter
from typing import Any, Self

from numba.core import event

# Numba holds this lock both to compile a kernel and to load one from its cache.
_COMPILING = "numba:compiler_lock"


class Stopwatch(event.Listener):  # type: ignore[misc]
    """Times a `with` block, and pauses while its thread compiles."""

    def __enter__(self) -> Self:
        self.seconds = 0.0
        self._thread, self._depth = get_ident(), 0
        event.register(_COMPILING, self)
        self._since = perf_counter()
        return self

    def __exit__(self, *error: object) -> None:
        self.seconds += perf_counter() - self._since
        event.unregister(_COMPILING, self)

    def on_start(self, _: Any) -> None:
        if get_ident() == self._thread:
            if not self._depth:
                self.seconds += perf_counter() - self._since
            self._depth += 1

    def on_end(self, _: Any) -> None:
        if get_ident() == self._thread:
            self._depth -= 1
            self._since = perf_counter()
