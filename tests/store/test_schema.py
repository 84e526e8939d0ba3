"""The migrations."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from hebblab import migrations
from hebblab.errors import Conflict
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
