"""Doing a claimed analysis, and storing its journal as it goes."""

import logging
import time

from hebblab.analyses.kinds import KINDS
from hebblab.analyses.orders import Later, Order
from hebblab.errors import Refusal
from hebblab.journal import Journal
from hebblab.registry import Registry
from hebblab.store import analyses, people, queue
from hebblab.store.lease import Lease, Lost
from hebblab.store.reading import Reader

from .heartbeat import Heartbeat
from .recording import next_save, worth_staying_until

log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """It passes through the work's own handlers."""


def analyse(lease: Lease, registry: Registry, heartbeat: Heartbeat) -> None:
    """Work until the analysis ends, or until it must be handed back."""
    db, claim, keeper = lease.db, lease.claim, _Keeper(lease, heartbeat)
    journal = Journal(keeper.pause)
    if claim.saved:
        journal.resume(analyses.stored(db, claim.work_id))
    reader = Reader(db, registry, people.with_id(db, claim.owner_id))
    try:
        content, media_type = KINDS[claim.kind](
            Order(reader, heartbeat.limits, claim.spec, journal, id=claim.work_id)
        )
    except Refusal as refusal:
        failure = queue.failure(str(refusal)) | {"error_status": refusal.status}
        lease.end(queue.CANCELLED if lease.news() == "cancelled" else failure)
    except Later as later:
        keeper.save(journal)
        lease.release(awaited=later.awaited)
    except _Stopped:
        if heartbeat.ending:
            return lease.end(heartbeat.ending)
        keeper.save(journal)
        log.info("%s: handed back at %.0f%%", claim, 100 * journal.progress)
        lease.release()
    else:
        lease.save_analysis(
            content, {"status": "succeeded", "progress": 1, "media_type": media_type}
        )
        log.info("%s: succeeded", claim)


class _Keeper:
    """Between steps, it stores the journal when that is due, and stops the work when it must."""

    def __init__(self, lease: Lease, heartbeat: Heartbeat) -> None:
        self.lease, self.heartbeat = lease, heartbeat
        self._began = time.monotonic()
        self._due_at, self._stay_until, self._saved = next_save(self._began), 0.0, 0

    def pause(self, journal: Journal) -> None:
        heartbeat, moment = self.heartbeat, time.monotonic()
        if heartbeat.lost:
            raise Lost
        self._stay_until = self._stay_until or worth_staying_until(self._began)
        # Work that left with nothing done might never end.
        giving_way = heartbeat.in_the_way and journal.changes and moment > self._stay_until
        if heartbeat.ending or heartbeat.leaving or giving_way:
            raise _Stopped
        if moment >= self._due_at:
            self.save(journal)

    def save(self, journal: Journal) -> None:
        if journal.changes > self._saved:
            began = time.monotonic()
            self.lease.save_analysis(journal.to_bytes(), {"progress": journal.progress})
            self._saved, self._due_at = journal.changes, next_save(began)
