"""Alembic's history of the database schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from hebblab.errors import Conflict
from hebblab.store.database import Database


def config() -> Config:
    settings = Config()
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return settings


def upgrade(db: Database) -> None:
    """Make the schema, or bring it up to date, in one transaction."""
    if db.file:
        db.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db.file.touch(mode=0o600)
    _revision(db)
    with db.write() as session:
        db.exclusive(session, "migrations")
        settings = config()
        settings.attributes["connection"] = session.connection()
        command.upgrade(settings, "head")


def check(db: Database) -> None:
    """Refuse a database whose schema is not the one that this code was written for."""
    missing = db.file is not None and not db.file.exists()
    if missing or _revision(db) != ScriptDirectory.from_config(config()).get_current_head():
        raise Conflict("The database's schema is missing or out of date. Run `hebblab migrate`.")


def _revision(db: Database) -> str | None:
    with db.read() as session:
        revision = MigrationContext.configure(session.connection()).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise Conflict(
            f"The database has schema {revision}, from a newer hebblab. Upgrade hebblab."
        )
    return revision
