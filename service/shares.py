"""Capping the server's threads that one kind of request, and one person, may keep waiting."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Shares:
    def __init__(self, each: int, total: int) -> None:
        self._each, self._total = each, total
        self._taken: Counter[str] = Counter()
        self._lock = threading.Lock()
        self.count = 0

    @contextmanager
    def taken(self, person: str) -> Iterator[bool]:
        """Hold a share for the length of the block, which is told whether there was one."""
        with self._lock:
            granted = self._taken[person] < self._each and self.count < self._total
            self._count(person, granted)
        try:
            yield granted
        finally:
            with self._lock:
                self._count(person, -granted)

    def _count(self, person: str, change: int) -> None:
        self._taken[person] += change
        self.count += change
