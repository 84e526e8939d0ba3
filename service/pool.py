"""The few processes in which the API runs rules and readers, so that a crash costs one request."""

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
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import suppress
from queue import LifoQueue
from typing import Any

import psutil

from hebblab.errors import Refusal, TooLarge, TooMany
from hebblab.settings import GB

from . import sandboxed
from .shares import Shares

log = logging.getLogger(__name__)

PROCESSES = 3
WARM_SECONDS = 4


class PluginFault(Refusal):
    """A plugin raised, crashed or ran out of time."""

    status = 424


class Pool:
    """A person uses one process at a time, and so cannot fill the pool."""

    def __init__(self, seconds: float, waiting: Shares, who: str = "rule") -> None:
        self._seconds, self._waiting, self._who = seconds, waiting, who
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # An executor starts its process on first use, and the last one used is used next.
        self._idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()
        for _ in range(PROCESSES):
            self._idle.put(_executor())

    def warm(self, function: Callable[[], None] = sandboxed.warm) -> None:
        """Start a process before it is needed, once the workers have had the cores to start."""

        def start() -> None:
            executor = self._idle.get()
            with suppress(RuntimeError):  # the server is closing, or the process has died
                executor.submit(function)
            self._idle.put(executor)

        timer = threading.Timer(WARM_SECONDS, start)
        timer.daemon = True
        timer.start()

    def call[T](
        self, person: str, function: Callable[..., T], *arguments: Any, memory_bytes: int = 0
    ) -> T:
        """With `memory_bytes`, the process is ended if it grows past that."""
        with self._waiting.taken(person) as granted:
            if not granted:
                raise TooMany("Too many like this are waiting. Send more rows in fewer requests.")
            with self._turns[person]:
                return self._call(memory_bytes, function, *arguments)

    def _call[T](self, memory_bytes: int, function: Callable[..., T], *arguments: Any) -> T:
        executor, began, who = self._idle.get(), time.monotonic(), self._who
        try:
            try:
                pid = executor.submit(os.getpid).result()
            except BrokenExecutor:  # it died while idle, which is no fault of this request
                executor = _executor()
                pid = executor.submit(os.getpid).result()
            future = executor.submit(_timed, self._seconds, who, function, *arguments)
            # Watched from here, since a library may hold the other process's lock as it grows.
            while memory_bytes and wait([future], 0.02).not_done:
                with suppress(psutil.NoSuchProcess):
                    if (process := psutil.Process(pid)).memory_info().rss > memory_bytes:
                        process.kill()
                        executor = _executor()
                        message = f"reading it needs over {memory_bytes / GB:.1f} GB of memory."
                        raise TooLarge("file", f"{message} Send less, or save it as CSV.")
            return future.result()
        except BrokenExecutor:
            executor = _executor()
            if time.monotonic() - began >= self._seconds:
                message = f"The {who} took over {self._seconds:g} s. Send fewer inputs at a time."
                raise PluginFault(message) from None
            message = f"The {who} crashed its process. The server's log has more."
            raise PluginFault(message) from None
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


def _timed[T](seconds: float, who: str, function: Callable[..., T], *arguments: Any) -> T:
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return function(*arguments)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        log.exception("A %s failed", who)
        raise PluginFault(
            f"The {who} failed: {traceback.format_exception_only(error)[-1]}"
        ) from None
    finally:
        faulthandler.cancel_dump_traceback_later()
