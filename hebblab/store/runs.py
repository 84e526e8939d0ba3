"""Runs as their users handle them: making, reading, cancelling and deleting."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from hebblab import strict_json
from hebblab.errors import Conflict, NotFound
from hebblab.settings import Limits
from hebblab.store import access, blobs, needs, queue, quotas
from hebblab.store.database import Database
from hebblab.store.tables import Dataset, Job, Need, Run, Spec, User, new_id

_REQUESTED = select(Run.id, Run.request_hash).where(
    Run.owner_id == bindparam("owner"), Run.request_key == bindparam("key")
)
_STATUS = select(Run.status).where(Run.id == bindparam("id"))


def create(
    db: Database,
    owner: User,
    limits: Limits,
    spec: dict[str, Any],
    fields: dict[str, Any],
    dataset_ids: Collection[str],
) -> str:
    """Store a resolved spec, with these fields of its run, and queue it. Returns the run's id."""
    run_id, size = new_id(), len(strict_json.dumps(spec))
    parents = [spec["from_run"]] if "from_run" in spec else []
    mine = {"owner_id": owner.id, "rule": spec["rule"]}
    run = {"id": run_id, "name": spec.get("name"), "spec_bytes": size, "stored_bytes": size}
    db.require_room(size)
    with db.write() as session:
        needs.hold(session, Dataset, dataset_ids)
        needs.hold(session, Run, parents)
        quotas.take_bytes(session, owner.id, size, limits, "data")
        quotas.check_queue(session, owner.id, limits)
        execute = session.connection().execute
        execute(insert(Run), run | mine | fields)
        execute(insert(Spec), {"run_id": run_id, "body": spec})
        job_id = execute(insert(Job).returning(Job.id), {"run_id": run_id} | mine).scalar_one()
        if needed := [*dataset_ids, *parents]:
            execute(insert(Need), [{"job_id": job_id, "needed_id": one} for one in needed])
    return run_id


def requested(db: Database, owner: User, key: str) -> tuple[str, str | None] | None:
    """The id and request hash of the owner's run that has this idempotency key."""
    with db.read() as session:
        row = session.connection().execute(_REQUESTED, {"owner": owner.id, "key": key}).first()
    return (row.id, row.request_hash) if row else None


def get(db: Database, user: User, run_id: str) -> Run:
    return get_all(db, user, [run_id])[0]


def get_all(db: Database, user: User, run_ids: Sequence[str]) -> list[Run]:
    with db.read() as session:
        wanted = select(Run).where(Run.id.in_(run_ids), access.visible(user, Run))
        found = {run.id: run for run in session.scalars(wanted)}
    for run_id in run_ids:
        if run_id not in found:
            raise NotFound(f"You can see no run {run_id[:40]!r}. GET /runs lists those you can.")
    return [found[run_id] for run_id in run_ids]


def status(db: Database, run_id: str) -> str | None:
    with db.read() as session:
        return session.connection().scalar(_STATUS, {"id": run_id})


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
    """Delete a run and all that it stored. If it is running, its worker finds its lease gone."""
    access.require_owner(user, get(db, user, run_id))
    with db.write() as session:
        session.execute(delete(Job).where(Job.run_id == run_id))
        size = session.scalar(delete(Run).where(Run.id == run_id).returning(Run.stored_bytes)) or 0
        needs.refuse_if_needed(session, run_id, "run")
        quotas.count_bytes(session, user.id, -size)
