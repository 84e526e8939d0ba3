"""Stored studies. Each is a spec, and the ordinary runs that it stands for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from sqlalchemy import Row, bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from hebblab import strict_json
from hebblab.errors import Conflict, NotFound, TooLarge
from hebblab.settings import MB, Limits
from hebblab.store import access, analyses, enqueuing, needs, queue, quotas, repeats, runs
from hebblab.store.database import Database
from hebblab.store.enqueuing import Needed
from hebblab.store.paging import Page, Paging, page
from hebblab.store.tables import UNFINISHED, Job, Run, Score, Status, Study, User, new_id
from hebblab.studies.planning import Design, at_cell
from hebblab.studies.spec import Cell

MOST_BYTES = 100 * MB
"""Of the specs that one request adds, since others wait while they are written."""
_UNFINISHED = select(Run.id).where(Run.study_id == bindparam("id"), Run.status.in_(UNFINISHED))


class Template(NamedTuple):
    """A condition's row in the specs, and the fields that its runs start with."""

    spec: dict[str, Any]
    fields: dict[str, Any]

    def at(self, cell: Cell, folds: int | None) -> dict[str, Any]:
        return self.spec | {"body": at_cell(self.spec["body"], cell, folds)}


class Checked(NamedTuple):
    design: Design
    templates: Mapping[str, Template]
    needed: Needed


def create(
    db: Database, owner: User, limits: Limits, checked: Checked, fields: dict[str, Any]
) -> str:
    labels = checked.design.spec.model_dump(include={"name", "tags", "notes"})
    study = Study(id=new_id(), owner_id=owner.id, stored_bytes=0, **labels, **fields)
    with db.write() as session:
        repeats.refuse_repeat(db, session, Study, owner, fields)
        _fill(db, session, study, owner, limits, checked)
    return study.id


def extend(db: Database, owner: User, limits: Limits, study: Study, checked: Checked) -> None:
    """Take on a larger design, and queue those of its runs that the study lacks."""
    with db.write() as session:
        locked = _locked(session, study)
        if (locked.conditions, locked.runs_each) != (study.conditions, study.runs_each):
            raise Conflict("The study was extended by another request just now. Try again.")
        _fill(db, session, locked, owner, limits, checked)


def _locked(session: Session, study: Study) -> Study:
    return session.get_one(Study, study.number, with_for_update={"of": Study, "key_share": True})


def _fill(
    db: Database, session: Session, study: Study, owner: User, limits: Limits, checked: Checked
) -> None:
    design, templates, needed = checked
    db.take_time(session.connection())
    needed.hold(session)
    study.spec = design.spec.model_dump(exclude_defaults=True, exclude={"group"})
    study.conditions, study.runs_each = list(templates), len(design.cells) // len(templates)
    size = len(strict_json.dumps(study.spec))
    quotas.take_bytes(session, owner.id, size - study.stored_bytes, limits, "base")
    study.stored_bytes = size
    session.add(study)
    session.flush()
    own = select(Run.condition, Run.seed, Run.fold, Run.number).where(Run.study_id == study.id)
    had = {tuple(row[:3]): row.number for row in session.execute(own)}
    cells = [cell for cell in design.cells if cell not in had]
    if not cells:
        return
    common = {"owner_id": owner.id, "study_id": study.id, "group_id": study.group_id}
    starts = {name: t.fields | common | {"condition": name} for name, t in templates.items()}
    rows: list[dict[str, Any]] = [
        starts[c.condition] | {"id": new_id(), "seed": c.seed, "fold": c.fold} for c in cells
    ]
    specs = [templates[cell.condition].at(cell, design.spec.folds) for cell in cells]
    if (size := sum(row["stored_bytes"] for row in rows)) > MOST_BYTES:
        raise TooLarge(
            "base",
            f"each run keeps its own spec, and these come to {size / MB:,.0f} MB, past "
            f"{MOST_BYTES / MB:,.0f}. Upload inline data as a dataset, or add the runs in parts.",
        )
    db.require_room(size)
    enqueuing.add(session, owner, limits, rows, specs)
    new = Run.study_id == study.id, Run.number > max(had.values(), default=0)
    enqueuing.queue(session, needed, *new, priority=1)


