"""How throughput grows with workers, and what each run asks of PostgreSQL."""

import time
from contextlib import suppress

import psutil
from sqlalchemy import event, text

from hebblab.settings import Limits
from hebblab.store import people, queue
from hebblab.store.database import Database
from hebblab.store.lease import Lease
from support.specs import saved, scripted

from .claims import fill
from .setting import IRIS, deployments, report, seconds, started

STUDIES = {
    "1 ms of training": {"base": IRIS, "seeds": 600},
    "0.1 s of training": {"base": IRIS | {"epochs": 12_000}, "seeds": 40},
}
HELD = 20


def postgresql_seconds(lab):
    server, total = psutil.Process(lab.postgresql.process.pid), 0.0
    for process in [server, *server.children()]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def throughput(deployment, workers):
    with started(deployment, workers=workers) as lab:
        for what, study in STUDIES.items():
            time = seconds(lambda study=study: lab.admin.submit_study(study, wait=100).wait())
            rate = study["seeds"] / time
            report(deployment, f"{workers} workers, runs with {what}", f"{rate:.1f} a second")


def cost_to_postgresql():
    with started("deployed", workers=HELD) as lab:
        before, study = postgresql_seconds(lab), STUDIES["1 ms of training"]
        lab.admin.submit_study(study, wait=100).wait()
        each = (postgresql_seconds(lab) - before) / study["seeds"]
        report("PostgreSQL", "processor time for each run", f"{1000 * each:.2f} ms")

        # These runs sleep, so that two cores can hold many.
        for run in [lab.admin.submit(scripted(10**6, seconds=0.05)) for _ in range(HELD)]:
            saved(run)
        before = postgresql_seconds(lab)
        time.sleep(10)
        share = (postgresql_seconds(lab) - before) / 10 / HELD
        report("PostgreSQL", "share of a core for each run in progress", f"{share:.2%}")

        db = Database(lab.database_url)
        with db.read() as session:
            count = session.scalar(text("SELECT sum(numbackends) - 1 FROM pg_stat_database"))
        report("PostgreSQL", f"connections with {HELD} runs in progress", count)

        lab.kill(lab.worker)
        held = lock_seconds(db)
        report("PostgreSQL", "time for which a claim keeps others out", f"{1000 * held:.2f} ms")


def lock_seconds(db, claims=500):
    """From taking the lock on claims until the commit has returned, with 60 people waiting."""
    fill(db, [people.create(db, f"person {n}") for n in range(60)], 2 * claims)
    seat, taken, total = queue.Seat("worker", 2, ("mlp",), 30, Limits()), [], 0.0

    @event.listens_for(db.engine, "after_cursor_execute")
    def note(connection, cursor, statement, *_):
        if "pg_advisory_xact_lock" in statement:
            taken.append(time.perf_counter())

    for _ in range(claims):
        claim = queue.claim(db, seat)
        total += time.perf_counter() - taken[-1]
        Lease(db, seat, claim).end(queue.CANCELLED)
    return total / claims


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        for workers in (1, 2, 4):
            throughput(deployment, workers)
        if deployment == "deployed":
            cost_to_postgresql()
