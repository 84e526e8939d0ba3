"""Checking passwords, at a rate that defeats guessing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from limits import parse_many
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from hebblab.errors import BadInput, TooMany, Unknown
from hebblab.store import credentials, groups, people
from hebblab.store.database import Database
from hebblab.store.tables import User

from .shares import Shares

_GUESSES = parse_many("10 per minute; 100 per hour")


class Doorkeeper:
    """Guesses are counted by account and never by address, because a whole room may share one."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._guesses = MovingWindowRateLimiter(MemoryStorage())
        self._waiting = Shares(each=100, total=100)

    @contextmanager
    def _hashing(self) -> Iterator[None]:
        """Keeps a flood of requests that each hash a password from taking all the threads."""
        with self._waiting.taken("") as granted:
            if not granted:
                raise TooMany("Many people are signing in. Try again in a few seconds.")
            yield

    def check(self, name: str, password: str) -> User:
        if not all(self._guesses.hit(limit, _key(name)) for limit in _GUESSES):
            raise TooMany(
                "Too many wrong passwords for that name. Wait a while, or ask for a reset."
            )
        with self._hashing():
            user = people.named(self._db, name)
            right = credentials.is_password(user, password)
        if not (user and right):
            raise Unknown("The name or the password is wrong.")
        self._forgive(user)
        return user

    def redeem(self, key: str, password: str) -> User:
        if not credentials.holder(self._db, "link", key):
            raise credentials.dead_link()
        with self._hashing():
            user = credentials.redeem(self._db, key, password)
        self._forgive(user)
        return user

    def sign_up(self, code: str, name: str, password: str) -> User:
        with self._hashing():
            return groups.sign_up(self._db, code, name, password)

    def change_password(self, user: User, current: str, password: str) -> User:
        try:
            if user.password_hash:
                self.check(user.name, current)
        except Unknown:
            raise BadInput("current", "is not your password. Type it again.") from None
        with self._hashing():
            return credentials.set_password(self._db, user, password)

    def _forgive(self, user: User) -> None:
        for limit in _GUESSES:
            self._guesses.clear(limit, _key(user.name))


def _key(name: str) -> str:
    return hashlib.sha256(people.folded(name).encode(errors="replace")).hexdigest()
