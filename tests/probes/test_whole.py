"""Every probe on every rule, across a study, interrupted, and drawn."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from scipy import stats

import hebblab
from hebblab.errors import BadInput, NotFound
from hebblab.journal import Journal
from hebblab.probes import catalogue
from hebblab.studies import probing

EXAMPLES = sorted((Path(__file__).parents[2] / "examples/rules").glob("*.yaml"))
IRIS = {"rule": "mlp", "params": {"hidden": [3]}, "data": {"dataset": "iris"}, "epochs": 5}
BITS = {"rule": "hopfield", "data": {"inputs": np.eye(3, 9, dtype=int).tolist()}, "seed": 0}
QUICK = {
    "lesion": {"shares": [0, 0.5], "repeats": 2},
    "noise": {"levels": [0, 0.2], "repeats": 2},
    "inputs": {"repeats": 2},
    "hidden": {"most": 20},
    "basins": {"repeats": 2},
    "spurious": {"starts": 250},
}


def quick(name, spec):
    return QUICK.get(name, {"data": spec["data"], "epochs": 3})


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_rule_takes_every_probe_that_it_declares_and_starts_from_its_own_score(example):
    spec = YAML(typ="safe").load(example) | {"epochs": 1, "seed": 0}
    if spec["rule"] == "elman":
        spec["data"] = {"sequences": [[*"abcabd"]]}
    if "world" in spec["data"]:
        spec["data"] = {"world": "pole", "settings": {"steps": 20}, "episodes": 2}
    run = hebblab.train(spec)
    for name in (one["name"] for one in run.probes() if not one["lacks"]):
        report = run.probe(name, **quick(name, spec))
        assert json.loads(json.dumps(report, allow_nan=False))["tables"] == report["tables"]
        if name in ("lesion", "noise", "forgetting"):
            metric, part = report["settings"]["metric"], report["settings"]["part"]
            stored = run.summary.get(f"{part}_{metric}", run.summary.get(metric))
            assert report.table()[0]["score"] == stored


class Stopped(Exception):
    pass


def interrupted(work):
    """Do the work in a new journal after each of its steps."""
    stored, shares = None, []

    def pause(journal):
        nonlocal stored
        if journal.changes:
            stored = journal.to_bytes()
            shares.append(journal.progress)
            raise Stopped

    while True:
        try:
            return work(Journal(pause).resume(stored) if stored else Journal(pause)), shares
        except Stopped:
            continue


@pytest.mark.parametrize("name", catalogue.PROBES)
def test_a_probe_that_is_interrupted_at_every_step_finds_the_same(name):
    spec = BITS if name in ("basins", "spurious") else IRIS | {"seed": 1}
    run, settings = hebblab.train(spec), catalogue.parsed(name, quick(name, spec))
    report, shares = interrupted(lambda j: catalogue.probed(run.subject, name, settings, j))
    assert report == run.probe(name, **quick(name, spec))
    assert max(shares) >= 0.5
    assert shares == sorted(shares)
    for figure in report["figures"]:
        assert report.exported(f"{figure}.svg", "dark").startswith(b"<svg")


def test_patterns_that_are_learnt_singly_survive_interruption():
    run = hebblab.train(IRIS | {"params": {"momentum": 0.5}})
    new = {"inputs": [[5, 3, 1, 0], [7, 3, 6, 2]], "targets": ["virginica", "setosa"]}
    given = {"data": new, "singly": True, "metric": "loss"}
    settings = catalogue.parsed("forgetting", given)
    report, _ = interrupted(lambda j: catalogue.probed(run.subject, "forgetting", settings, j))
    assert report == run.probe("forgetting", **given)


@given(st.lists(st.integers(0, 3), max_size=4))
def test_a_journal_does_each_step_once(sizes):
    done = []

    def work(journal):
        def leaf(place):
            done.append(place)
            return {"array": np.full(2, place[1]), "number": np.float32(0.5), "gap": float("inf")}

        return journal.each(
            list(enumerate(sizes)),
            lambda one: journal.each([(one[0], k) for k in range(one[1])], leaf),
        )

    result, _ = interrupted(work)
    assert done == [(at, k) for at, size in enumerate(sizes) for k in range(size)]
    np.testing.assert_equal(result, work(Journal()))


@pytest.fixture(scope="module")
def study():
    conditions = {
        "=small": {},
        "flat": {"rule": "perceptron"},
        "wild": {"rule": "widrow_hoff", "params": {"learning_rate": 50}},
    }
    return hebblab.study({"base": IRIS, "conditions": conditions, "seeds": 4})


def test_a_studys_interval_allows_for_runs_that_share_their_rows(study):
    report = study.probe("noise", levels=[0, 1], repeats=3)
    for row in report.table():
        own = [run for run in study.runs if run.condition == row["condition"]]
        scores = [
            r.probe("noise", levels=[row["level"]], repeats=3).table()[0]["score"] for r in own
        ]
        half = stats.t.ppf(0.975, 3) * np.std(scores, ddof=1) * np.sqrt(1 / 4 + 30 / 120)
        assert (row["n"], row["score"]) == (4, pytest.approx(np.mean(scores)))
        assert (row["low"], row["high"]) == pytest.approx(np.mean(scores) + np.array([-half, half]))
    assert report["notices"] == ["Runs of wild that were left out: 4 diverged."]
    rows = list(csv.DictReader(io.StringIO(report.exported("runs.csv").decode())))
    assert (len(rows), rows[0]["condition"], rows[-1]["seed"]) == (16, "'=small", "3")
    with pytest.raises(NotFound, match=r"Choose from noise\.csv, runs\.csv, noise\.svg"):
        report.exported("noise")


def test_a_condition_that_a_probe_does_not_suit_is_left_out_by_name(study):
    report = study.probe("hidden", by=["target"])
    assert {row["condition"] for row in report.table()} == {"=small"}
    assert "Left out 4 of the runs of flat. The probe `hidden`" in report["notices"][0]
    with pytest.raises(BadInput, match="part: the run has no validation rows"):
        study.probe("noise", part="validation")


def test_scores_in_different_units_are_pointed_out():
    base = {"rule": "competitive", "data": {"dataset": "iris"}, "epochs": 1}
    study = hebblab.study({"base": base, "grid": {"data.scale": ["none", "minmax"]}, "seeds": 1})
    assert "is in different units" in study.probe("lesion", repeats=1)["notices"][0]


@pytest.mark.parametrize("name", ["lesion", "inputs", "hidden", "forgetting"])
def test_a_study_is_drawn_and_survives_interruption(study, name):
    settings, runs = catalogue.parsed(name, quick(name, IRIS)), {r.id: r for r in study.runs}
    report, _ = interrupted(
        lambda j: probing.probed(study.selection, lambda one: runs[one].subject, name, settings, j)
    )
    assert report == study.probe(name, **quick(name, IRIS))
    for figure in report["figures"]:
        assert b"=small" in report.exported(f"{figure}.svg")