def retry(
    db: Database, owner: User, limits: Limits, study: Study, needed: Needed, statuses: Sequence[str]
) -> None:
    """Queue the runs with these statuses again. Each goes on from its checkpoint."""
    again = Run.study_id == study.id, Run.status.in_(statuses)
    with db.write() as session:
        _locked(session, study)
        needed.hold(session)
        count = session.execute(select(func.count()).where(*again)).scalar_one()
        quotas.check_queue(session, owner.id, limits, count)
        enqueuing.queue(session, needed, *again, priority=1)
        session.execute(delete(Score).where(Score.run_number.in_(select(Run.number).where(*again))))
        blank = dict.fromkeys(("stop_reason", "error", "traceback", "ended"))
        session.execute(update(Run).where(*again).values(status="queued", **blank))


def get(db: Database, user: User, study_id: str) -> Study:
    with db.read() as session:
        wanted = select(Study).where(Study.id == study_id, access.visible(user, Study))
        if study := session.scalar(wanted):
            return study
    raise NotFound(f"You can see no study {study_id[:40]!r}. GET /studies lists those you can.")


def spec(db: Database, study: Study) -> dict[str, Any]:
    with db.read() as session:
        return session.execute(select(Study.spec).where(Study.id == study.id)).scalar_one()


def listed(db: Database, user: User, paging: Paging) -> Page[Study]:
    with db.read() as session:
        theirs = select(Study).where(access.visible(user, Study))
        return page(session, theirs, Study.number, paging, descending=True)


def counts(db: Database, studies: Sequence[Study]) -> dict[str, dict[str, int]]:
    """The number of each study's runs that have each status."""
    found = {study.id: dict.fromkeys(get_args(Status), 0) for study in studies}
    counted = select(Run.study_id, Run.status, func.count()).where(Run.study_id.in_(found))
    with db.read() as session:
        for study_id, status, count in session.execute(counted.group_by(Run.study_id, Run.status)):
            found[str(study_id)][status] = count
    return found


def first_runs(db: Database, study: Study) -> Sequence[Run]:
    """One run of each condition."""
    firsts = select(func.min(Run.number)).where(Run.study_id == study.id).group_by(Run.condition)
    with db.read() as session:
        return session.scalars(select(Run).where(Run.number.in_(firsts)).order_by(Run.number)).all()


def cells(db: Database, study: Study) -> Sequence[Row[*tuple[Any, ...]]]:
    """The id, condition, seed, fold and status of each run, in the order of their making."""
    own = select(Run.id, Run.condition, Run.seed, Run.fold, Run.status)
    with db.read() as session:
        return session.execute(own.where(Run.study_id == study.id).order_by(Run.number)).all()


def unfinished(db: Database, study_id: str) -> bool:
    with db.read() as session:
        return session.connection().scalar(_UNFINISHED.limit(1), {"id": study_id}) is not None


def change(db: Database, user: User, study: Study, fields: dict[str, Any]) -> None:
    access.require_owner(user, study)
    with db.write() as session:
        session.execute(update(Study).where(Study.id == study.id).values(id=study.id, **fields))
        if "group_id" in fields:
            own = update(Run).where(Run.study_id == study.id)
            session.execute(own.values(group_id=fields["group_id"]))


def cancel(db: Database, user: User, study: Study, grace_seconds: float) -> None:
    with db.read() as session:
        access.require_may_cancel(session, user, study)
    own = select(Run.id).where(Run.study_id == study.id, Run.status.in_(UNFINISHED))
    queue.cancel(db, grace_seconds, Job.run_id.in_(own))


def remove(db: Database, user: User, study: Study) -> None:
    """Delete a study with its runs, in steps short enough to hold nobody up."""
    access.require_owner(user, study)
    own = select(Run.id).where(Run.study_id == study.id)
    with db.read() as session:
        needs.refuse_if_needed(session, own, "study")
    while True:
        with db.write() as session:
            if some := session.scalars(own.order_by(Run.number.desc()).limit(200)).all():
                runs.delete_all(session, user, some)
                continue
            analyses.delete_those_of(session, Study, [study.id])
            size = session.scalar(
                delete(Study).filter_by(id=study.id).returning(Study.stored_bytes)
            )
            quotas.count_bytes(session, user.id, -(size or 0))
            return
