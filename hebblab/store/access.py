"""Who may see and change what. Every read of a run or a dataset is filtered here."""

from sqlalchemy import ColumnElement

from hebblab.errors import Forbidden
from hebblab.store.tables import Dataset, Run, User


def visible(user: User, kind: type[Run] | type[Dataset]) -> ColumnElement[bool]:
    """The condition on rows that `user` may read."""
    return kind.owner_id == user.id


def require_owner(user: User, thing: Run | Dataset) -> None:
    if thing.owner_id != user.id:
        raise Forbidden(f"Only its owner, {thing.owner.name}, can do that.")


def require_admin(user: User) -> None:
    if not user.admin:
        raise Forbidden("Only an admin can do that.")
