"""Users and their API tokens."""

import hashlib
import secrets

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError

from hebblab.errors import BadInput
from hebblab.store.database import Database
from hebblab.store.tables import Token, User

_BY_TOKEN = select(User).join(Token).where(Token.hash == bindparam("hash"))


def create(db: Database, name: str, *, admin: bool = False) -> User:
    user = User(name=name, folded_name=name.casefold(), admin=admin)
    try:
        with db.write() as session:
            session.add(user)
    except IntegrityError:
        raise BadInput("name", f"{name!r} is taken. Choose another.") from None
    return user


def named(db: Database, name: str) -> User | None:
    with db.read() as session:
        return session.scalar(select(User).where(User.folded_name == name.casefold()))


def new_token(db: Database, user: User, name: str) -> str:
    secret = "hebb_" + secrets.token_urlsafe(32)
    with db.write() as session:
        session.add(Token(user_id=user.id, name=name, hash=_digest(secret)))
    return secret


def by_token(db: Database, secret: str) -> User | None:
    with db.read() as session:
        return session.scalar(_BY_TOKEN, {"hash": _digest(secret)})


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
