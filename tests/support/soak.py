"""Submitting runs while processes and servers fail, then checking that none came to harm."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from sqlalchemy import select

from hebblab.store.database import Database
from hebblab.store.tables import Job
from support.labs import Deployed, descendants
from support.servers import until
from support.specs import assert_as_if_undisturbed, scripted

LEASE_SECONDS = 3


def a_process(lab, rng):
    """One that is training, if any is."""
    processes = until(lab.pool_processes)
    notes = {str(note) for note in lab.folder.glob("hebblab-worker-*/*/*.note") if note.read_text()}
    busy = [p for p in processes if notes & {file.path for file in p.open_files()}]
    return rng.choice(busy or processes)


def kill_child(lab, rng):
    a_process(lab, rng).kill()


def pause_child(lab, rng):
    (process := a_process(lab, rng)).suspend()
    time.sleep(LEASE_SECONDS + 1.5)
    process.resume()


def kill_worker(lab, rng):
    if isinstance(lab, Deployed):
        lab.kill(lab.worker)
        lab.worker = lab.spawn("worker")
    else:
        next(p for p in descendants(lab.api) if "--until-stdin-closes" in p.cmdline()).kill()


def kill_api(lab, rng):
    lab.api.send_signal(signal.SIGKILL)
    lab.api.wait()
    lab.start_api()


def flush_redis(lab, rng):
    lab.redis.ask("FLUSHALL")


def restart_redis(lab, rng):
    lab.redis.stop()
    time.sleep(1)
    lab.redis.start()


def restart_postgresql(lab, rng):
    lab.postgresql.stop()
    time.sleep(1)
    lab.postgresql.start()


def faults_of(lab):
    servers = [flush_redis, restart_redis, restart_postgresql] * isinstance(lab, Deployed)
    return [kill_child, pause_child, kill_worker, kill_api, *servers]


def spec_number(number):
    """Mostly quick runs of the built-in rules, with enough long ones for faults to land in."""
    if number % 10 == 0:
        return scripted(150, seconds=0.01) | {"seed": number}
    if number % 50 == 1:
        params = {"momentum": 0.9, "schedule": "linear", "hidden": [64]}
        spec = {"rule": "mlp", "params": params, "data": {"dataset": "digits"}, "epochs": 200}
    else:
        rule = ("mlp", "perceptron", "som", "widrow_hoff", "competitive")[number % 5]
        spec = {"rule": rule, "data": {"dataset": "moons"}, "epochs": 20}
    return spec | {"seed": number}


def recovering(db):
    with db.read() as session:
        return session.scalar(select(Job.id).where(Job.crashes > 0).limit(1))


def soak(lab, run_count, fault_count, seed=0):
    """Returns the count of each kind of fault, and how many runs they took from a worker."""
    rng, kinds = random.Random(seed), faults_of(lab)
    faults = [kinds[number % len(kinds)] for number in range(fault_count)]
    rng.shuffle(faults)
    people, probe = [lab.person() for _ in range(3)], lab.person()
    for person in (*people, probe):
        person.me()  # a client retries only a server that it has heard from
    probe.train(scripted(1))
    submitted, db = [], Database(lab.database_url)
    with ThreadPoolExecutor(3) as pool:
        for turn, fault in enumerate(faults):
            numbers = range(run_count * turn // fault_count, run_count * (turn + 1) // fault_count)
            batch = [pool.submit(people[n % 3].submit, spec_number(n)) for n in numbers]
            time.sleep(rng.uniform(0, 1.4))
            with suppress(psutil.NoSuchProcess):  # the last fault may have been enough for it
                fault(lab, rng)
            submitted += [future.result() for future in batch]
            assert probe.submit(scripted(1, seconds=1.2)).wait(120).status == "succeeded"
            # Three crashes with no checkpoint between them would fail a run, as they should.
            until(lambda: not recovering(db), 120)
    for run in submitted:
        run.wait(300)
    for run in submitted:
        assert_as_if_undisturbed(run)
    stored = [run.id for person in people for run in person.runs()]
    assert sorted(stored) == sorted(run.id for run in submitted)
    assert len(stored) == run_count
    log = lab.log.read_text()
    assert all(log.count(f"run {run_id}: succeeded") <= 1 for run_id in stored)
    return Counter(fault.__name__ for fault in faults), log.count("lost on attempt")
