"""All that a worker writes about a job it holds. Each write first checks that it still does."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from sqlalchemy import bindparam, case, delete, select, update
from sqlalchemy.orm import Session

from hebblab.store import analyses, blobs, fairness, metrics, queue, quotas, waypoints
from hebblab.store.database import Database, now
from hebblab.store.filters import searchable
from hebblab.store.queue import Claim, Seat
from hebblab.store.tables import Chunk, Job, Piece, Run, Spec, User
from hebblab.store.waypoints import Waypoint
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
_STORED = select(Run.stored_bytes, Run.spec_bytes, Run.blob, Run.waypoints).where(
    Run.id == bindparam("run_id")
)
_UPDATE = update(Run).where(Run.id == bindparam("run_id"))


class Lost(Exception):
    """The work was deleted, or its lease ran out and it may now be another process's."""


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
        run = {"run_id": claim.work_id}
        self.db.require_room(len(checkpoint) + sum(values.nbytes for values in epochs.values()))
        with blobs.storing(self._transaction, checkpoint, **run) as (session, blob):
            execute = session.connection().execute
            before, spec_bytes, earlier, stored = execute(_STORED, run).one()
            kept = [Waypoint(*one) for one in stored or ()]
            if "status" not in fields:
                new = Waypoint(
                    fields["epoch"], fields.get("train_seconds", 0), blob, len(checkpoint)
                )
                if waypoints.due(kept, new) and self._has_room(session):
                    kept = waypoints.thinned([*kept, new])
                    fields = fields | {"waypoints": kept}
            if earlier or claim.attempt > 1:
                needed = Piece.blob.in_([blob, *(one.blob for one in kept)])
                execute(delete(Piece).where(Piece.run_id == claim.work_id, ~needed))
            if spec is not None:
                execute(update(Spec).where(Spec.run_id == claim.work_id).values(body=spec))
                fields = fields | searchable(spec)
            if epochs:
                metrics.append(session, claim.work_id, fields["epoch"], epochs)
            size = spec_bytes + len(checkpoint) + 8 * fields["epoch"] * len(epochs)
            size += sum(one.size for one in kept if one.blob != blob)
            fields = fields | {"blob": blob, "stored_bytes": max(size, before)}
            if "status" in fields:
                queue.end(session, claim.job_id, fields)
            else:
                execute(_UPDATE, run | fields)
                execute(update(Job).where(Job.id == claim.job_id).values(crashes=0))
            quotas.count_bytes(session, claim.owner_id, fields["stored_bytes"] - before)

    def _has_room(self, session: Session) -> bool:
        """Waypoints only save time, so they never use the second half of anyone's storage."""
        stored = session.scalar(select(User.stored_bytes).where(User.id == self.claim.owner_id))
        return (stored or 0) < self.seat.limits.changed(self.claim.limits).storage_bytes / 2

    def save_analysis(self, content: bytes, fields: dict[str, Any]) -> None:
        """Store a journal or, with a `status` among the fields, the result."""
        claim = self.claim
        self.db.require_room(len(content))
        with blobs.storing(self._transaction, content, analysis_id=claim.work_id) as (
            session,
            blob,
        ):
            fields = fields | {"blob": blob, "size": len(content)}
            if "status" in fields:
                queue.end(session, claim.job_id, fields)
            else:
                session.execute(update(Job).where(Job.id == claim.job_id).values(crashes=0))
                queue.store_analysis(session, claim.work_id, fields)

    def start_over(self) -> None:
        """Forget the run's saved epochs."""
        run_id = self.claim.work_id
        with self._transaction() as session:
            blank = {"run_id": run_id, "epoch": 0, "blob": None, "summary": {}, "waypoints": []}
            session.connection().execute(_UPDATE, blank)
            session.execute(delete(Chunk).where(Chunk.run_id == run_id))

    def end(self, fields: dict[str, Any]) -> None:
        """End the work. A run stays as it was last saved."""
        with self._transaction() as session:
            queue.end(session, self.claim.job_id, fields)

    def release(self, notice: str | None = None, awaited: Collection[str] = ()) -> None:
        """Put the job back in the queue, to stay there until these runs or studies have ended.

        A notice tells a run's owner why, until its next checkpoint.
        """
        with self._transaction() as session:
            if awaited:
                analyses.make_wait(session, self.claim.job_id, awaited)
            queue.release(session, session.get_one(Job, self.claim.job_id))
            if notice and self.claim.kind == queue.TRAIN:
                ours = Run.id == self.claim.work_id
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
