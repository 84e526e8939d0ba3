"""Analyses in the queue, and waypoints, on both databases, with the worker's code run here."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select, update

import hebblab
from hebblab import strict_json
from hebblab.analyses.kinds import KINDS
from hebblab.analyses.orders import Later, Order
from hebblab.analyses.replays import Wanted
from hebblab.errors import Refusal, TooMany
from hebblab.registry import installed
from hebblab.service import experimenting
from hebblab.settings import Limits
from hebblab.store import analyses, enqueuing, people, queue, runs, waypoints
from hebblab.store.analyses import Asked, Result
from hebblab.store.lease import Lease, Lost
from hebblab.store.reading import Reader
from hebblab.store.tables import Analysis, Dataset, Job, Piece, Run, Study, User
from hebblab.store.waypoints import Waypoint
from hebblab.training import loop, replaying
from hebblab.training.plan import plan_run
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec
from hebblab.worker import analysing, recording

SEAT = queue.Seat("worker", 100, ("mlp",), 30, Limits())
PARAMS = {"hidden": [3], "momentum": 0.5}
SPEC = {"rule": "mlp", "params": PARAMS, "data": {"dataset": "iris"}, "epochs": 40, "seed": 1}
GRACE = SimpleNamespace(grace_seconds=60)
NOISE = {"levels": [0, 1], "repeats": 3}


@pytest.fixture
def ann(db):
    return people.create(db, "ann")


@pytest.fixture
def hasty(monkeypatch):
    """Every epoch and step is saved, and work gives way at once."""
    monkeypatch.setattr(loop, "CALL_SECONDS", 0)
    monkeypatch.setattr(recording, "SAVE_SECONDS", 0)
    monkeypatch.setattr(recording, "SAVING_SHARE", 1e9)


def submit(db, owner):
    plan = plan_run(RunSpec.model_validate(SPEC), installed(), installed().dataset)
    return enqueuing.create(db, owner, Limits(), plan, outline(plan), enqueuing.Needed())


def ask(db, owner, run_id, kind="probe", request=None, **more):
    request = request or {"probe": "noise", "settings": NOISE, "run": run_id}
    return analyses.create(db, owner, Limits(), Asked(kind, "test", request, run_id, **more), {})


def take(db, lease=None, **news):
    """Do the next job, with a heartbeat that has this news."""
    lease = lease or Lease(db, SEAT, queue.claim(db, SEAT))
    calm = {"ending": None, "lost": False, "leaving": False, "in_the_way": False}
    do = recording.train if lease.claim.kind == "train" else analysing.analyse
    do(lease, installed(), SimpleNamespace(limits=Limits(), **calm | news))
    return lease


def scalar(db, query):
    with db.read() as session:
        return session.scalar(query)


def assert_counted(db):
    """What people are charged is what is stored."""
    charged = scalar(db, select(func.sum(User.stored_bytes)))
    sums = [scalar(db, select(func.sum(kind.stored_bytes))) or 0 for kind in (Run, Analysis)]
    assert charged == sum(sums)
    pieces = select(func.sum(func.length(Piece.content))).where(Piece.analysis_id.is_not(None))
    requests = scalar(db, select(func.sum(Analysis.request_bytes)))
    assert (scalar(db, pieces) or 0) + (requests or 0) == sums[1]


def test_a_probe_awaits_its_run_gives_way_and_outlives_its_workers(db, ann, hasty):
    run_id = submit(db, ann)
    probe_id = ask(db, ann, run_id, awaited=[run_id])
    training = Lease(db, SEAT, queue.claim(db, SEAT))
    assert (queue.claim(db, SEAT), training.news()) == (None, None)
    take(db, training)
    shares = []
    while analyses.unfinished(db, probe_id):
        assert_counted(db)
        shares.append(analyses.get(db, ann, probe_id).progress)
        for _ in range(queue.MOST_CRASHES - 1):
            dead = Lease(db, SEAT, queue.claim(db, SEAT))
            queue.crashed(
                db, dead.claim.job_id, dead.claim.attempt, probe_id, queue.failure("Died.")
            )
        take(db, in_the_way=True)
        with pytest.raises(Lost):
            dead.save_analysis(b"late", {})
    assert shares == [0, 0.25, 0.5, 0.75]
    report = strict_json.loads(analyses.result(db, analyses.get(db, ann, probe_id)).content)
    assert report["tables"] == hebblab.train(SPEC).probe("noise", **NOISE)["tables"]
    assert_counted(db)


def test_analyses_take_their_owners_share(db, ann):
    bob, run_id = people.create(db, "bob"), submit(db, ann)
    take(db)
    for _ in range(3):
        ask(db, ann, run_id)
    first, _ = (Lease(db, SEAT, queue.claim(db, SEAT)) for _ in range(2))
    of_bob = submit(db, bob)
    assert first.news() == "give_way"
    assert queue.claim(db, SEAT).work_id == of_bob
    with pytest.raises(TooMany, match="limit of 3"):
        analyses.create(db, ann, Limits(queued_runs=3), Asked("probe", "one more", {}), {})
    used = scalar(db, select(User.used_seconds).filter_by(id=ann.id))
    take(db, first)
    assert scalar(db, select(User.used_seconds).filter_by(id=ann.id)) != used


def test_work_can_leave_until_runs_have_ended(db, ann, monkeypatch):
    def staged(order):
        run_id = order.journal.step("submit", lambda: submit(db, ann))
        if runs.unfinished(db, run_id):
            raise Later([run_id])
        return Result(run_id.encode(), "text/plain")

    monkeypatch.setitem(KINDS, "staged", staged)
    asked = ask(db, ann, None, "staged")
    kinds = [take(db).claim.kind for _ in range(3)]
    assert (kinds, queue.claim(db, SEAT)) == (["staged", "train", "staged"], None)
    only_run = scalar(db, select(Run.id)).encode()
    assert analyses.result(db, analyses.get(db, ann, asked)) == (only_run, "text/plain")


def experiment(db, owner, name, **options):
    request = {"experiment": name, "options": options, "files": {}, "group": None}
    return ask(db, owner, None, "experiment", request)


def test_an_experiments_own_sums_give_way_and_go_on(db, ann, hasty):
    options = {"seeds": 2, "generations": 20}
    asked, turns = experiment(db, ann, "symmetry", **options), 0
    while analyses.unfinished(db, asked):
        turns += bool(take(db, in_the_way=True))
    checks = strict_json.loads(analyses.stored(db, asked))["checks"]
    assert turns == 3 * 2
    assert checks == hebblab.experiment("symmetry", **options).outline()["checks"]


def test_a_turn_that_is_lost_with_its_worker_queues_nothing_twice(db, ann):
    experiment(db, ann, "noise-cancelling")
    claim, reader = queue.claim(db, SEAT), Reader(db, installed(), ann)
    for _ in range(2):
        with pytest.raises(Later):
            KINDS[claim.kind](Order(reader, Limits(), claim.spec, id=claim.work_id))
    assert [scalar(db, select(func.count(kind.id))) for kind in (Study, Dataset)] == [1, 1]


def test_a_study_that_is_queued_as_its_experiment_is_cancelled_is_cancelled_too(db, ann):
    asked = experiment(db, ann, "noise-cancelling")
    unaware = Lease(db, SEAT, queue.claim(db, SEAT))
    experimenting.cancel(SimpleNamespace(db=db, settings=GRACE), ann, asked)
    take(db, unaware)
    assert scalar(db, select(Run.status)) == analyses.get(db, ann, asked).status == "cancelled"


def test_deleting_an_experiment_that_has_ended_leaves_its_studies_to_go_on(db, ann):
    asked = experiment(db, ann, "noise-cancelling")
    take(db)
    analyses.cancel(db, ann, asked, 1)
    experimenting.remove(SimpleNamespace(db=db, settings=GRACE), ann, asked, with_studies=False)
    assert (scalar(db, select(Run.status)), scalar(db, select(Analysis.id))) == ("queued", None)


def test_a_worker_reads_only_what_the_owner_may(db, ann):
    bob, run_id = people.create(db, "bob"), submit(db, ann)
    asked = ask(db, bob, run_id, awaited=[run_id])
    take(db)
    take(db)
    with pytest.raises(Refusal, match="You can see no run") as refused:
        analyses.result(db, analyses.get(db, bob, asked))
    assert refused.value.status == 404


@pytest.mark.parametrize("how", ["cancel", "delete", "delete the run", "erase", "expire"])
def test_room_is_given_back_however_an_analysis_goes(db, ann, hasty, how):
    bob, run_id = people.create(db, "bob", admin=True), submit(db, ann)
    take(db)
    asked = ask(db, ann, run_id, lifetime=-1)
    take(db, in_the_way=True)
    ask(db, bob, run_id, rule="that no worker has")
    analyses.remove_expired(db)
    assert scalar(db, select(Piece.blob).filter_by(analysis_id=asked))
    {
        "cancel": lambda: analyses.cancel(db, ann, asked, 1),
        "delete": lambda: analyses.remove(db, ann, asked),
        "delete the run": lambda: runs.remove(db, ann, run_id),
        "erase": lambda: people.erase(db, bob, "ann"),
        "expire": lambda: take(db) and analyses.remove_expired(db),
    }[how]()
    assert not scalar(db, select(Piece.blob).filter_by(analysis_id=asked))
    assert scalar(db, select(func.count(Job.id))) == (how not in ("delete the run", "erase"))
    assert_counted(db)


@pytest.fixture
def long_run(db, ann, hasty, monkeypatch):
    """A run whose every epoch seems to take a second."""
    advance = loop.Loop.advance

    def slow(self):
        metrics = advance(self)
        self.progress.seconds = self.progress.epoch
        return metrics

    run_id = submit(db, ann)
    with monkeypatch.context() as patch:
        patch.setattr(loop.Loop, "advance", slow)
        take(db)
    return run_id


def test_a_replay_starts_from_the_nearest_waypoint(db, ann, long_run, monkeypatch):
    kept = [Waypoint(*one) for one in scalar(db, select(Run.waypoints))]
    assert [one.epoch for one in kept] == [5, 10, 15, 20, 25, 30, 35]
    pieces = scalar(db, select(func.sum(func.length(Piece.content))))
    assert pieces < runs.get(db, ann, long_run).stored_bytes < pieces + 2000
    local, trained = hebblab.train(SPEC), []
    expected = {epoch: local.weights_at(epoch) for epoch in (4, 5, 23, 40)}
    advance = loop.Loop.advance
    monkeypatch.setattr(
        loop.Loop, "advance", lambda s: trained.append(s.progress.epoch) or advance(s)
    )
    for epoch, weights in expected.items():
        state = replaying.state_at(*Reader(db, installed(), ann).replayable(long_run), epoch)
        np.testing.assert_equal({name: state[name] for name in weights}, weights)
    assert trained == [0, 1, 2, 3, 20, 21, 22, 35, 36, 37, 38, 39]


def test_a_queued_replay_gives_way_and_goes_on(db, ann, long_run):
    wanted = Wanted(run=long_run, epoch=14, excerpt={"epoch": 14, "first": 119, "count": 3})
    asked, turns = ask(db, ann, long_run, "replay", wanted.model_dump()), 0
    while analyses.unfinished(db, asked):
        turns += bool(take(db, in_the_way=True))
    sheet = strict_json.loads(analyses.result(db, analyses.get(db, ann, asked)).content)
    assert (turns, sheet) == (4, hebblab.train(SPEC).arithmetic(epoch=14, first=119, count=3))


def test_a_short_run_keeps_no_waypoint_nor_does_one_that_is_short_of_room(db, ann, monkeypatch):
    submit(db, ann)
    lease = Lease(db, SEAT, queue.claim(db, SEAT))
    lease.save(b"early", {"epoch": 1, "train_seconds": 4.9}, {})
    with db.write() as session:
        session.execute(update(User).values(stored_bytes=Limits().storage_bytes // 2))
    lease.save(b"crowded", {"epoch": 2, "train_seconds": 60}, {})
    lease.save(b"last", {"epoch": 3, "train_seconds": 90, "status": "succeeded"}, {})
    assert scalar(db, select(Run.waypoints)) is None
    assert scalar(db, select(func.count(Piece.blob))) == 1


@given(st.integers(50, 3000), st.sampled_from([1, 30_000_000, 150_000_000, 250_000_000]))
def test_waypoints_stay_few_and_evenly_spread(length, size):
    kept = []
    for second in range(1, length):
        if waypoints.due(kept, new := Waypoint(second, second, "", size)):
            kept = waypoints.thinned([*kept, new])
    assert len(kept) <= 8
    assert len(kept) * size <= 200_000_000
    if size == 1:
        assert np.diff([0, *(one.seconds for one in kept), length]).max() <= length / 4
