"""The thread that keeps a run's lease while it trains, and watches for reasons to stop."""

import logging
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, Self

import psutil

from hebblab.settings import MB, Settings
from hebblab.store import queue
from hebblab.store.database import Unavailable
from hebblab.store.lease import Lease, Lost

from . import notes

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.2
SPARE_SECONDS = 2
"""How long a spare process keeps a run."""


class Heartbeat:
    """Training looks at `ending`, `lost`, `leaving` and `in_the_way` between epochs.

    If it overlooks an ending for longer than the grace period, this thread ends the process.
    """

    def __init__(self, lease: Lease, settings: Settings, note: notes.Note, folder: Path) -> None:
        self.lease, self.settings, self.note, self.folder = lease, settings, note, folder
        self.limits = lease.seat.limits.changed(lease.claim.limits)
        self.ending: dict[str, Any] | None = None
        """The fields with which the run must end."""
        self.lost = False
        self.leaving = False
        """The worker is shutting down."""
        self.in_the_way = False
        self._process = psutil.Process()
        self._memory_before = self._process.memory_info().rss
        self._began = self._renewed = time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self.note.expect_word_within(self.settings.lease_seconds)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def _run(self) -> None:
        deadline = None
        while not self._done.wait(BEAT_SECONDS):
            self.note.expect_word_within(self.settings.lease_seconds)
            self.leaving = notes.asked_to_stop(self.folder)
            if not (self.ending or self.lost):
                self._check_limits()
            try:
                self._ask_the_database()
            except Lost:
                self.lost = True
            except Unavailable:
                pass  # train on: the next save finds out whether the run is still ours
            if self.ending or self.lost:
                deadline = deadline or time.monotonic() + self.settings.grace_seconds
                if time.monotonic() > deadline:
                    self._force(self.ending)

    def _ask_the_database(self) -> None:
        news, moment = self.lease.news(), time.monotonic()
        if news == "lost":
            raise Lost
        if news == "cancelled":
            self.ending = queue.CANCELLED
        overstayed = self.lease.claim.spare and moment - self._began > SPARE_SECONDS
        self.in_the_way = news == "give_way" or overstayed
        if moment - self._renewed > min(2, self.settings.lease_seconds / 4):
            self.lease.renew()
            self._renewed = moment

    def _check_limits(self) -> None:
        limits = self.limits
        if self._process.memory_info().rss - self._memory_before > limits.memory_bytes:
            error = f"It used more than the memory limit of {limits.memory_bytes / MB:,.0f} MB."
            self._force(queue.failure(error, _main_stack(), "memory_limit"))
        if self.lease.claim.seconds + time.monotonic() - self._began > limits.run_seconds:
            error = f"It ran for longer than the time limit of {limits.run_seconds:,g} s."
            self.ending = queue.failure(error, _main_stack(), "time_limit")

    def _force(self, ending: dict[str, Any] | None) -> NoReturn:
        log.warning("%s: ending its process by force", self.lease.claim)
        if ending:
            with suppress(Lost, *Unavailable):
                self.lease.end(ending)
        os._exit(1)


def _main_stack() -> str:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return "".join(traceback.format_stack(frame))
