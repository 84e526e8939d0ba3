"""How a job moves. Each arrow is a conditional update, and a job's row is always locked first.

waiting --claim--> held --end--> gone (it has succeeded, diverged, failed or been cancelled)
   ^                 |
   +---- release ----+   it gave way, its process died, or its lease ran out
"""

import logging
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, String, bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from hebblab.settings import Limits
from hebblab.store import fairness, quotas
from hebblab.store.database import Database, now
from hebblab.store.tables import Analysis, Job, Piece, Run, Score, Spec, User

log = logging.getLogger(__name__)

MOST_CRASHES = 3
"""This many in a row, with no checkpoint between them, fail a run."""
TRAIN = "train"
CANCELLED = {"status": "cancelled", "stop_reason": "cancelled"}


@dataclass(frozen=True)
class Seat:
    """What a process claims as: its worker's name, `--workers`, and the rules that it has."""

    worker: str
    slots: int
    rules: Collection[str]
    lease_seconds: float
    limits: Limits


@dataclass(frozen=True)
class Claim:
    job_id: int
    attempt: int
    kind: str
    """`train`, or the kind of an analysis."""
    work_id: str
    """The id of the run or the analysis."""
    owner_id: str
    priority: int
    seconds: float
    spare: bool
    spec: dict[str, Any]
    """For an analysis, its request."""
    saved: bool
    """It has a checkpoint or a journal."""
    limits: dict[str, Any]
    others_wait: bool

    def __str__(self) -> str:
        return _named(self.kind, self.work_id)


def _named(kind: str, work_id: str | None) -> str:
    return f"{'run' if kind == TRAIN else kind} {work_id}"


WORK_ID = func.coalesce(Job.run_id, Job.analysis_id, type_=String).label("work_id")
_TAKE = (
    update(Job)
    .where(Job.id == bindparam("job_id"), Job.worker.is_(None))
    .values(attempt=Job.attempt + 1, lease_ends=now() + bindparam("lease_seconds"))
    .returning(
        Job.id, Job.attempt, Job.kind, WORK_ID, Job.owner_id, Job.priority, Job.seconds, Job.spare
    )
)
_START = {
    table: update(table)
    .where(table.id == bindparam("work_id"))
    .values(status="running", started=func.coalesce(table.started, now()))
    for table in (Run, Analysis)
}
_ORDERS = {
    Run: select(Spec.body, Run.blob.is_not(None), User.limits)
    .join_from(Run, Spec)
    .join_from(Run, User)
    .where(Run.id == bindparam("work_id")),
    Analysis: select(Analysis.request, Analysis.blob.is_not(None), User.limits)
    .join_from(Analysis, User)
    .where(Analysis.id == bindparam("work_id")),
}
_END = (
    update(Run)
    .where(Run.id == bindparam("run_id"))
    .values(ended=now())
    .returning(Run.number, Run.summary)
)
_REMOVE = delete(Job).where(Job.id == bindparam("job_id")).returning(Job.run_id, Job.analysis_id)
_ANY_WAITING = select(Job.owner_id).where(Job.worker.is_(None)).order_by(Job.owner_id).limit(1)


def table_of(kind: str) -> type[Run | Analysis]:
    return Run if kind == TRAIN else Analysis


def claim(db: Database, seat: Seat) -> Claim | None:
    """Take the waiting job with the best claim.

    When the worker's slots are all in use, this process is its spare one, and serves only people
    who have nothing running.
    """
    with db.write() as session:
        db.trust_indexes(session)
        # Claims take turns. Each would otherwise miss the others, and all might serve one person.
        db.exclusive(session, "claims")
        waiting, held = fairness.line(session, seat.rules, seat.limits)
        spare = sum(job.worker == seat.worker and not job.spare for job in held) >= seat.slots
        execute = session.connection().execute
        for first in waiting:
            if spare and (first.running or not first.rested):
                continue
            terms = {"worker": seat.worker, "spare": spare, "lease_seconds": seat.lease_seconds}
            if job := execute(_TAKE, {"job_id": first.job_id, **terms}).first():
                table, work = table_of(job.kind), {"work_id": job.work_id}
                execute(_START[table], work)
                fields: list[Any] = [*job, *execute(_ORDERS[table], work).one()]
                fields.append(execute(_ANY_WAITING).first() is not None)
                return Claim(*fields)
    return None


def any_waiting(db: Database) -> bool:
    with db.read() as session:
        return session.connection().scalar(_ANY_WAITING) is not None


