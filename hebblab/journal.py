"""Work in steps that are written down, so that it can stop between any two and go on elsewhere.

To go on, the same code is run again with the same journal, and the steps that are done give their
results at once. A result is JSON in which NumPy arrays may stand. Tuples come back as lists.
"""

import io
import json
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

_ARRAY = "$array"


def _page() -> dict[str, Any]:
    """What one piece of work has done. `open` is its step under way, which has the page `inner`."""
    return {"done": {}, "share": 0.0, "stride": 0.0}


class Journal:
    """`pause` is called whenever the journal could be stored. It may raise, to stop the work."""

    def __init__(self, pause: Callable[[Journal], None] = lambda _: None) -> None:
        self.pause = pause
        self.changes = 0
        """How often something has been written down, since the journal was made or read."""
        self._first = self._page = _page()

    def step[R](self, key: str, work: Callable[[], R]) -> R:
        """The result of `work`, which may have steps of its own. It is done only once."""
        page = self._page
        if key not in page["done"]:
            if page.get("open") != key:
                page |= {"open": key, "inner": _page()}
            self.pause(self)
            self._page = page["inner"]
            try:
                page["done"][key] = work()
            finally:
                self._page = page
            del page["open"], page["inner"]
            self.changes += 1
        result: R = page["done"][key]
        return result

    def each[T, R](self, items: Sequence[T], work: Callable[[T], R]) -> list[R]:
        """A step for each item, keyed by its `repr`. These steps measure the work's progress."""
        results: list[R] = []
        for item in items:
            self._page |= {"share": len(results) / len(items), "stride": 1 / len(items)}
            results.append(self.step(repr(item), lambda: work(item)))  # noqa: B023
        return results

    @property
    def kept(self) -> Any:
        """What the present step last gave to `keep`, or `None`."""
        return self._page.get("kept")

    def keep(self, state: Any, share: float) -> None:
        """For a loop that carries a state: write that down, with the share of it that is done."""
        self._page |= {"kept": state, "share": share}
        self.changes += 1
        self.pause(self)

    @property
    def progress(self) -> float:
        """The share of the work that is done."""
        page, share, stride = self._first, 0.0, 1.0
        while page:
            share, stride = share + stride * page["share"], stride * page["stride"]
            page = page.get("inner", {})
        return share

    def to_bytes(self) -> bytes:
        arrays: list[Any] = []

        def placed(value: Any) -> Any:
            if not isinstance(value, np.ndarray):
                return value.item()
            arrays.append(value)
            return {_ARRAY: len(arrays)}

        text, file = json.dumps(self._first, default=placed), io.BytesIO()
        np.savez(file, np.frombuffer(text.encode(), np.uint8), *arrays, allow_pickle=False)
        return file.getvalue()

    def resume(self, stored: bytes) -> Self:
        with np.load(io.BytesIO(stored), allow_pickle=False) as archive:
            self._first = self._page = json.loads(
                archive["arr_0"].tobytes(),
                object_hook=lambda one: archive[f"arr_{one[_ARRAY]}"] if _ARRAY in one else one,
            )
        return self
