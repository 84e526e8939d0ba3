"""Connections and transactions, with what SQLite and PostgreSQL each need."""

import fcntl
import shutil
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Float, create_engine, event, exc, make_url, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from hebblab import strict_json


class NoRoom(Exception):
    """The database's disk is all but full."""


Unavailable = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.InternalError,
    exc.TimeoutError,
    NoRoom,
)
"""The database cannot be reached, or has no room. The same work may succeed later."""

RESERVE_BYTES = 20_000_000
"""Left free on SQLite's disk, because signing in, cancelling and even deleting need some room."""

_SQLITE_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "journal_size_limit=8000000",
)
_POSTGRESQL_SETTINGS = (
    "idle_in_transaction_session_timeout=10000",  # a paused process must not keep its locks
    "plan_cache_mode=force_custom_plan",  # one request can make a table a thousand times longer
    # These take longer to start than our queries take to run.
    "jit=off",
    "max_parallel_workers_per_gather=0",
)
_POSTGRESQL_OPTIONS = {
    "options": " ".join(f"-c {setting}" for setting in _POSTGRESQL_SETTINGS),
    # A process that is cut off must not wait for ever.
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
}


class now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the only one that all processes share."""

    type = Float()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


class Database:
    """A lab's database. `file` is its path if it is SQLite."""

    def __init__(self, url: str) -> None:
        parsed = make_url(url)
        self.file = Path(parsed.database or "") if parsed.get_backend_name() == "sqlite" else None
        self.engine = create_engine(
            parsed,
            connect_args={"timeout": 30} if self.file else _POSTGRESQL_OPTIONS,
            pool_size=10,
            max_overflow=10,
            pool_pre_ping=not self.file,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: strict_json.dumps(value).decode(),
            json_deserializer=strict_json.loads,
        )
        self._writers = threading.Lock()
        if self.file:
            event.listen(self.engine, "connect", _prepare_sqlite)
            self._reader = self.engine
        else:
            self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> Session:
        """A session in which each statement sees the latest commit."""
        return Session(self._reader, autoflush=False)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends. Never open one inside another."""
        with self._turn(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.file:
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    @contextmanager
    def rebuilding(self) -> Iterator[Session]:
        """One transaction in which tables may be changed.

        SQLite changes a table by copying it and dropping the old one, which would delete every row
        that refers to it. So there references are checked only at the end.
        """
        with self._turn(), self.engine.connect() as connection:
            connection.detach()  # so that no other transaction gets its settings
            with Session(connection) as session, session.begin():
                execute = session.connection().exec_driver_sql
                self.take_time(connection)
                if self.file:
                    execute("PRAGMA foreign_keys=OFF")
                    execute("BEGIN IMMEDIATE")
                yield session
                if self.file and (broken := execute("PRAGMA foreign_key_check").first()):
                    raise ValueError(f"a row of {broken[0]} refers to none in {broken[2]}")

    def copy_file(self, copy: Path) -> None:
        """Write a whole copy of an SQLite database, which only its owner can read, or none."""
        assert self.file
        self.require_room(self.file.stat().st_size)
        with TemporaryDirectory(dir=copy.parent) as folder, self.engine.connect() as connection:
            (draft := Path(folder, "copy")).touch(mode=0o600)
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            draft.rename(copy)

    def exclusive(self, session: Session, topic: str) -> None:
        """Keep other transactions on this topic out until this one ends. SQLite always does."""
        if not self.file:
            session.execute(text("SELECT pg_advisory_xact_lock(hashtext(:t))"), {"t": topic})

    def trust_indexes(self, session: Session) -> None:
        """For a transaction on tables that grow faster than PostgreSQL's statistics follow."""
        if not self.file:
            session.connection().exec_driver_sql("SET LOCAL enable_seqscan = off")

    def require_room(self, size: int) -> None:
        if self.file and shutil.disk_usage(self.file).free < size + RESERVE_BYTES:
            raise NoRoom("the disk is full")

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection that sees one moment throughout, and holds up no writer."""
        with self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                self.take_time(connection)
            yield connection

    def take_time(self, connection: Connection) -> None:
        """Let this transaction pause for as long as it likes."""
        if not self.file:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")

    def reclaim(self) -> None:
        """Give deleted data's space back, a few MB at a time. PostgreSQL sees to its own."""
        if not self.file:
            return
        with self.engine.connect() as connection:
            sqlite: Any = connection.connection.driver_connection
            while sqlite.execute("PRAGMA freelist_count").fetchone()[0] > 64:
                with self._turn():
                    sqlite.executescript("PRAGMA incremental_vacuum(2000); PRAGMA wal_checkpoint")

    def _turn(self) -> AbstractContextManager[None]:
        return self._file_lock() if self.file else nullcontext()

    @contextmanager
    def _file_lock(self) -> Iterator[None]:
        # SQLite before 3.51.3 has a rare race between one process's checkpoint and another's
        # commit. A lock also wakes the next writer at once, where SQLite would sleep and retry.
        if not self._writers.acquire(timeout=30):
            raise exc.TimeoutError("another process has been writing to the database for 30 s")
        try:
            with Path(f"{self.file}-lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        finally:
            self._writers.release()


def cause(error: BaseException) -> str:
    """The first line of the driver's own complaint, which holds no statement and no password."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `write` begins its own transactions
    # Its own knows only A to Z.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
    if not connection.execute("PRAGMA page_count").fetchone()[0]:
        connection.execute("PRAGMA auto_vacuum=INCREMENTAL")  # it has no effect later
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
