"""Whose turn it is. Workers are shared by person: fewest running first, then least recent use."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, or_, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from hebblab.settings import Limits
from hebblab.store.database import now
from hebblab.store.tables import UNFINISHED, Awaited, Job, Run, User

FADING_SECONDS = 600
"""Use counts half after this long."""
MARGIN_SECONDS = 5
"""How much less someone must have used to displace a run, so that equals do not keep swapping."""
REST_SECONDS = 1
"""How long a spare process leaves a run that was handed back, so that another can give way."""

recent_use = User.used_seconds / (1 + (now() - User.used_at) / FADING_SECONDS)


class Waiting(NamedTuple):
    """The first of one person's waiting jobs. The lowest has the best claim."""

    running: int
    use: float
    job_id: int
    owner_id: str
    priority: int
    rested: bool


class Held(NamedTuple):
    job_id: int
    owner_id: str
    worker: str | None
    spare: bool


def awaiting(job_id: InstrumentedAttribute[int]) -> ColumnElement[bool]:
    """The condition that a job awaits a run or a study that has not ended."""
    own = select(Awaited.job_id).where(Awaited.job_id == job_id, Run.status.in_(UNFINISHED))
    return or_(*(own.where(key == Awaited.awaited_id).exists() for key in (Run.id, Run.study_id)))


def _first_jobs_query() -> Select[int, dict[str, Any], float, int, str, int, bool]:
    # Hop through the index from one owner to the next, so that the queue's length costs nothing.
    job = aliased(Job)
    owner = select(job.owner_id).where(job.worker.is_(None)).order_by(job.owner_id).limit(1)
    owners = select(owner.scalar_subquery().label("id")).cte("owners", recursive=True)
    following = owner.where(job.owner_id > owners.c.id).scalar_subquery()
    owners = owners.union_all(select(following).where(owners.c.id.is_not(None)))
    first = (
        select(job.id)
        .where(job.worker.is_(None), job.owner_id == owners.c.id)
        .where(job.rule.in_(bindparam("rules", expanding=True)))
        .where(or_(job.analysis_id.is_(None), ~awaiting(job.id)))
        .order_by(job.priority, job.id)
        .limit(1)
        .correlate(owners)
    )
    firsts = select(first.scalar_subquery()).select_from(owners)
    rested = Job.lease_ends < now() - REST_SECONDS
    return (
        select(
            User.stored_bytes, User.limits, recent_use, Job.id, Job.owner_id, Job.priority, rested
        )
        .join_from(Job, User, User.id == Job.owner_id)
        .where(Job.id.in_(firsts))
    )


_FIRST_JOBS = _first_jobs_query()
_HELD = select(Job.id, Job.owner_id, Job.worker, Job.spare).where(Job.worker.is_not(None))
_CHARGE = (
    update(User)
    .where(User.id == bindparam("user_id"))
    .values(used_seconds=recent_use + bindparam("seconds"), used_at=now())
)


def line(
    session: Session, rules: Collection[str], limits: Limits
) -> tuple[list[Waiting], list[Held]]:
    """Each person's first waiting job for one of these rules, best claim first; and those held.

    Someone who has stored more than their limit is left out until they have made room.
    """
    execute = session.connection().execute
    firsts = execute(_FIRST_JOBS, {"rules": ["", *rules]}).all()
    held = [Held(*row) for row in execute(_HELD)] if firsts else []
    running = Counter(job.owner_id for job in held)
    waiting = [
        Waiting(running[row.owner_id], *row[2:])
        for row in firsts
        if row.stored_bytes <= limits.changed(row.limits).storage_bytes
    ]
    return sorted(waiting), held


def charge(session: Session, user_id: str, seconds: float) -> None:
    session.connection().execute(_CHARGE, {"user_id": user_id, "seconds": seconds})


def in_the_way(
    waiting: list[Waiting], held: list[Held], owner_id: str, use: float, priority: int
) -> bool:
    """Whether a running job of this owner and priority keeps out one with a better claim."""
    others = sum(job.owner_id == owner_id for job in held) - 1
    return any(
        first.priority < priority
        if first.owner_id == owner_id
        else (first.running, first.use + MARGIN_SECONDS) < (others, use)
        for first in waiting
    )


def place(session: Session, run_id: str, rules: Collection[str], limits: Limits) -> int | None:
    """A waiting run's place in the queue, from 1, supposing that people take turns."""
    job = session.scalar(select(Job).where(Job.run_id == run_id, Job.worker.is_(None)))
    if job is None:
        return None
    waiting = select(Job.id).where(Job.worker.is_(None))
    own = waiting.where(Job.owner_id == job.owner_id)
    ahead = own.where(Job.priority < job.priority).union_all(
        own.where(Job.priority == job.priority, Job.id < job.id)
    )
    turns = session.execute(select(func.count()).select_from(ahead.subquery())).scalar_one()
    owners = [first.owner_id for first in line(session, {*rules, job.rule}, limits)[0]]
    before = owners.index(job.owner_id) if job.owner_id in owners else 0
    total = 1 + turns + before
    if turns:
        # Those with a better claim have had one turn counted; everyone gets as many as the owner.
        theirs = waiting.where(Job.owner_id == User.id).correlate(User).limit(turns + 1).subquery()
        count = select(func.count()).select_from(theirs).scalar_subquery()
        for owner_id, jobs in session.execute(select(User.id, count).where(User.id.in_(owners))):
            if owner_id != job.owner_id:
                total += min(turns, jobs - (owner_id in owners[:before]))
    return total
