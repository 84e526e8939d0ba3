"""Passwords, API tokens, sign-ins and one-time links. Only hashes are stored."""

import hashlib
import secrets
import threading
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import Select, bindparam, delete, func, or_, select, update
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from hebblab.errors import BadInput, NotFound, TooMany
from hebblab.store import access
from hebblab.store.database import Database, now
from hebblab.store.paging import Page, Paging, page
from hebblab.store.tables import Secret, Token, User, new_id

Kind = Literal["api", "session", "link"]

DAYS = {"session": 30, "link": 7}
MOST_TOKENS = 200
SHORTEST_PASSWORD = 8

# A hash takes 32 MB and a core for 50 ms, so a class that signs in together takes turns.
_hashing = threading.Semaphore(2)

_LIVE = or_(Token.expires.is_(None), Token.expires > now())
_HOLDER = (
    select(User)
    .join(Token)
    .where(Token.hash == bindparam("hash"), Token.kind == bindparam("kind"), _LIVE)
)


class Issued(NamedTuple):
    id: str
    secret: str


def hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise BadInput("password", f"must have {SHORTEST_PASSWORD} to 1,000 characters.")
    with _hashing:
        return generate_password_hash(password)


def is_password(user: User | None, password: str) -> bool:
    """It takes as long for a user who does not exist, so that it tells nobody who does."""
    stored = user.password_hash if user else None
    with _hashing:
        return check_password_hash(stored or _decoy(), password) and stored is not None


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex())


def add(session: Session, user_id: str, kind: Kind, name: str = "") -> Issued:
    issued = Issued(new_id(), ("hebb_" if kind == "api" else "") + secrets.token_urlsafe(32))
    token = Token(id=issued.id, user_id=user_id, kind=kind, name=name, hash=_digest(issued.secret))
    token.expires = now() + DAYS[kind] * 86400 if kind in DAYS else None
    session.add(token)
    return issued


def issue(db: Database, user: User, kind: Kind, name: str = "") -> Issued:
    """A new secret for a user, as they were when they proved who they are."""
    with db.write() as session:
        # A reset that has come since then must not be outlived by this secret.
        locked = session.get(User, user.id, with_for_update=True)
        if not locked or (locked.password_hash, locked.resets) != (user.password_hash, user.resets):
            raise NotFound("The account has just been reset or erased. Sign in again.")
        theirs = Token.user_id == user.id, Token.kind == kind
        if kind != "api":
            newest = select(Token.id).where(*theirs).order_by(Token.created.desc())
            kept = newest.limit(MOST_TOKENS if kind == "session" else 0)
            session.execute(delete(Token).where(*theirs, Token.id.not_in(kept)))
        elif session.execute(select(func.count()).where(*theirs)).scalar_one() >= MOST_TOKENS:
            raise TooMany(f"You have {MOST_TOKENS} tokens, which is the limit. Revoke some.")
        return add(session, user.id, kind, name)


def first_secrets(db: Database, user: User, token_name: str = "first") -> tuple[str, str]:
    """A new user's API token, and the key of their one-time link."""
    with db.write() as session:
        return add(session, user.id, "api", token_name).secret, add(session, user.id, "link").secret


def holder(db: Database, kind: Kind, secret: str) -> User | None:
    with db.read() as session:
        return session.scalar(_HOLDER, {"hash": _digest(secret), "kind": kind})


def _api_tokens(user: User) -> Select[Token]:
    return select(Token).where(Token.user_id == user.id, Token.kind == "api")


def tokens(db: Database, user: User, paging: Paging) -> Page[Token]:
    with db.read() as session:
        return page(session, _api_tokens(user), Token.id, paging)


def revoke(db: Database, user: User, token_id: str) -> None:
    with db.write() as session:
        token = session.scalar(_api_tokens(user).where(Token.id == token_id))
        if token is None:
            raise NotFound(f"You have no token {token_id[:40]!r}. GET /tokens lists yours.")
        session.delete(token)


def forget(db: Database, secret: str) -> None:
    with db.write() as session:
        session.execute(delete(Token).where(Token.hash == _digest(secret)))


def set_password(db: Database, user: User, password: str) -> User:
    """It signs out every browser. API tokens are revoked one by one, or by a reset."""
    password_hash = hashed(password)
    with db.write() as session:
        unchanged = User.id == user.id, User.password_hash == user.password_hash
        return _set_password(session, password_hash, *unchanged)


def redeem(db: Database, link: str, password: str) -> User:
    """Use up a one-time link, to choose a password."""
    password_hash = hashed(password)
    with db.write() as session:
        used = delete(Token).where(Token.hash == _digest(link), Token.kind == "link", _LIVE)
        user_id = session.scalar(used.returning(Token.user_id))
        return _set_password(session, password_hash, User.id == user_id)


def _set_password(session: Session, password_hash: str, *whose: Any) -> User:
    changed = update(User).where(*whose).values(password_hash=password_hash)
    user: User | None = session.scalar(changed.returning(User))
    if user is None:
        raise dead_link()
    session.execute(delete(Token).where(Token.user_id == user.id, Token.kind != "api"))
    return user


def dead_link() -> NotFound:
    return NotFound(
        "This link has been used, or has expired. Ask a leader or an admin for another."
    )


def reset(db: Database, by: User | None, target: User) -> str:
    """Revoke a user's password, sign-ins and tokens. Returns the key of a one-time link.

    `by` is `None` for whoever runs commands on the server.
    """
    with db.write() as session:
        user = session.get_one(User, target.id, with_for_update=True)
        if by:
            access.require_may_reset(session, by, user)
        record = {"by": by.name if by else "the server's operator", "at": session.scalar(now())}
        user.password_hash, user.resets = None, [*user.resets, record]
        session.execute(delete(Token).where(Token.user_id == user.id))
        return add(session, user.id, "link").secret


def cookie_key(db: Database) -> str:
    """The key that signs cookies, made on first use."""
    with db.write() as session:
        db.exclusive(session, "cookie key")
        if not (secret := session.get(Secret, "cookies")):
            session.add(secret := Secret(name="cookies", value=secrets.token_hex(32)))
        return secret.value


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
