"""One of a worker's processes: it takes runs from the queue, one at a time."""

import logging
import os
import signal
import socket
import threading
import time
import traceback
from contextlib import suppress

import psutil

from hebblab.broker.tickets import Tickets
from hebblab.errors import Refusal
from hebblab.registry import installed
from hebblab.settings import Settings
from hebblab.store import queue, tables, workers
from hebblab.store.database import Database, Unavailable, cause
from hebblab.store.lease import Lease, Lost

from . import notes
from .analysing import analyse
from .heartbeat import Heartbeat
from .recording import train

log = logging.getLogger(__name__)

DRAIN_SECONDS = 60
"""How long one ticket goes on taking runs."""


class Process:
    def __init__(self, retire_bytes: int) -> None:
        self.retire_bytes = retire_bytes
        self.settings = settings = Settings()
        self.db = Database(settings.database_url)
        self.tickets = Tickets(settings.broker_url)
        self.registry = installed(settings.plugins_dir)
        self.folder = notes.shared()
        self.note = notes.Note(self.folder)
        self.seat = queue.Seat(
            self.folder.name,
            settings.workers,
            tuple(self.registry.rules),
            settings.lease_seconds,
            settings.limits,
        )

    def start(self) -> None:
        self._report_crashes()
        threading.Thread(target=self._announce, daemon=True).start()

    def _announce(self) -> None:
        while not notes.asked_to_stop(self.folder):
            report = tables.Process(
                worker=self.seat.worker,
                pid=os.getpid(),
                host=socket.gethostname(),
                slots=self.seat.slots,
                rules={name: entry.source_hash for name, entry in self.registry.rules.items()},
                problems=self.registry.complaints,
                memory_bytes=psutil.Process().memory_info().rss,
            )
            with suppress(*Unavailable):
                workers.announce(self.db, report)
            time.sleep(workers.ANNOUNCE_SECONDS)

    def _report_crashes(self) -> None:
        with suppress(*Unavailable):  # then their leases will run out
            for job_id, attempt, run_id, words in notes.of_the_dead(self.folder):
                crash = queue.failure(_cause_of_death(words), words or None, "crashed")
                queue.crashed(self.db, job_id, attempt, run_id, crash)
                self.tickets.ring()

    def take_runs(self) -> None:
        # A service manager may signal every process, and not only the main one.
        usual = signal.signal(signal.SIGTERM, lambda *_: notes.ask_to_stop(self.folder))
        try:
            self._drain()
        except Unavailable as error:
            log.warning("The database cannot be used: %s", cause(error))
        finally:
            signal.signal(signal.SIGTERM, usual)

    def _drain(self) -> None:
        deadline, first, me = time.monotonic() + DRAIN_SECONDS, True, psutil.Process()
        while not notes.asked_to_stop(self.folder):
            claim = queue.claim(self.db, self.seat)
            if claim is None:
                return
            if first and claim.others_wait:
                self.tickets.ring()
            first = False
            with self.note.holding(claim.job_id, claim.attempt, claim.work_id), suppress(Lost):
                self._work(Lease(self.db, self.seat, claim))
            if time.monotonic() > deadline or me.memory_info().rss > self.retire_bytes:
                break
        self.tickets.ring()

    def _work(self, lease: Lease) -> None:
        with Heartbeat(lease, self.settings, self.note, self.folder) as heartbeat:
            try:
                do = train if lease.claim.kind == queue.TRAIN else analyse
                do(lease, self.registry, heartbeat)
            except Lost:
                log.info("%s: no longer ours", lease.claim)
            except Unavailable as error:
                log.warning("%s: could not be stored: %s", lease.claim, cause(error))
                _hand_back(lease, error)
            except Refusal as refusal:
                lease.end(queue.failure(str(refusal)))
            except (Exception, SystemExit) as error:
                log.exception("%s: failed", lease.claim)
                reason = traceback.format_exception_only(error)[-1].strip()
                lease.end(queue.failure(reason[:2000], traceback.format_exc()[-20_000:]))


def _hand_back(lease: Lease, error: Exception) -> None:
    """The last save may or may not have been committed, so resume from whichever is stored."""
    notice = f"The server could not store this run ({cause(error)}). It will try again."
    deadline = time.monotonic() + lease.seat.lease_seconds
    while time.monotonic() < deadline:
        time.sleep(1)
        with suppress(*Unavailable):
            return lease.release(notice)


def _cause_of_death(words: str) -> str:
    if words.startswith("Timeout"):
        return "Its process hung for a whole lease without letting its heartbeat run."
    if words:
        return f"Its process crashed ({words.splitlines()[0]})."
    return "Its process was killed, perhaps because the machine ran out of memory."
