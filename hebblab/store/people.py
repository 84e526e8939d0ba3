"""Users: making, finding, changing and erasing them."""

import unicodedata
from typing import Any

from sqlalchemy import delete, or_, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hebblab.errors import BadInput, Conflict, NotFound
from hebblab.store import access, analyses
from hebblab.store.database import Database
from hebblab.store.paging import Page, Paging, page
from hebblab.store.tables import ID, Analysis, Dataset, Job, Run, Study, Token, User


def folded(name: str) -> str:
    """Names that differ only in case, spacing or how an accent is written are the same name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def add(session: Session, name: str, **fields: Any) -> User:
    user = User(name=name.strip(), folded_name=folded(name), **fields)
    if not user.folded_name:
        raise BadInput("name", "is blank. Give a name.")
    # Users are found by id or by name, so nobody may take another's id for a name.
    if ID.fullmatch(user.folded_name) and session.get(User, user.folded_name):
        raise _taken(name)
    try:
        session.add(user)
        session.flush()
    except IntegrityError:
        raise _taken(name) from None
    return user


def _taken(name: str) -> BadInput:
    return BadInput("name", f"{name!r} is taken. Choose another.")


def create(db: Database, name: str, *, admin: bool = False) -> User:
    with db.write() as session:
        return add(session, name, admin=admin)


def named(db: Database, name: str) -> User | None:
    with db.read() as session:
        return session.scalar(select(User).where(User.folded_name == folded(name)))


def with_id(db: Database, user_id: str) -> User:
    """For work that is done on someone's behalf."""
    with db.read() as session:
        if user := session.get(User, user_id):
            return user
    raise NotFound("The account has been erased.")


def any_admin(db: Database) -> bool:
    with db.read() as session:
        return session.scalar(select(User.id).where(User.admin).limit(1)) is not None


def get(db: Database, user: User, who: str) -> User:
    """A user whom `user` may see, by id or by name."""
    wanted = or_(User.id == who, User.folded_name == folded(who))
    with db.read() as session:
        if found := session.scalar(select(User).where(wanted, access.visible_users(user))):
            return found
    raise NotFound(f"You know of no user {who[:200]!r}.")


def listed(db: Database, admin: User, paging: Paging) -> Page[User]:
    access.require_admin(admin)
    with db.read() as session:
        return page(session, select(User), User.folded_name, paging)


def change(
    db: Database, admin: User, who: str, is_admin: bool | None, limits: dict[str, Any]
) -> User:
    """A limit of `None` goes back to the lab's."""
    target = _managed(db, admin, who, giving_up=is_admin is False)
    with db.write() as session:
        user = session.get_one(User, target.id, with_for_update=True)
        user.admin = user.admin if is_admin is None else is_admin
        user.limits = {k: v for k, v in (user.limits | limits).items() if v is not None}
    return user


def erase(db: Database, admin: User, who: str) -> None:
    """Delete a person and all that they stored, in steps short enough to hold nobody up."""
    user = _managed(db, admin, who, giving_up=True)
    with db.write() as session:
        session.execute(delete(Job).where(Job.owner_id == user.id))
        session.get_one(User, user.id).password_hash = None
        session.execute(delete(Token).where(Token.user_id == user.id))
    for kind, batch in ((Analysis, 20), (Run, 100), (Study, 100), (Dataset, 1)):
        theirs = select(kind.id).where(kind.owner_id == user.id).limit(batch)
        while True:
            with db.write() as session:
                if not (some := session.scalars(theirs).all()):
                    break
                if kind is Run or kind is Study:
                    analyses.delete_those_of(session, kind, some)
                session.execute(delete(kind).where(kind.id.in_(some)))
    with db.write() as session:
        session.execute(delete(User).where(User.id == user.id))


def _managed(db: Database, admin: User, who: str, *, giving_up: bool) -> User:
    access.require_admin(admin)
    user = get(db, admin, who)
    if giving_up and user.id == admin.id:
        raise Conflict("Another admin must do that, so that the lab is never left without one.")
    return user