def end(session: Session, job_id: int, fields: dict[str, Any]) -> None:
    """Record how a run or an analysis ended. The caller holds the lock on its job."""
    execute = session.connection().execute
    run_id, analysis_id = execute(_REMOVE, {"job_id": job_id}).one()
    if analysis_id:
        times = {"ended": now(), "expires": Analysis.expires + now() - Analysis.created}
        return store_analysis(session, analysis_id, times | fields)
    number, summary = execute(_END, {"run_id": run_id, **fields}).one()
    scores = [
        {"run_number": number, "name": name, "value": float(value)}
        for name, value in summary.items()
        if not math.isnan(float(value))
    ]
    if scores:
        execute(insert(Score), scores)


def store_analysis(session: Session, analysis_id: str, fields: dict[str, Any]) -> None:
    """Only the `blob` in these fields is kept, which is `size` bytes. Without one, none is."""
    ours, changes = Analysis.id == analysis_id, dict[str, Any](blob=None) | fields
    stored = select(Analysis.owner_id, Analysis.request_bytes, Analysis.stored_bytes).where(ours)
    owner_id, request_bytes, before = session.execute(stored).one()
    size = request_bytes + changes.pop("size", 0)
    session.execute(update(Analysis).where(ours).values(stored_bytes=size, **changes))
    others = Piece.analysis_id == analysis_id, Piece.blob != (changes["blob"] or "")
    session.execute(delete(Piece).where(*others))
    quotas.count_bytes(session, owner_id, size - before)


def failure(error: str, traceback: str | None = None, reason: str = "error") -> dict[str, Any]:
    """The fields of a run that has failed."""
    return {"status": "failed", "stop_reason": reason, "error": error, "traceback": traceback}


def release(session: Session, job: Job, crash: dict[str, Any] | None = None) -> None:
    """Put a locked job back in the queue. `crash` is the `failure` to record if it is the last."""
    crashes = job.crashes + bool(crash)
    if job.cancelled:
        end(session, job.id, CANCELLED)
    elif crash and crashes >= MOST_CRASHES:
        end(session, job.id, _last(crash))
    else:
        freed = {"worker": None, "crashes": crashes, "lease_ends": now()}
        session.execute(update(Job).where(Job.id == job.id).values(freed))
        table, work_id = table_of(job.kind), job.run_id or job.analysis_id
        session.execute(update(table).where(table.id == work_id).values(status="queued"))


def _last(crash: dict[str, Any]) -> dict[str, Any]:
    return crash | {"error": f"{crash['error']} That happened {MOST_CRASHES} times in a row."}


def cancel(db: Database, grace_seconds: float, *which: ColumnElement[bool]) -> int:
    """End waiting jobs now, and tell the workers of running ones to. Returns how many."""
    some = select(Job).where(*which, ~Job.cancelled).order_by(Job.id).limit(200).with_for_update()
    # The lease is not renewed after this, so the sweeper ends a run whose worker cannot.
    last_lease = {"cancelled": True, "lease_ends": now() + grace_seconds + 2}
    count = 0
    while True:
        with db.write() as session:
            jobs = session.scalars(some).all()
            for job in jobs:
                if job.worker is None:
                    end(session, job.id, CANCELLED)
                else:
                    session.execute(update(Job).where(Job.id == job.id).values(last_lease))
        if not jobs:
            return count
        count += len(jobs)


def crashed(db: Database, job_id: int, attempt: int, work_id: str, crash: dict[str, Any]) -> None:
    """Free the job of a process that is known to be dead, without waiting for its lease."""
    _free(db, crash, Job.id == job_id, Job.attempt == attempt)
    # A hung process is ended just as its lease runs out, so a sweep may have failed the run first.
    for table in (Run, Analysis) if crash["traceback"] else ():
        unexplained = table.id == work_id, table.stop_reason == "crashed", table.traceback.is_(None)
        with db.write() as session:
            session.execute(update(table).where(*unexplained).values(_last(crash)))


def sweep(db: Database) -> None:
    """Free the jobs whose leases have run out. Any number of processes may do so at once."""
    crash = failure("Its worker stopped answering.", reason="crashed")
    _free(db, crash, Job.lease_ends < now())


def _free(db: Database, crash: dict[str, Any], *conditions: ColumnElement[bool]) -> None:
    lost = select(Job).where(Job.worker.is_not(None), *conditions)
    with db.write() as session:
        for job in session.scalars(lost.with_for_update(skip_locked=True)).all():
            name = _named(job.kind, job.run_id or job.analysis_id)
            log.warning("%s: lost on attempt %d. %s", name, job.attempt, crash["error"])
            release(session, job, crash)
