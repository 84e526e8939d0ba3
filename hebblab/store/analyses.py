"""Stored analyses: queued work other than training, such as probes and far replays."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select
from sqlalchemy.orm import Session

from hebblab import strict_json
from hebblab.errors import Conflict, NotFound, Refusal, TooMany
from hebblab.settings import Limits
from hebblab.store import access, blobs, fairness, queue, quotas
from hebblab.store.database import Database, now
from hebblab.store.needs import hold
from hebblab.store.paging import Page, Paging, page
from hebblab.store.repeats import refuse_repeat
from hebblab.store.tables import UNFINISHED, Analysis, Awaited, Job, Run, Study, User, new_id
from hebblab.validation import Name

MOST_UNFINISHED = 200
"""For each person. Every claim steps over those that await runs."""


class Asked(NamedTuple):
    """An analysis to queue. One that is of a run or a study is deleted with that."""

    kind: str
    name: str
    request: dict[str, Any]
    run_id: str | None = None
    study_id: str | None = None
    rule: str = ""
    """The rule that its worker must have."""
    awaited: Collection[str] = ()
    """The runs and studies that must end before it starts."""
    lifetime: float | None = None
    """For how many seconds it is kept after it has ended. By default, for ever."""


class Result(NamedTuple):
    content: bytes
    media_type: str = "application/json"


class Choice(Paging):
    run: Name | None = None
    study: Name | None = None
    kind: Name | None = None


class Failed(Refusal):
    """What ended an analysis, with the status that a request would have had for it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


def create(db: Database, owner: User, limits: Limits, asked: Asked, fields: dict[str, Any]) -> str:
    """Among its owner's jobs, an analysis of one run goes as a single run does."""
    size, analysis_id = len(strict_json.dumps(asked.request)), new_id()
    row = {name: getattr(asked, name) for name in ("kind", "name", "request", "run_id", "study_id")}
    row |= {"id": analysis_id, "owner_id": owner.id, "request_bytes": size, "stored_bytes": size}
    row |= {} if asked.lifetime is None else {"expires": now() + asked.lifetime}
    job = {"kind": asked.kind, "analysis_id": analysis_id, "owner_id": owner.id, "rule": asked.rule}
    theirs = Analysis.owner_id == owner.id, Analysis.status.in_(UNFINISHED)
    db.require_room(size)
    with db.write() as session:
        refuse_repeat(db, session, Analysis, owner, fields)
        hold(session, Run, [asked.run_id] if asked.run_id else [])
        hold(session, Study, [asked.study_id] if asked.study_id else [])
        quotas.take_bytes(session, owner.id, size, limits, "body")
        quotas.check_queue(session, owner.id, limits, 1)
        if session.execute(select(func.count()).where(*theirs)).scalar_one() >= MOST_UNFINISHED:
            raise TooMany(
                f"You have {MOST_UNFINISHED} probes and other analyses that have not ended, which "
                "is the limit. Wait, or cancel some."
            )
        session.execute(insert(Analysis).values(row | fields))
        queued = insert(Job).values(priority=int(not asked.run_id), **job).returning(Job.id)
        make_wait(session, session.execute(queued).scalar_one(), asked.awaited)
    return analysis_id


def make_wait(session: Session, job_id: int, awaited: Collection[str]) -> None:
    """Keep a job from being taken until these runs and studies have ended."""
    session.execute(delete(Awaited).where(Awaited.job_id == job_id))
    if awaited:
        session.execute(insert(Awaited), [{"job_id": job_id, "awaited_id": a} for a in {*awaited}])


def get(db: Database, user: User, analysis_id: str) -> Analysis:
    with db.read() as session:
        wanted = select(Analysis).where(Analysis.id == analysis_id, access.visible_analyses(user))
        if analysis := session.scalar(wanted):
            return analysis
    raise NotFound(f"You have no analysis {analysis_id[:40]!r}. GET /analyses lists yours.")


def listed(db: Database, user: User, choice: Choice) -> Page[Analysis]:
    given = {"run_id": choice.run, "study_id": choice.study, "kind": choice.kind}
    theirs = select(Analysis).where(access.visible_analyses(user))
    theirs = theirs.filter_by(**{name: value for name, value in given.items() if value})
    with db.read() as session:
        return page(session, theirs, Analysis.number, choice, descending=True)


def unfinished(db: Database, analysis_id: str) -> bool:
    with db.read() as session:
        status = session.scalar(select(Analysis.status).where(Analysis.id == analysis_id))
    return status in UNFINISHED


def called_off(db: Database, analysis_id: str) -> bool:
    """Whether it has been cancelled or deleted, which its worker may not have heard yet."""
    with db.read() as session:
        return not session.scalar(
            select(Job.id).filter_by(analysis_id=analysis_id, cancelled=False)
        )


def needs(db: Database, analysis: Analysis) -> tuple[str, bool] | None:
    """For one that has not ended: the rule that its worker must have, and if it awaits runs."""
    own = select(Job.rule, fairness.awaiting(Job.id)).where(Job.analysis_id == analysis.id)
    with db.read() as session:
        return next(((rule, awaiting) for rule, awaiting in session.execute(own)), None)


def stored(db: Database, analysis_id: str) -> bytes:
    """Its journal or its result. The caller has checked access."""
    blob = select(Analysis.blob).where(Analysis.id == analysis_id).scalar_subquery()
    with db.read() as session:
        if content := blobs.load(session, blob):
            return content
    raise NotFound(f"The analysis {analysis_id} has been deleted.")


def require_result(analysis: Analysis) -> None:
    if analysis.status == "failed":
        raise Failed(analysis.error or "", analysis.error_status or 424)
    if analysis.status != "succeeded":
        remedy = " Ask again with `wait`." * (analysis.status in UNFINISHED)
        raise Conflict(f"The {analysis.kind} is {analysis.status}, so it has no result.{remedy}")


def result(db: Database, analysis: Analysis) -> Result:
    """If it failed, this raises its error."""
    require_result(analysis)
    return Result(stored(db, analysis.id), analysis.media_type or "")


def cancel(db: Database, user: User, analysis_id: str, grace_seconds: float) -> None:
    queue.cancel(db, grace_seconds, Job.analysis_id == get(db, user, analysis_id).id)


def remove(db: Database, user: User, analysis_id: str) -> None:
    get(db, user, analysis_id)
    with db.write() as session:
        _delete(session, Analysis.id == analysis_id)


def remove_expired(db: Database) -> None:
    expired = select(Analysis.id).where(Analysis.expires < now(), Analysis.ended.is_not(None))
    with db.read() as session:
        some = session.scalars(expired.limit(10)).all()
    if some:
        with db.write() as session:
            _delete(session, Analysis.id.in_(some))


def delete_those_of(session: Session, kind: type[Run | Study], ids: Sequence[str]) -> None:
    """Everyone's analyses of these, which are about to be deleted. The lock keeps new ones out."""
    session.execute(select(kind.id).where(kind.id.in_(ids)).order_by(kind.id).with_for_update())
    _delete(session, (Analysis.run_id if kind is Run else Analysis.study_id).in_(ids))


def _delete(session: Session, which: ColumnElement[bool]) -> None:
    """A worker that holds one finds its lease gone."""
    session.execute(delete(Job).where(Job.analysis_id.in_(select(Analysis.id).where(which))))
    gone = delete(Analysis).where(which).returning(Analysis.owner_id, Analysis.stored_bytes)
    freed = Counter[str]()
    for owner_id, size in session.execute(gone).all():
        freed[owner_id] += size
    for owner_id, size in sorted(freed.items()):
        quotas.count_bytes(session, owner_id, -size)
