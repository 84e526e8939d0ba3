"""Keeping what a job reads, a dataset or an earlier run, until that job has ended."""

from collections.abc import Collection

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from hebblab.errors import Conflict
from hebblab.store.access import Owned
from hebblab.store.tables import Need


def hold(session: Session, kind: type[Owned], ids: Collection[str]) -> None:
    """Lock these rows against deletion until the transaction has recorded its needs."""
    if not ids:
        return
    there = select(kind.id).where(kind.id.in_(ids)).with_for_update(read=True, key_share=True)
    if gone := set(ids) - set(session.scalars(there)):
        raise Conflict(f"{min(gone)} was deleted just now.")


def refuse_if_needed(
    session: Session, needed_ids: Collection[str] | Select[str], kind: str
) -> None:
    """Call this after deleting the row, which waits for any `hold` on it, to undo the deletion."""
    count = session.scalar(select(func.count()).where(Need.needed_id.in_(needed_ids)))
    if count:
        raise Conflict(
            f"This {kind} is in use by {count:,} unfinished run{'s' * (count > 1)}. "
            "Wait, or cancel them. If they are other people's, an admin can."
        )
