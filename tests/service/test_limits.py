"""Limits, repeated requests, and plugins that misbehave."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.classes import small_dataset
from support.servers import until
from support.specs import TINY, assert_as_if_undisturbed, running, saved, scripted, train

FOREVER = scripted(10**6, seconds=0.01)


@pytest.fixture
def limit(lab, me):
    return lambda **limits: lab.admin.change_user(me.user["name"], limits=limits)


def test_a_repeated_submission_is_one_run_even_at_the_limit(me, limit):
    limit(queued_runs=1)

    def post(spec, key="k"):
        return me.http.post("/runs", json=spec, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(post, [FOREVER] * 6))
    assert {(r.status_code, r.json()["id"]) for r in responses} == {(201, next(me.runs()).id)}
    assert post(scripted()).status_code == 422
    assert post(FOREVER, "another").status_code == 429


def test_one_persons_key_means_nothing_to_another(lab, me):
    options = {"json": scripted(), "headers": {"Idempotency-Key": "same"}}
    assert len({one.http.post("/runs", **options).json()["id"] for one in (me, lab.person())}) == 2


def test_limits_are_for_one_person_and_can_be_put_back(lab, me, limit):
    limit(epochs=3, upload_bytes=1000, memory_bytes=10**6)
    large_file = {"file": ("d.csv", "x,kind\n" + "1,a\n2,b\n" * 5000)}
    wide = {"rule": "mlp", "params": {"hidden": [300, 300]}, "data": TINY, "epochs": 1}

    def statuses(http):
        requests = [("/runs", {"json": scripted(4)}), ("/runs", {"json": wide})]
        requests.append(("/datasets", {"files": large_file}))
        return [http.post(path, **options).status_code for path, options in requests]

    assert statuses(me.http) == [422, 422, 413]
    assert statuses(lab.person().http) == [201] * 3
    limit(epochs=None, upload_bytes=None, memory_bytes=None)
    assert statuses(me.http) == [201] * 3
    refused = lab.http.patch(f"/users/{me.user['id']}", json={"limits": {"epoch": 1}})
    assert "Did you mean 'epochs'" in refused.json()["detail"]


def test_past_the_storage_limit_runs_wait_and_deleting_lets_them_go_on(me, limit):
    dataset, old = small_dataset(me), me.train(scripted(20_000))
    limit(storage_bytes=me.me()["stored_bytes"] + 1000)
    run = me.submit(scripted(250, seconds=0.01))
    until(lambda: "storage limit" in (run.refresh().waiting_for or ""))
    assert me.http.post("/runs", json=scripted()).status_code == 413
    old.delete()
    assert_as_if_undisturbed(run)
    run.delete()
    me.delete_dataset(dataset)
    assert me.me()["stored_bytes"] == 0


@pytest.mark.parametrize(
    ("fault", "limits", "reason", "words"),
    [
        ("raise", {}, "error", "ZeroDivisionError"),
        ("exit", {}, "error", "SystemExit"),
        ("segfault", {}, "crashed", "Segmentation fault"),
        ("hang", {"run_seconds": 0.5}, "time_limit", "time limit of 0.5 s"),
        ("leak", {"memory_bytes": 10**8}, "memory_limit", "memory limit of 100 MB"),
    ],
)
def test_a_bad_plugin_costs_one_run_with_a_reason_and_a_traceback(
    lab, me, limit, fault, limits, reason, words
):
    limit(**limits)
    bystander = lab.person().submit(scripted(100, seconds=0.01))
    run = me.submit(scripted(fault=fault)).wait(120)
    assert (run.status, run.stop_reason) == ("failed", reason)
    assert words in run.error
    assert "misbehave" in run.traceback
    assert_as_if_undisturbed(bystander)


def test_a_run_at_its_time_limit_keeps_what_it_has_learnt(me, limit):
    limit(run_seconds=0.5)
    run = me.submit(FOREVER).wait(60)
    assert (run.status, run.stop_reason) == ("failed", "time_limit")
    assert run.weights()["W"][0, 0] == run.epoch > 0


def test_a_hung_run_is_cancelled_by_force(me):
    assert running(me.submit(scripted(fault="hang"))).cancel().wait(30).status == "cancelled"


def test_a_plugin_that_fails_in_predicting_costs_that_request(me):
    run = me.train(scripted())
    for fault, words in (("raise", "ZeroDivisionError"), ("segfault", "crashed")):
        question = {"inputs": TINY["inputs"], "params": {"predict_fault": fault}}
        response = me.http.post(f"/runs/{run.id}/predict", json=question)
        assert response.status_code == 424
        assert words in response.json()["detail"]
        assert len(run.predict(TINY["inputs"])["predictions"]) == 3


@pytest.mark.parametrize("seconds", [0.01, 1000], ids=["short epochs", "endless epochs"])
def test_a_flood_from_one_person_holds_up_nobody_else(lab, me, seconds):
    flood = [me.submit(scripted(10**6, seconds=seconds)) for _ in range(6)]
    for run in flood[:2]:
        running(run)
    for run in [lab.person().submit(scripted()) for _ in range(5)]:
        assert run.wait(60).status == "succeeded"
    assert lab.admin.cancel_queued(owner=me.user["name"]) == 6
    assert {run.wait(60).status for run in flood} == {"cancelled"}


def test_a_long_run_gives_way_and_resumes_bit_for_bit(lab, me):
    mine = [saved(me.submit(FOREVER | {"seed": seed})) for seed in range(2)]
    theirs = lab.person().submit(FOREVER)
    run = until(
        lambda: next((r for r in mine if f"{r.id}: handed back" in lab.log.read_text()), None)
    )
    theirs.cancel()
    saved(run, run.refresh().epoch + 1).cancel().wait(60)
    unbroken = train(scripted(run.epoch) | {"seed": run.spec["seed"]})
    assert run.weights()["W"].tobytes() == unbroken.weights["W"].tobytes()
    assert run.metrics()["epoch"] == list(range(1, run.epoch + 1))
