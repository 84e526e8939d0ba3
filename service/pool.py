"""The few processes in which the API runs plugins' code, so that a crash costs one request."""

import faulthandler
import logging
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from queue import LifoQueue
from typing import Any, TypeVar

from hebblab.errors import Refusal, TooMany

from . import sandboxed
from .shares import Shares

log = logging.getLogger(__name__)
T = TypeVar("T")

PROCESSES = 3


class PluginFault(Refusal):
    """A plugin raised, crashed or ran out of time."""

    status = 424


class Pool:
    """A person uses one process at a time, and so cannot fill the pool."""

    def __init__(self, seconds: float, waiting: Shares) -> None:
        self._seconds, self._waiting = seconds, waiting
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # An executor starts its process on first use, and the last one used is used next.
        self._idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
        for _ in range(PROCESSES):
            self._idle.put(_executor())

    def warm(self) -> None:
        self._idle.queue[-1].submit(sandboxed.warm)

    def call(self, person: str, function: Callable[..., T], *arguments: Any) -> T:
        with self._waiting.taken(person) as granted:
            if not granted:
                raise TooMany("Too many predictions are waiting. Send more rows in fewer requests.")
            with self._turns[person]:
                return self._call(function, *arguments)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        executor, began = self._idle.get(), time.monotonic()
        try:
            try:
                future = executor.submit(_timed, self._seconds, function, *arguments)
            except BrokenExecutor:  # it died while idle, which is no fault of this request
                executor = _executor()
                future = executor.submit(_timed, self._seconds, function, *arguments)
            return future.result()
        except BrokenExecutor:
            executor = _executor()
            if time.monotonic() - began >= self._seconds:
                message = f"The rule took over {self._seconds:g} s. Send fewer inputs at a time."
                raise PluginFault(message) from None
            raise PluginFault("The rule crashed its process. The server's log has more.") from None
        finally:
            self._idle.put(executor)

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()


def _executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _tie_to_parent)


def _tie_to_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(0)

    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _timed(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return function(*arguments)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        log.exception("A rule failed")
        raise PluginFault(
            f"The rule failed: {traceback.format_exception_only(error)[-1]}"
        ) from None
    finally:
        faulthandler.cancel_dump_traceback_later()
