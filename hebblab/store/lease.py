"""All that a worker writes about a job it holds. Each write first checks that it still does."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from sqlalchemy import bindparam, case, delete, select, update
from sqlalchemy.orm import Session

from hebblab.store import blobs, fairness, metrics, queue, quotas
from hebblab.store.database import Database, now
from hebblab.store.filters import searchable
from hebblab.store.queue import Claim, Seat
from hebblab.store.tables import Chunk, Job, Piece, Run, Spec, User
from hebblab.training.loop import Metrics

_OURS = Job.id == bindparam("job_id"), Job.attempt == bindparam("ours"), Job.worker.is_not(None)
_NEWS = (
    select(Job.cancelled, User.stored_bytes, User.limits, fairness.recent_use)
    .join_from(Job, User, User.id == Job.owner_id)
    .where(*_OURS)
)
_RENEW = (
    update(Job)
    .where(*_OURS)
    .values(
        lease_ends=case((Job.cancelled, Job.lease_ends), else_=now() + bindparam("lease_seconds")),
        seconds=Job.seconds + bindparam("spent"),
    )
)
_STORED = select(Run.stored_bytes, Run.spec_bytes, Run.blob).where(Run.id == bindparam("run_id"))
_UPDATE = update(Run).where(Run.id == bindparam("run_id"))


class Lost(Exception):
    """The run was deleted, or its lease ran out and it may now be another process's."""


class Lease:
    def __init__(self, db: Database, seat: Seat, claim: Claim) -> None:
        self.db, self.seat, self.claim = db, seat, claim
        self._key = {"job_id": claim.job_id, "ours": claim.attempt}
        self._charged_to = time.monotonic()
        self._writing = threading.Lock()

    def news(self) -> Literal["lost", "cancelled", "give_way"] | None:
        """Any reason to stop training."""
        seat, claim = self.seat, self.claim
        with self.db.read() as session:
            row = session.connection().execute(_NEWS, self._key).first()
            if row is None:
                return "lost"
            cancelled, stored_bytes, limits, use = row
            if cancelled:
                return "cancelled"
            waiting, held = fairness.line(session, seat.rules, seat.limits)
        full = stored_bytes > seat.limits.changed(limits).storage_bytes
        in_the_way = fairness.in_the_way(waiting, held, claim.owner_id, use, claim.priority)
        return "give_way" if full or in_the_way else None

    def renew(self) -> None:
        with self._transaction():
            pass

    def save(
        self,
        checkpoint: bytes,
        fields: dict[str, Any],
        epochs: Metrics,
        spec: dict[str, Any] | None = None,
    ) -> None:
        """Store a checkpoint, the run's fields and the new epochs' metrics, all or nothing.

        Fields with a `status` end the run.
        """
        claim = self.claim
        run = {"run_id": claim.run_id}
        self.db.require_room(len(checkpoint) + sum(values.nbytes for values in epochs.values()))
        with blobs.storing(self._transaction, checkpoint, **run) as (session, blob):
            execute = session.connection().execute
            before, spec_bytes, earlier = execute(_STORED, run).one()
            if earlier or claim.attempt > 1:
                execute(delete(Piece).where(Piece.run_id == claim.run_id, Piece.blob != blob))
            if spec is not None:
                execute(update(Spec).where(Spec.run_id == claim.run_id).values(body=spec))
                fields = fields | searchable(spec)
            if epochs:
                metrics.append(session, claim.run_id, fields["epoch"], epochs)
            size = spec_bytes + len(checkpoint) + 8 * fields["epoch"] * len(epochs)
            fields = fields | {"blob": blob, "stored_bytes": max(size, before)}
            if "status" in fields:
                queue.end(session, claim.job_id, claim.run_id, fields)
            else:
                execute(_UPDATE, run | fields)
                execute(update(Job).where(Job.id == claim.job_id).values(crashes=0))
            quotas.count_bytes(session, claim.owner_id, fields["stored_bytes"] - before)

    def start_over(self) -> None:
        """Forget the run's saved epochs."""
        run_id = self.claim.run_id
        with self._transaction() as session:
            blank = {"run_id": run_id, "epoch": 0, "blob": None, "summary": {}}
            session.connection().execute(_UPDATE, blank)
            session.execute(delete(Chunk).where(Chunk.run_id == run_id))

    def end(self, fields: dict[str, Any]) -> None:
        """End the run where it was last saved."""
        with self._transaction() as session:
            queue.end(session, self.claim.job_id, self.claim.run_id, fields)

    def release(self, notice: str | None = None) -> None:
        """Put the run back in the queue. A notice says why, until its next checkpoint."""
        with self._transaction() as session:
            queue.release(session, session.get_one(Job, self.claim.job_id))
            if notice:
                ours = Run.id == self.claim.run_id
                notices = session.execute(select(Run.notices).where(ours)).scalar_one()
                notices = list(dict.fromkeys([*notices, notice]))
                session.execute(update(Run).where(ours).values(notices=notices))

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        """Lock the job, renew its lease, and charge its owner for the time since the last write."""
        with self._writing, self.db.write() as session:
            moment = time.monotonic()
            spent = moment - self._charged_to
            terms = {"lease_seconds": self.seat.lease_seconds, "spent": spent}
            if not session.connection().execute(_RENEW, self._key | terms).rowcount:
                raise Lost
            yield session
            fairness.charge(session, self.claim.owner_id, spent)
            self._charged_to = moment
