"""What the workers have said of themselves, and what they are doing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, get_args

from sqlalchemy import Row, delete, func, select

from hebblab.store import fairness
from hebblab.store.database import Database, now
from hebblab.store.queue import WORK_ID
from hebblab.store.tables import Job, Process, Run, Status, User

ANNOUNCE_SECONDS = 5
_LIVE = Process.seen > now() - 4 * ANNOUNCE_SECONDS


@dataclass(frozen=True)
class Worker:
    name: str
    host: str
    slots: int
    rules: dict[str, Any]
    problems: list[str]
    memory_bytes: int
    """Of its largest process."""
    seen: float


def announce(db: Database, process: Process) -> None:
    with db.write() as session:
        session.execute(delete(Process).filter_by(worker=process.worker, pid=process.pid))
        process.seen = session.execute(select(now())).scalar_one()
        session.add(process)


def forget(db: Database, worker: str | None = None) -> None:
    """Drop one worker that has shut down, or else every process that has gone silent."""
    with db.write() as session:
        session.execute(delete(Process).where(Process.worker == worker if worker else ~_LIVE))


def live(db: Database) -> list[Worker]:
    with db.read() as session:
        rows = session.scalars(select(Process).where(_LIVE).order_by(Process.worker, Process.seen))
        found = [list(processes) for _, processes in groupby(rows, key=lambda row: row.worker)]
    return [
        Worker(
            last.worker,
            last.host,
            last.slots,
            last.rules,
            last.problems,
            max(process.memory_bytes for process in (*rest, last)),
            last.seen,
        )
        for *rest, last in found
    ]


def running(db: Database) -> Sequence[Row[*tuple[Any, ...]]]:
    """The jobs that workers hold."""
    held = (
        select(WORK_ID.label("run_id"), Job.kind, User.name.label("owner"), Job.rule, Job.worker)
        .add_columns(Job.spare, Job.attempt, Job.seconds, Run.epoch)
        .add_columns((Job.lease_ends - now()).label("lease"))
        .join_from(Job, User, User.id == Job.owner_id)
        .outerjoin_from(Job, Run, Run.id == Job.run_id)
        .where(Job.worker.is_not(None))
        .order_by(Job.worker)
    )
    with db.read() as session:
        return session.execute(held).all()


def waiting(db: Database) -> Sequence[Row[*tuple[Any, ...]]]:
    """How many jobs each person has waiting, least recent use first."""
    counts = (
        select(Job.owner_id, func.count().label("runs"))
        .where(Job.worker.is_(None))
        .group_by(Job.owner_id)
        .subquery()
    )
    use = fairness.recent_use.label("recent_seconds")
    people = select(User.name.label("owner"), counts.c.runs, use)
    with db.read() as session:
        return session.execute(people.where(User.id == counts.c.owner_id).order_by(use)).all()


def waiting_rules(db: Database) -> Sequence[str]:
    with db.read() as session:
        return session.scalars(select(Job.rule).where(Job.worker.is_(None)).distinct()).all()


def totals(db: Database) -> tuple[dict[str, int], int]:
    """The number of runs with each status, and the bytes that people have stored."""
    with db.read() as session:
        counts = dict(session.execute(select(Run.status, func.count()).group_by(Run.status)).all())
        stored = session.scalar(select(func.sum(User.stored_bytes)))
    return dict.fromkeys(get_args(Status), 0) | counts, int(stored or 0)
