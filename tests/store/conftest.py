"""A new database of each kind."""

import pytest

from hebblab import migrations
from hebblab.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    if request.param == "sqlite":
        database = Database(f"sqlite:///{tmp_path}/lab.db")
    else:
        database = Database(request.getfixturevalue("postgresql").new_database())
    migrations.upgrade(database)
    yield database
    database.engine.dispose()
