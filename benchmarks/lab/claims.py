"""The time to claim a run and end it, with few runs queued and with 100,000."""

import tempfile
from contextlib import ExitStack

from sqlalchemy import insert

from hebblab import migrations
from hebblab.settings import Limits
from hebblab.store import people, queue
from hebblab.store.database import Database
from hebblab.store.enqueuing import row_for
from hebblab.store.lease import Lease
from hebblab.store.tables import Job, Run, Spec, new_id
from support.servers import PostgreSQL

from .setting import deployments, median_ms, report

SEAT = queue.Seat("worker", 2, ("mlp",), 30, Limits())


def fill(db, owners, count):
    mine = [{"owner_id": owners[n % len(owners)].id, "rule": "mlp"} for n in range(count)]
    ids = [new_id() for _ in mine]
    fields = row_for({"rule": "mlp", "seed": 0, "data": {}})
    fields |= {"loss": "squared", "notices": [], "provenance": {}}
    with db.write() as session:
        db.take_time(session.connection())
        execute = session.connection().execute
        execute(insert(Run), [{"id": i, **m, **fields} for i, m in zip(ids, mine, strict=True)])
        execute(insert(Spec), [{"run_id": i, "body": {}, "stated": []} for i in ids])
        execute(insert(Job), [{"run_id": i, **m} for i, m in zip(ids, mine, strict=True)])


def measure(deployment, db):
    migrations.upgrade(db)
    owners = [people.create(db, f"person {n}") for n in range(60)]
    for count in (1000, 100_000):
        fill(db, owners, count)
        time = median_ms(lambda: Lease(db, SEAT, queue.claim(db, SEAT)).end(queue.CANCELLED), 201)
        report(deployment, f"claim and end a run, with {count:,} queued", f"{time:.2f} ms")


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with ExitStack() as stack:
            if deployment == "embedded":
                url = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/lab.db"
            else:
                url = stack.enter_context(PostgreSQL()).new_database()
            measure(deployment, Database(url))
