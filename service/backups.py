"""Backups. One is an SQLite database in the lab's own schema, whichever database it came from.

So an old backup is brought up to date by the usual migrations, and restoring one into PostgreSQL
moves a lab there.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, exc, func, insert, select, text

import hebblab.migrations as migrations
from hebblab.errors import BadInput, Conflict
from hebblab.store.database import Database, cause
from hebblab.store.tables import Process, Secret, Table, User


def backup(db: Database, file: Path) -> dict[str, int]:
    """Copy the lab as it stands at one moment, while it runs. Returns the rows of each table."""
    migrations.check(db)
    if file.exists():
        raise Conflict(f"{file} exists. Give a new name.")
    with _scratch(file.parent) as (scratch, copy):
        migrations.upgrade(copy)
        with db.snapshot() as source, copy.write() as session:
            counts = _copy(source, session.connection())
        with copy.engine.connect() as connection:  # so that it is one file, and opens read-only
            connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
        copy.engine.dispose()
        scratch.rename(file)
    return counts


def restore(db: Database, file: Path) -> dict[str, int]:
    """Fill an empty lab from a backup, all or nothing. The backup is left as it is."""
    migrations.upgrade(db)
    with _scratch(db.file.parent if db.file else None) as (scratch, copy):
        shutil.copyfile(file, scratch)
        _check_whole(copy, file)
        migrations.upgrade(copy, keep_copy=False)
        with copy.snapshot() as source, db.write() as session:
            target = session.connection()
            db.take_time(target)
            if session.scalar(select(User.id).limit(1)):
                raise Conflict(
                    "This lab already has users. Restore into a new --data-dir or an empty "
                    "database, before starting the lab there."
                )
            session.execute(delete(Secret))
            counts = _copy(source, target)
            if not db.file:
                _advance_sequences(target)
    return counts


@contextmanager
def _scratch(folder: Path | None) -> Iterator[tuple[Path, Database]]:
    if folder and not os.access(folder, os.W_OK):
        raise BadInput("FILE", f"cannot write in {folder}. Give a folder that exists and is yours.")
    with tempfile.TemporaryDirectory(prefix=".hebblab-", dir=folder) as parent:
        file = Path(parent) / "copy.db"
        db = Database(f"sqlite:///{file}")
        try:
            yield file, db
        finally:
            db.engine.dispose()


def _check_whole(copy: Database, file: Path) -> None:
    try:
        with copy.read() as session:
            session.execute(text("SELECT version_num FROM alembic_version")).one()
            verdict = session.scalar(text("PRAGMA quick_check"))
    except exc.SQLAlchemyError as error:
        verdict = cause(error)
    if verdict != "ok":
        raise BadInput("FILE", f"{file} is not a whole hebblab backup ({verdict}). Use another.")


def _copy(source: Connection, target: Connection) -> dict[str, int]:
    counts = {}
    for table in Table.metadata.sorted_tables:
        if table is Process.__table__:
            continue
        large = table.name in ("pieces", "chunks", "specs", "analyses")  # their rows can be MBs
        batch = 8 if large else 1000
        rows = source.execute(select(table).execution_options(yield_per=batch))
        counts[table.name] = 0
        for some in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in some])
            counts[table.name] += len(some)
    return counts


def _advance_sequences(target: Connection) -> None:
    for table in Table.metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            target.execute(select(func.setval(sequence, func.max(column))))
