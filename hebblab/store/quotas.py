"""Counting what each person stores and queues."""

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from hebblab.errors import TooLarge, TooMany
from hebblab.settings import MB, Limits
from hebblab.store.tables import Job, User

_COUNT_BYTES = (
    update(User)
    .where(User.id == bindparam("user_id"))
    .values(stored_bytes=User.stored_bytes + bindparam("change"))
    .returning(User.stored_bytes)
)
# Waiting jobs and held ones each have their own index.
_THEIRS = select(func.count()).where(Job.owner_id == bindparam("user_id"))
_UNFINISHED = select(
    _THEIRS.where(Job.worker.is_(None)).scalar_subquery()
    + _THEIRS.where(Job.worker.is_not(None)).scalar_subquery()
)


def count_bytes(session: Session, user_id: str, change: int) -> int:
    """Returns the new total. The user's row stays locked, so their requests take turns."""
    return session.connection().scalar(_COUNT_BYTES, {"user_id": user_id, "change": change}) or 0


def take_bytes(session: Session, user_id: str, size: int, limits: Limits, field: str) -> None:
    total = count_bytes(session, user_id, size)
    if total > limits.storage_bytes:
        raise TooLarge(
            field,
            f"would bring your storage to {total / MB:,.1f} MB, past your limit of "
            f"{limits.storage_bytes / MB:,.1f} MB. Delete runs or datasets, or ask an admin.",
        )


def check_queue(session: Session, user_id: str, limits: Limits, more: int) -> None:
    unfinished = session.connection().execute(_UNFINISHED, {"user_id": user_id}).scalar_one()
    if unfinished + more > limits.queued_runs:
        raise TooMany(
            f"You have {unfinished:,} runs and probes that have not ended, and {more:,} more would "
            f"pass your limit of {limits.queued_runs:,}. Wait, cancel some, or ask an admin."
        )
