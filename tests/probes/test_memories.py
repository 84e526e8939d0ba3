"""Basins, spurious states and forgetting, against theory and against ordinary runs."""

from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.linalg import hadamard

import hebblab

RNG = np.random.default_rng(6)


def memory(patterns, rule="hopfield", **more):
    return hebblab.train({"rule": rule, "data": {"inputs": patterns.tolist(), **more}, "seed": 1})


@pytest.mark.parametrize("rule", ["hopfield", "hebb"])
def test_one_patterns_basin_reaches_half_way(rule):
    run = memory(RNG.integers(2, size=(1, 25)), rule)
    report = run.probe("basins", shares=[0.56, 0, 0.44, 1])
    found = [(row["bits"], row["recalled"], row["overlap"]) for row in report.table()]
    assert found == [(0, 1, 1), (11, 1, 1), (14, 0, -1), (25, 0, -1)]
    assert report.table("patterns") == [{"pattern": 1, "radius": 0.44}]
    assert run.probe("basins", cue="unknown", shares=[0.92]).table()[0]["recalled"] == 1


def test_recall_from_cues_is_as_likely_as_counting_them_all_shows():
    patterns = RNG.choice([-1, 1], (2, 9))
    run, how = memory(patterns), {"recall": "synchronous"}
    flips = np.array([f for f in product([1, -1], repeat=9) if f.count(-1) == 2])
    back = [np.all(run.predict(x * flips, how)["predictions"] == x, 1).mean() for x in patterns]
    [row] = run.probe("basins", shares=[2 / 9], repeats=1000, params=how).table()
    assert 0 < np.mean(back) < 1
    assert row["recalled"] == pytest.approx(np.mean(back), abs=0.04)


def test_a_memory_of_pairs_must_recall_the_other_half():
    run = memory(RNG.integers(2, size=(1, 7)), "bam", targets=[[1, 0, 0]])
    rows = run.probe("basins", shares=[3 / 7, 4 / 7]).table()
    assert [row["overlap"] for row in rows] == [1, -1]
    states = run.probe("spurious").table("states")
    assert {(row["kind"], row["bits"]) for row in states} == {
        ("stored", "100"),
        ("reversed", "011"),
    }


def test_three_orthogonal_patterns_make_their_reverses_and_eight_mixtures():
    patterns = hadamard(64)[[1, 2, 4]]
    report = memory(patterns).probe("spurious", starts=1500)
    kinds = {row["kind"]: row for row in report.table()}
    assert [kinds[kind]["states"] for kind in ("stored", "reversed", "mixture")] == [3, 3, 8]
    assert sum(row["share"] for row in kinds.values()) == pytest.approx(1)
    assert kinds["stored"]["share"] == pytest.approx(kinds["reversed"]["share"], abs=0.08)
    W = (patterns.T @ patterns - 3 * np.eye(64)) / 64
    for row in report.table("states"):
        state = np.array([*row["bits"]], int) * 2 - 1
        assert (state * (W @ state) >= 0).all()
        assert row["energy"] == pytest.approx(-state @ W @ state / 2)
        assert row["overlap"] == patterns[row["nearest"] - 1] @ state / 64
        assert abs(row["overlap"]) == (0.5 if row["kind"] == "mixture" else 1)


def test_a_cycle_is_no_state_of_rest():
    """Synchronous recall of one pattern cycles just when half of the bits are wrong."""
    run = memory(np.array([[1, -1, 1, 1]]))
    report = run.probe("spurious", starts=4000, params={"recall": "synchronous"})
    assert report.table()[-1]["share"] == pytest.approx(comb(4, 2) / 16, abs=0.03)


OLD = {"inputs": RNG.integers(2, size=(6, 9)).tolist(), "targets": np.eye(6, 4).tolist()}
NEW = {"inputs": RNG.integers(2, size=(3, 9)).tolist(), "targets": (1 - np.eye(3, 4)).tolist()}
PARAMS = {"hidden": [5], "momentum": 0.5, "schedule": "constant"}
SPEC = {"rule": "mlp", "params": PARAMS, "epochs": 60, "seed": 2}


def outputs(run, data):
    return np.array(run.predict(data["inputs"])["outputs"])


def test_forgetting_follows_a_run_that_continues_on_the_new_data():
    run = hebblab.train(SPEC | {"data": OLD})
    report = run.probe("forgetting", data=NEW, epochs=40, points=6, metric="mse")
    assert len(report.table()) <= 2 * 7
    assert (report.table()[0]["epoch"], report.table()[-1]["epoch"]) == (0, 40)
    for row in report.table():
        later = hebblab.train(SPEC | {"data": NEW, "epochs": row["epoch"]}, from_run=run)
        data = {"old": OLD, "new": NEW}[row["data"]]
        errors = outputs(later, data) - data["targets"]
        assert row["score"] == pytest.approx(np.mean(errors**2), 1e-5)


def test_new_patterns_can_be_learnt_singly_each_to_a_criterion():
    run = later = hebblab.train(SPEC | {"data": OLD})
    how = {"epochs": 500, "params": {"pseudo_items": 8, "pseudo_inputs": "binary"}}
    report = run.probe("forgetting", data=NEW, singly=True, loss=0.02, metric="mse", **how)
    bits = run.probe("forgetting", data=NEW, singly=True, loss=0.02, metric="bit_accuracy", **how)
    for at in range(3):
        one = {name: rows[at : at + 1] for name, rows in NEW.items()}
        spec = SPEC | how | {"data": one, "seed": 2 + at, "stop": {"loss": 0.02}}
        later = hebblab.train(spec, from_run=later)
        errors = outputs(later, OLD) - OLD["targets"]
        score = pytest.approx(np.mean(errors**2), 1e-5)
        assert report.table()[at + 1] == {"patterns": at + 1, "data": "old", "score": score}
        assert bits.table()[at + 1]["score"] == np.mean(abs(errors) < 0.5)


def test_learning_that_diverges_ends_the_table():
    data = {"inputs": [[1, 2], [3, 1]], "targets": [0.5, 1.5], "task": "regression"}
    run = hebblab.train({"rule": "widrow_hoff", "data": data, "epochs": 30})
    report = run.probe("forgetting", data=data, params={"learning_rate": 3})
    assert "diverged" in report["notices"][0]
    assert report.table()[-1]["epoch"] < 30
