"""Claims, leases and fair shares, on both databases."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import func, select, update

from hebblab.settings import Limits
from hebblab.store import blobs, enqueuing, fairness, metrics, people, queue, repeats, runs
from hebblab.store.lease import Lease, Lost
from hebblab.store.tables import Chunk, Job, Piece, Run, User

SEAT = queue.Seat("worker", 100, ("mlp",), 30, Limits())
OUTLINE = {"loss": "squared", "notices": [], "provenance": {}}


def queued(db, owner, count=1, rule="mlp"):
    plan = SimpleNamespace(resolved=lambda: {"rule": rule, "seed": 0, "data": {}}, stated=list)
    needed = enqueuing.Needed()
    return [enqueuing.create(db, owner, Limits(), plan, OUTLINE, needed) for _ in range(count)]


def status(db, run_id):
    return scalar(db, select(Run.status).where(Run.id == run_id))


def held(db, seat=SEAT):
    return Lease(db, seat, queue.claim(db, seat))


def change(db, table, *conditions, **values):
    with db.write() as session:
        session.execute(update(table).where(*conditions).values(values))


def scalar(db, query):
    with db.read() as session:
        return session.scalar(query)


def used(db, user, seconds):
    with db.write() as session:
        fairness.charge(session, user.id, seconds)


def save(lease, first, last, checkpoint=b"state", **fields):
    losses = {"train_loss": np.arange(first, last + 1, dtype=float)}
    lease.save(checkpoint, {"epoch": last, **fields}, losses)


@pytest.fixture
def ann(db):
    return people.create(db, "ann")


@pytest.fixture
def bob(db):
    return people.create(db, "bob")


def test_claims_made_at_once_are_shared_by_person(db):
    for name in "abc":
        queued(db, people.create(db, name), 6)
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: queue.claim(db, SEAT), range(6)))
    assert sorted(Counter(claim.owner_id for claim in claims).values()) == [2, 2, 2]
    assert len({claim.work_id for claim in claims}) == 6


def test_less_recent_use_goes_first_and_old_use_fades(db, ann, bob):
    (of_ann,), (of_bob, _) = queued(db, ann), queued(db, bob, 2)
    used(db, ann, 100)
    used(db, bob, 50)
    lease = held(db)
    assert lease.claim.work_id == of_bob
    lease.end(queue.CANCELLED)
    change(db, User, User.id == ann.id, used_at=User.used_at - 3600)
    assert held(db).claim.work_id == of_ann


def test_ones_own_single_run_goes_ahead_of_ones_own_study(db, ann):
    queued(db, ann, 3)
    change(db, Job, priority=1)
    of_the_study = held(db)
    assert of_the_study.news() is None
    (single,) = queued(db, ann)
    assert of_the_study.news() == "give_way"
    assert held(db).claim.work_id == single


def test_a_run_gives_way_only_to_a_better_claim(db, ann, bob):
    queued(db, ann, 3)
    first, second = held(db), held(db)
    assert first.news() is None
    queued(db, bob, 2)
    used(db, bob, 1000)
    assert first.news() == "give_way"  # ann has two running, and bob none
    first.release()
    assert second.news() is None  # bob has used far more
    used(db, ann, 2000)
    assert second.news() == "give_way"


def test_the_spare_process_serves_only_people_with_nothing_running(db, ann, bob):
    seat = replace(SEAT, slots=1)
    queued(db, ann, 2)
    assert not held(db, seat).claim.spare
    assert queue.claim(db, seat) is None
    (of_bob,) = queued(db, bob)
    spare = held(db, seat).claim
    assert (spare.work_id, spare.spare) == (of_bob, True)


def test_a_run_reaches_only_a_worker_that_has_its_rule(db, ann):
    (rare,), (usual,) = queued(db, ann, rule="rare"), queued(db, ann)
    assert held(db).claim.work_id == usual
    assert queue.claim(db, SEAT) is None
    assert held(db, replace(SEAT, rules=["rare"])).claim.work_id == rare


def test_places_foretell_the_order_of_claims(db, ann, bob):
    ids = queued(db, ann, 5) + queued(db, bob, 2) + queued(db, people.create(db, "cy"), 3)
    with db.read() as session:
        places = {
            run_id: fairness.place(session, run_id, SEAT.rules, SEAT.limits) for run_id in ids
        }
    assert [places[held(db).claim.work_id] for _ in ids] == list(range(1, 11))


def test_a_late_writer_writes_nothing(db, ann):
    (run_id,) = queued(db, ann)
    late = held(db)
    save(late, 1, 3, b"kept")
    queue.sweep(db)
    assert status(db, run_id) == "running"
    change(db, Job, lease_ends=0)
    queue.sweep(db)
    for _ in ("while it waits", "once another holds it"):
        for write in (late.renew, late.release, late.start_over, lambda: save(late, 4, 9)):
            with pytest.raises(Lost):
                write()
        assert late.news() == "lost"
        queue.claim(db, SEAT)
    assert (runs.get(db, ann, run_id).epoch, runs.checkpoint(db, run_id)) == (3, b"kept")
    assert list(metrics.read(db, run_id)["train_loss"]) == [1, 2, 3]


def test_three_crashes_with_no_checkpoint_between_fail_a_run(db, ann):
    (run_id,) = queued(db, ann)
    statuses = []
    for attempt in range(1, 6):
        lease = held(db)
        if attempt == 3:
            save(lease, 1, 2)
        queue.crashed(db, lease.claim.job_id, attempt, run_id, queue.failure("Bang."))
        statuses.append(status(db, run_id))
    assert statuses == ["queued"] * 4 + ["failed"]
    assert runs.get(db, ann, run_id).error == "Bang. That happened 3 times in a row."


def test_last_words_that_come_after_the_sweep_still_explain_the_failure(db, ann):
    (run_id,) = queued(db, ann)
    for _ in range(3):
        claim = held(db).claim
        with db.write() as session:
            session.execute(update(Job).values(lease_ends=0))
        queue.sweep(db)
    assert runs.get(db, ann, run_id).error.startswith("Its worker stopped answering.")
    crash = queue.failure("It hung.", "line 7", "crashed")
    queue.crashed(db, claim.job_id, claim.attempt, run_id, crash)
    run = runs.get(db, ann, run_id)
    assert (run.error, run.traceback) == ("It hung. That happened 3 times in a row.", "line 7")


def test_a_repeat_does_not_wait_for_the_worker_that_is_storing_the_first(db, ann):
    plan = SimpleNamespace(resolved=lambda: {"rule": "mlp", "seed": 0, "data": {}}, stated=list)
    request = db, ann, Limits(), plan, OUTLINE | {"request_key": "k"}, enqueuing.Needed()
    enqueuing.create(*request)
    with ThreadPoolExecutor() as thread, db.write() as session:
        session.execute(update(Run).values(status="succeeded"))
        repeat = thread.submit(enqueuing.create, *request)
        if not db.file:  # SQLite has one writer at a time
            assert isinstance(repeat.exception(8), repeats.Repeated)
    assert isinstance(repeat.exception(), repeats.Repeated)


def test_a_cancelled_run_whose_worker_is_dead_still_ends(db, ann):
    (run_id,) = queued(db, ann)
    lease = held(db)
    runs.cancel(db, ann, run_id, grace_seconds=-3)
    lease.renew()
    queue.sweep(db)
    assert status(db, run_id) == "cancelled"


def test_a_large_checkpoint_replaces_the_last_and_deleting_frees_it_all(db, ann):
    (run_id,) = queued(db, ann)
    lease, rng = held(db), np.random.default_rng(0)
    for epoch in (1, 2):
        content = rng.bytes(2 * blobs.PIECE_BYTES + epoch)
        save(lease, epoch, epoch, content)
    assert runs.checkpoint(db, run_id) == content
    assert scalar(db, select(func.count(Piece.blob))) == 3
    assert scalar(db, select(User.stored_bytes)) == pytest.approx(len(content), abs=100)
    runs.remove(db, ann, run_id)
    assert scalar(db, select(func.count(Piece.blob))) == scalar(db, select(User.stored_bytes)) == 0
    db.reclaim()
    assert db.file is None or db.file.stat().st_size < 600_000


def test_merging_chunks_changes_no_metric(db, ann):
    (run_id,) = queued(db, ann)
    lease, ends = held(db), [0, 1, 5, 400_000, 700_000, 700_003]
    for before, last in pairwise(ends):
        save(lease, before + 1, last)
    metrics.merge(db, run_id)
    assert scalar(db, select(func.count(Chunk.run_id))) == 2
    for after in (0, 3, 400_000, 700_002):
        wanted = np.arange(after + 1, 700_004)
        np.testing.assert_array_equal(metrics.read(db, run_id, after)["train_loss"], wanted)
