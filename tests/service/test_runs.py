"""Runs over HTTP, on both deployments."""

import io
import json
import math
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from support.servers import until
from support.specs import TINY, assert_as_if_undisturbed, running, saved, scripted


def strict(response):
    return json.loads(response.text, parse_constant=lambda name: pytest.fail(f"bare {name}"))


@pytest.mark.parametrize(
    ("rule", "dataset", "score", "low", "high"),
    [
        ("perceptron", "wine", "test_accuracy", 0.9, 1),
        ("widrow_hoff", "diabetes", "test_r2", 0.3, 1),
        ("mlp", "iris", "test_accuracy", 0.9, 1),
        ("elman", "elman_sentences", "train_accuracy", 0.1, 1),
        ("hopfield", "pictures", "train_accuracy", 1, 1),
        ("competitive", "clouds", "train_purity", 0.8, 1),
        ("som", "iris", "quantization_error", 0, 0.5),
    ],
)
def test_each_rule_learns_with_its_defaults(me, rule, dataset, score, low, high):
    run = me.train({"rule": rule, "data": {"dataset": dataset}, "seed": 0})
    assert low <= run.summary[score] <= high
    assert_as_if_undisturbed(run)


def test_a_run_has_the_fields_that_scripts_rely_on(me):
    spec = {"rule": "widrow_hoff", "data": {"dataset": "iris"}, "name": "first", "tags": ["t"]}
    response = me.http.post("/runs", params={"wait": 100}, json=spec)
    run = strict(response)
    assert (response.status_code, response.headers["Location"]) == (
        201,
        f"/api/v1/runs/{run['id']}",
    )
    assert (run["name"], run["status"], run["stop_reason"]) == ("first", "succeeded", "epochs")
    assert (run["condition"], run["error"], run["epoch"]) == (None, None, run["spec"]["epochs"])
    assert run["spec"]["params"]["learning_rate"] > 0  # chosen from the data
    assert (run["spec"]["data"]["target"], run["spec"]["data"]["test"]) == ("species", 0.2)
    assert {"data_hash", "source_hash", "plugin_version"} <= run["provenance"].keys()
    assert run["provenance"]["libraries"]["numpy"] == np.__version__
    times = [datetime.fromisoformat(run[name]) for name in ("created", "started", "ended")]
    assert times == sorted(times)
    assert abs(datetime.now(UTC) - times[0]).total_seconds() < 600
    np.testing.assert_equal(me.train(run["spec"]).weights(), me.run(run["id"]).weights())


def test_sonar_as_uploaded_gives_about_ninety_percent_and_compares(me, shared):
    train, test = (me.upload(shared / f"data/sonar/sonar-{part}.csv") for part in ("train", "test"))
    assert (train["rows"], len(train["columns"])) == (104, 61)
    params = {
        "activation": "logistic",
        "output_activation": "logistic",
        "loss": "squared",
        "optimizer": "sgd",
        "batch_size": 1,
        "learning_rate": 2.0,
        "momentum": 0,
        "init_range": 0.3,
        "error_tolerance": 0.2,
    }
    data = {"dataset": train["id"], "test": test["id"], "scale": "none"}
    spec = {"rule": "mlp", "data": data, "epochs": 300}
    runs = [me.train(spec | {"params": params | {"hidden": [12]}, "seed": s}) for s in range(10)]
    assert 0.88 < np.mean([run.summary["test_accuracy"] for run in runs]) < 0.94
    small = me.train(spec | {"params": params | {"hidden": [2]}, "seed": 0})
    comparison = me.compare([small, runs[0]])
    assert comparison.differences == {"params.hidden": [[2], [12]]}
    assert comparison.curves[small.id]["values"] == small.metrics()["train_loss"]


def test_predicting_uses_the_stored_encoding_even_after_the_data_is_deleted(me, tmp_path):
    rows = [
        f"{w},{h * 1000},{'wide' if w > h else 'tall'}"
        for w in range(8)
        for h in range(8)
        if w != h
    ]
    (tmp_path / "boxes.csv").write_text("\n".join(["width,height,shape", *rows]))
    dataset = me.upload(tmp_path / "boxes.csv")
    run = me.train({"rule": "mlp", "data": {"dataset": dataset["id"]}, "seed": 1})
    me.delete_dataset(dataset["id"])
    by_place = run.predict([[7, 1000], [1, 7000]])
    assert by_place["predictions"] == ["wide", "tall"]
    assert run.predict([{"height": 1000, "width": 7}, {"height": 7000, "width": 1}]) == by_place
    refused = me.http.post(f"/runs/{run.id}/predict", json={"inputs": [{"width": 7}]})
    assert refused.status_code == 422
    assert "height" in refused.json()["detail"]
    assert np.sum(run.confusion()["test"]["counts"]) in (11, 12)


def test_only_weights_are_downloaded(me):
    params = {"hidden": [5], "optimizer": "adam"}
    run = me.train({"rule": "mlp", "params": params, "data": TINY})
    archive = np.load(io.BytesIO(me.http.get(f"/runs/{run.id}/weights").content))
    shapes = {name: archive[name].shape for name in archive}
    assert shapes == {"W1": (5, 3), "b1": (5,), "W2": (2, 5), "b2": (2,)}


def test_non_finite_metrics_come_back_distinct_in_strict_json(me):
    run = me.train(scripted(4, extra=[1.5, "inf", "-inf", "nan"]))
    wanted = [1.5, "Infinity", "-Infinity", "NaN"]
    assert strict(me.http.get(f"/runs/{run.id}/metrics"))["metrics"]["extra"] == wanted
    assert strict(me.http.get(f"/runs/{run.id}"))["summary"]["extra"] == "NaN"
    compared = strict(me.http.get("/compare", params={"runs": run.id, "metric": "extra"}))
    assert compared["curves"][run.id]["values"] == wanted
    np.testing.assert_equal(run.metrics()["extra"], [1.5, math.inf, -math.inf, math.nan])


