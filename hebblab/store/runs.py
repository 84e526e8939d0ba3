"""Runs as their users handle them: reading, labelling, cancelling and deleting."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from hebblab.errors import Conflict, NotFound
from hebblab.store import access, analyses, blobs, needs, queue, quotas
from hebblab.store.database import Database
from hebblab.store.tables import UNFINISHED, Job, Run, User

_UNFINISHED = select(Run.id).where(Run.id == bindparam("id"), Run.status.in_(UNFINISHED))


def get(db: Database, user: User, run_id: str) -> Run:
    return get_all(db, user, [run_id])[0]


def get_all(db: Database, user: User, run_ids: Sequence[str]) -> list[Run]:
    with db.read() as session:
        wanted = select(Run).where(Run.id.in_(run_ids), access.visible(user, Run))
        found = {run.id: run for run in session.scalars(wanted)}
    _require_all(run_ids, found)
    return [found[run_id] for run_id in run_ids]


def spec_bytes(db: Database, user: User, run_ids: Sequence[str]) -> int:
    with db.read() as session:
        sizes = select(Run.id, Run.spec_bytes).where(Run.id.in_(run_ids), access.visible(user, Run))
        found = dict(session.execute(sizes).all())
    return sum(found.get(run_id, 0) for run_id in run_ids)


def require_visible(db: Database, user: User, run_ids: Sequence[str]) -> None:
    with db.read() as session:
        wanted = select(Run.id).where(Run.id.in_(run_ids), access.visible(user, Run))
        _require_all(run_ids, set(session.scalars(wanted)))


def _require_all(run_ids: Sequence[str], found: Collection[str]) -> None:
    for run_id in run_ids:
        if run_id not in found:
            raise NotFound(f"You can see no run {run_id[:40]!r}. GET /runs lists those you can.")


def unfinished(db: Database, run_id: str) -> bool:
    with db.read() as session:
        return session.connection().scalar(_UNFINISHED, {"id": run_id}) is not None


def as_stated(run: Run) -> dict[str, Any]:
    """What the user wrote, and the seed. Defaults are left to be chosen again."""
    stated = {"seed", *run.spec.stated}
    body = run.spec.body
    inner = {
        field: {name: value for name, value in body[field].items() if f"{field}.{name}" in stated}
        for field in ("params", "data")
    }
    return {field: value for field, value in body.items() if field in stated} | inner | run.labels


def continued(run: Run) -> dict[str, Any]:
    """The spec of a run that starts from this one's weights."""
    spec = as_stated(run) | {"from_run": run.id}
    spec.pop("initial_weights", None)
    return spec


def confusion(db: Database, run: Run) -> dict[str, Any]:
    with db.read() as session:
        return session.scalar(select(Run.confusion).where(Run.id == run.id)) or {}


def checkpoint(db: Database, run_id: str) -> bytes:
    """The latest stored checkpoint. The caller has checked access."""
    with db.read() as session:
        stored = blobs.load(session, select(Run.blob).where(Run.id == run_id).scalar_subquery())
    if not stored:
        raise Conflict(f"The run {run_id} has saved no weights. See its status.")
    return stored


def cancel(db: Database, user: User, run_id: str, grace_seconds: float) -> None:
    run = get(db, user, run_id)
    with db.read() as session:
        access.require_may_cancel(session, user, run)
    queue.cancel(db, grace_seconds, Job.run_id == run_id)


def change(db: Database, user: User, run_id: str, fields: dict[str, Any]) -> None:
    access.require_owner(user, get(db, user, run_id))
    with db.write() as session:
        session.execute(update(Run).where(Run.id == run_id).values(id=run_id, **fields))


def remove(db: Database, user: User, run_id: str) -> None:
    access.require_owner(user, get(db, user, run_id))
    with db.write() as session:
        delete_all(session, user, [run_id])


def delete_all(session: Session, owner: User, run_ids: Sequence[str]) -> None:
    """Delete runs and all that they stored. A worker that holds one finds its lease gone."""
    session.execute(delete(Job).where(Job.run_id.in_(run_ids)))
    analyses.delete_those_of(session, Run, run_ids)
    sizes = session.scalars(
        delete(Run).where(Run.id.in_(run_ids)).returning(Run.stored_bytes)
    ).all()
    needs.refuse_if_needed(session, run_ids, "run")
    quotas.count_bytes(session, owner.id, -sum(sizes))
