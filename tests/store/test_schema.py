"""The migrations."""

import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from hebblab import migrations
from hebblab.errors import Conflict
from hebblab.store import credentials, people
from hebblab.store.database import Database
from hebblab.store.tables import Table


def test_the_migrations_make_the_tables_that_the_code_declares(db):
    migrations.upgrade(db)  # again, which changes nothing
    with db.read() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Table.metadata) == []


def test_a_missing_schema_names_the_command_that_makes_it(tmp_path):
    with pytest.raises(Conflict, match="hebblab migrate"):
        migrations.check(Database(f"sqlite:///{tmp_path}/none.db"))


@pytest.mark.parametrize("use", [migrations.check, migrations.upgrade])
def test_a_newer_schema_is_refused_by_name(db, use):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(Conflict, match="schema 99, from a newer hebblab"):
        use(db)


LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {latest!r}

def upgrade():
    with op.batch_alter_table("users") as users:
        users.alter_column("used_at", nullable=True)
    {last}
"""


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """A later release's migration, of a kind for which SQLite rebuilds the table."""

    def add(last="pass"):
        settings, folder = migrations.config(), tmp_path / "migrations"
        latest = ScriptDirectory.from_config(settings).get_current_head()
        shutil.copytree(settings.get_main_option("script_location"), folder)
        (folder / "versions/later.py").write_text(LATER.format(latest=latest, last=last))
        settings.set_main_option("script_location", str(folder))
        monkeypatch.setattr(migrations, "config", lambda: settings)
        return latest

    return add


def contents(db):
    with db.read() as session:
        query = "SELECT version_num, (SELECT count(*) FROM tokens) FROM alembic_version"
        return tuple(session.execute(text(query)).one())


def test_a_migration_loses_no_row_and_sqlite_is_copied_first(db, add_migration, tmp_path):
    credentials.issue(db, people.create(db, "ann"), "api", "hers")
    before = add_migration()
    with pytest.raises(Conflict, match="out of date"):
        migrations.check(db)
    migrations.upgrade(db)
    migrations.upgrade(db)
    assert contents(db) == ("later", 1)
    if db.file:
        (copy,) = tmp_path.glob(f"lab.db.schema-{before}-*")
        assert copy.stat().st_mode & 0o077 == 0
        assert contents(Database(f"sqlite:///{copy}")) == (before, 1)
    with db.write() as session:
        session.execute(text("DELETE FROM users"))
    assert contents(db) == ("later", 0)


def test_a_migration_that_breaks_a_reference_changes_nothing(db, add_migration):
    credentials.issue(db, people.create(db, "ann"), "api", "hers")
    before = add_migration("op.execute(\"UPDATE tokens SET user_id = 'nobody'\")")
    with pytest.raises((ValueError, IntegrityError), match="tokens"):
        migrations.upgrade(db)
    assert contents(db) == (before, 1)
