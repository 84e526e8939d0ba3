"""Alembic's history of the database schema."""

import logging
import time
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from hebblab.errors import Conflict
from hebblab.store.database import Database

log = logging.getLogger(__name__)


def config() -> Config:
    settings = Config()
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return settings


def upgrade(db: Database, *, keep_copy: bool = True) -> None:
    """Make the schema, or bring it up to date, in one transaction.

    An SQLite file that has an older schema is first copied, beside itself.
    """
    if db.file:
        db.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db.file.touch(mode=0o600)
    if (revision := _revision(db)) == _latest():
        return
    if db.file and revision and keep_copy:
        copy = Path(f"{db.file}.schema-{revision}-{time.strftime('%Y%m%d-%H%M%S')}")
        db.copy_file(copy)
        log.info("The database is copied to %s, which you can delete once all is well.", copy)
    with db.rebuilding() as session:
        db.exclusive(session, "migrations")
        settings = config()
        settings.attributes["connection"] = session.connection()
        command.upgrade(settings, "head")


def check(db: Database) -> None:
    """Refuse a database whose schema is not the one that this code was written for."""
    missing = db.file is not None and not db.file.exists()
    if missing or _revision(db) != _latest():
        raise Conflict("The database's schema is missing or out of date. Run `hebblab migrate`.")


def _latest() -> str | None:
    return ScriptDirectory.from_config(config()).get_current_head()


def _revision(db: Database) -> str | None:
    with db.read() as session:
        revision = MigrationContext.configure(session.connection()).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise Conflict(
            f"The database has schema {revision}, from a newer hebblab. Upgrade hebblab."
        )
    return revision