def test_thinning_keeps_a_spike_and_both_ends(me):
    run = me.train(scripted(5000, spike_at=2347))
    curve = me.compare([run], points=100).curves[run.id]
    assert run.metrics(points=100) == {"epoch": curve["epoch"], "train_loss": curve["values"]}
    assert (curve["last"], curve["best"]) == (
        {"epoch": 5000, "value": 0.1},
        {"epoch": 1, "value": 0.1},
    )
    points = dict(zip(curve["epoch"], curve["values"], strict=True))
    assert len(points) <= 100
    assert (points[1], points[2347], points[5000]) == (0.1, 40, 0.1)
    assert len(run.metrics()["epoch"]) == 5000


def test_a_long_history_comes_back_whole(me):
    spec = {"rule": "widrow_hoff", "data": {"dataset": "xor"}, "epochs": 250_001}
    assert_as_if_undisturbed(run := me.train(spec))
    assert me.compare([run]).curves[run.id]["values"] == run.metrics()["train_loss"]


def test_nan_and_missing_scores_sort_last_both_ways_across_pages(me):
    specs = [scripted(1, losses=[0.3]), scripted(1, losses=["nan"]), scripted(0), scripted(1)]
    high, nan, none, low = (me.train(spec).id for spec in specs)
    for sort, first in (("summary.train_loss", [low, high]), ("-summary.train_loss", [high, low])):
        for limit in (1, 2, 3, 10):
            found = me.connection.items("/runs", sort=sort, limit=limit)
            assert [run["id"] for run in found] == [*first, none, nan]
    assert [run.id for run in me.runs(status="diverged")] == [nan]
    assert [run.id for run in me.runs(rule="mlp")] == []


@pytest.mark.parametrize("sort", ["created", "ended", "epoch", "name", "status", "train_seconds"])
def test_paging_visits_every_run_once_in_order(me, sort):
    names = ["b", None, "a", "b", None]
    for epochs, name in zip([2, 1, 2, 3, 1], names, strict=True):
        me.train(scripted(epochs) | {"name": name})
    for sign in ("", "-"):
        whole = list(me.connection.items("/runs", sort=sign + sort))
        assert list(me.connection.items("/runs", sort=sign + sort, limit=2)) == whole
        values = [run[sort] for run in whole if run[sort] is not None]
        assert values == sorted(values, reverse=bool(sign))
        assert len(whole) == 5


def test_metrics_and_weights_can_be_read_during_a_run_and_cancelling_keeps_them(me):
    run = saved(me.submit(scripted(10**6, seconds=0.01)))
    seen = run.metrics()["epoch"][-1]
    later = until(lambda: me.http.get(f"/runs/{run.id}/metrics?after={seen}").json()["epoch"])
    assert later[0] == seen + 1
    assert run.weights()["W"][0, 0] >= seen
    assert (run.cancel().wait(30).status, run.stop_reason) == ("cancelled", "cancelled")
    assert run.weights()["W"][0, 0] == run.epoch == len(run.metrics()["epoch"])
    assert "train_accuracy" in run.summary


def test_a_queued_run_shows_its_place_and_can_be_cancelled(me):
    busy = [running(me.submit(scripted(10**6, seconds=0.01))) for _ in range(2)]
    first, second = me.submit(scripted()), me.submit(scripted())
    assert [(run.status, run.place) for run in (first, second)] == [("queued", 1), ("queued", 2)]
    assert (first.cancel().status, first.epoch, second.refresh().place) == ("cancelled", 0, 1)
    assert me.http.get(f"/runs/{first.id}/weights").status_code == 409
    busy[0].delete()
    assert second.wait(30).status == "succeeded"
    assert me.http.get(f"/runs/{busy[0].id}").status_code == 404


def test_cancelling_an_ended_run_changes_nothing(me):
    run = me.train(scripted())
    before = run.fields
    assert run.cancel().fields == before


def test_what_an_unfinished_run_needs_cannot_be_deleted(me, tmp_path):
    (tmp_path / "d.csv").write_text("x,y,kind\n" + "1,2,a\n3,4,b\n" * 10)
    data = {"dataset": me.upload(tmp_path / "d.csv")["id"]}
    parent = me.train(scripted() | {"data": data})
    child = me.submit(scripted(10**6, seconds=0.01) | {"data": data, "from_run": parent.id})
    paths = [f"/datasets/{data['dataset']}", f"/runs/{parent.id}"]
    assert [me.http.delete(path).status_code for path in paths] == [409, 409]
    child.cancel().wait(30)
    assert [me.http.delete(path).status_code for path in paths] == [204, 204]


def test_a_comparison_says_when_losses_or_splits_differ(me):
    spec = {"data": {"dataset": "iris"}, "epochs": 2}
    runs = [me.train(spec | {"rule": rule, "seed": len(rule)}) for rule in ("mlp", "perceptron")]
    losses, splits = me.compare(runs).notices
    assert runs[0].loss in losses
    assert runs[1].loss in losses
    assert "split" in splits


def test_nothing_fails_while_runs_are_stored_and_polled_at_once(me):
    runs = [me.submit(scripted(150, seconds=0.01) | {"seed": seed}) for seed in range(4)]

    def poll(run):
        while not me.run(run.id).done:
            epochs = run.metrics()["epoch"]
            assert epochs == list(range(1, len(epochs) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(poll, runs))
    for run in runs:
        assert_as_if_undisturbed(run)
