"""Keeping the numerical libraries to one thread, as in a worker, so that sums round alike."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _libraries().limit(limits=1)
    return limit


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes longer than a small run."""
    return ThreadpoolController()
