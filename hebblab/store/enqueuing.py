"""Putting new runs into the queue, one or ten thousand at a time."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, insert, literal, select
from sqlalchemy.orm import Session

from hebblab import strict_json
from hebblab.settings import Limits
from hebblab.store import needs, quotas
from hebblab.store.database import Database
from hebblab.store.filters import searchable
from hebblab.store.repeats import refuse_repeat
from hebblab.store.tables import Dataset, Job, Need, Run, Spec, User, new_id
from hebblab.training.plan import Plan


class Needed(NamedTuple):
    """The stored datasets and earlier runs that new runs read."""

    datasets: Collection[str] = ()
    parents: Collection[str] = ()

    def hold(self, session: Session) -> None:
        needs.hold(session, Dataset, self.datasets)
        needs.hold(session, Run, self.parents)


def spec_row(spec: dict[str, Any], stated: list[str]) -> dict[str, Any]:
    return {"body": {k: v for k, v in spec.items() if k not in ("name", "tags")}, "stated": stated}


def row_for(spec: dict[str, Any]) -> dict[str, Any]:
    """The fields of a run that follow from its resolved spec."""
    size = len(strict_json.dumps(spec))
    return searchable(spec) | {
        "rule": spec["rule"],
        "name": spec.get("name"),
        "tags": spec.get("tags", []),
        "seed": spec["seed"],
        "fold": spec["data"].get("fold"),
        "spec_bytes": size,
        "stored_bytes": size,
    }


def create(
    db: Database,
    owner: User,
    limits: Limits,
    plan: Plan,
    fields: dict[str, Any],
    needed: Needed,
) -> str:
    """Store a planned run, with these fields, and queue it. Returns the run's id."""
    spec = plan.resolved()
    row: dict[str, Any] = row_for(spec) | fields | {"id": new_id(), "owner_id": owner.id}
    db.require_room(row["stored_bytes"])
    with db.write() as session:
        refuse_repeat(db, session, Run, owner, fields)
        needed.hold(session)
        add(session, owner, limits, [row], [spec_row(spec, plan.stated())])
        queue(session, needed, Run.id == row["id"], priority=0)
    return str(row["id"])


def add(
    session: Session,
    owner: User,
    limits: Limits,
    rows: Sequence[dict[str, Any]],
    specs: Sequence[dict[str, Any]],
) -> None:
    quotas.take_bytes(session, owner.id, sum(row["stored_bytes"] for row in rows), limits, "data")
    quotas.check_queue(session, owner.id, limits, len(rows))
    execute = session.connection().execute
    execute(insert(Run), rows)
    execute(insert(Spec), [{"run_id": r["id"], **s} for r, s in zip(rows, specs, strict=True)])


def queue(session: Session, needed: Needed, *which: ColumnElement[bool], priority: int) -> None:
    """Make a job for each of these runs, in their order."""
    execute = session.connection().execute
    runs = (
        select(Run.id, Run.owner_id, Run.rule, literal(priority)).where(*which).order_by(Run.number)
    )
    execute(insert(Job).from_select(["run_id", "owner_id", "rule", "priority"], runs))
    for one in (*needed.datasets, *needed.parents):
        jobs = select(Job.id, literal(one)).join_from(Job, Run).where(*which)
        execute(insert(Need).from_select(["job_id", "needed_id"], jobs))
