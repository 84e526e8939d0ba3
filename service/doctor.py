"""Looking over each part of a lab, and saying what to do about any that is broken."""

import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

import httpx
from sqlalchemy import make_url
from sqlalchemy.exc import DatabaseError

import hebblab.migrations as migrations
from hebblab import discovery
from hebblab.broker.tickets import Tickets
from hebblab.errors import Refusal, listing
from hebblab.kernels.sources import cache_folder
from hebblab.registry import Registry, installed
from hebblab.settings import GB, MB, Settings
from hebblab.store import workers
from hebblab.store.database import RESERVE_BYTES, Database, Unavailable, cause


class Finding(NamedTuple):
    part: str
    ok: bool
    detail: str


def examine(settings: Settings) -> Iterator[Finding]:
    db, registry = Database(settings.database_url), installed(settings.plugins_dir)
    yield (database := _database(db, settings))
    if db.file and db.file.exists():
        yield _disk(db)
    yield _broker(settings)
    yield _api(settings)
    if database.ok:
        yield (crew := _workers(db, registry))
        if crew.ok:
            yield _queue(db)
    good = f"{len(registry.rules)} rules: {listing(registry.rules, 30)}"
    yield Finding("plugins", not registry.problems, " ".join(registry.complaints) or good)
    yield _cache()


def _database(db: Database, settings: Settings) -> Finding:
    where = db.file or make_url(settings.database_url).set(query={}).render_as_string()
    try:
        migrations.check(db)
    except Refusal as error:
        return Finding("database", False, f"{where}: {error}")
    except (*Unavailable, DatabaseError) as error:
        remedy = "Check that it is running, and HEBBLAB_DATABASE_URL or --data-dir."
        return Finding("database", False, f"{where}: {cause(error)}. {remedy}")
    return Finding("database", True, str(where))


def _disk(db: Database) -> Finding:
    free = shutil.disk_usage(str(db.file)).free
    if free < 5 * RESERVE_BYTES:
        return Finding(
            "disk", False, f"only {free / MB:,.0f} MB is free. Make room, or delete runs."
        )
    return Finding("disk", True, f"{free / GB:,.1f} GB is free")


def _broker(settings: Settings) -> Finding:
    tickets = Tickets(settings.broker_url)
    tickets.ring()
    if tickets.problem:
        remedy = "Check that it is running, and HEBBLAB_BROKER_URL. Runs wait until it is back."
        return Finding("broker", False, f"{tickets.problem.rstrip('.')}. {remedy}")
    return Finding("broker", True, f"{settings.broker_url.partition(':')[0]} takes tickets")


def _api(settings: Settings) -> Finding:
    ours = [s.url for s in discovery.running() if s.token_file == str(settings.token_file)]
    url = ours[0] if ours else settings.local_url
    try:
        httpx.get(f"{url}/healthz", timeout=10, trust_env=False).raise_for_status()
    except httpx.HTTPError as error:
        remedy = "Start `hebblab serve` or `hebblab api`, or set HEBBLAB_PORT."
        return Finding("api", False, f"{url}: {str(error).partition(chr(10))[0]}. {remedy}")
    return Finding("api", True, url)


def _workers(db: Database, registry: Registry) -> Finding:
    crew = workers.live(db)
    if not crew:
        return Finding(
            "workers", False, "none is alive. Start `hebblab serve` or `hebblab worker`."
        )
    faults = [f"{worker.name}: {problem}" for worker in crew for problem in worker.problems]
    for worker in crew:
        shared = sorted(worker.rules.keys() & registry.rules.keys())
        if stale := [n for n in shared if worker.rules[n] != registry.rules[n].source_hash]:
            faults.append(f"{worker.name} has other code for {listing(stale)}. Restart it.")
    good = f"{len(crew)} alive, with {sum(worker.slots for worker in crew)} slots"
    return Finding("workers", not faults, " ".join(faults) or good)


def _queue(db: Database) -> Finding:
    held, served = workers.running(db), {rule for w in workers.live(db) for rule in w.rules}
    if late := [job.run_id for job in held if job.lease < -5]:
        detail = f"the leases of {listing(late)} have run out. The API frees them: is it running?"
        return Finding("queue", False, detail)
    if orphans := sorted(set(workers.waiting_rules(db)) - served - {""}):
        return Finding("queue", False, f"runs wait for {listing(orphans)}, which no worker has.")
    waiting = sum(person.runs for person in workers.waiting(db))
    return Finding("queue", True, f"{len(held):,} running, {waiting:,} waiting")


def _cache() -> Finding:
    folder = cache_folder()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        return Finding("kernel cache", False, f"cannot write in {folder}. Set HEBBLAB_CACHE_DIR.")
    return Finding("kernel cache", True, str(folder))
