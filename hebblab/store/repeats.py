"""Idempotency keys, by which a request that is sent again makes nothing new."""

from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from hebblab.errors import Conflict
from hebblab.store.database import Database
from hebblab.store.tables import Analysis, Run, Study, User

Keyed = type[Run | Study | Analysis]
_REQUESTED = {
    kind: select(kind.id, kind.request_hash).filter_by(
        owner_id=bindparam("by"), request_key=bindparam("key")
    )
    for kind in (Run, Study, Analysis)
}


class Repeated(Conflict):
    """Its owner already has something with this idempotency key."""


def refuse_repeat(
    db: Database, session: Session, kind: Keyed, owner: User, fields: dict[str, Any]
) -> None:
    """Call this first in the transaction that makes something under a `request_key`.

    The unique index would wait for a worker that is ending the earlier work, and so could deadlock.
    """
    if key := fields.get("request_key"):
        db.exclusive(session, f"{owner.id} {key!a}")
        if session.connection().execute(_REQUESTED[kind], {"by": owner.id, "key": key}).first():
            raise Repeated("This was submitted before.")


def requested(db: Database, kind: Keyed, owner: User, key: str) -> tuple[str, str | None] | None:
    """The id and request hash of what the owner submitted with this idempotency key."""
    with db.read() as session:
        row = session.connection().execute(_REQUESTED[kind], {"by": owner.id, "key": key}).first()
    return (row.id, row.request_hash) if row else None
