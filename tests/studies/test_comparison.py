"""Comparisons of studies that are trained here."""

import numpy as np
import pytest
from scipy import stats

import hebblab
from hebblab.errors import BadInput
from support.labs import PLUGINS
from support.specs import TINY

SCRIPTED = {"rule": "scripted", "data": TINY, "epochs": 4}


def study(base, seeds=3, **conditions):
    spec = {"base": base, "conditions": conditions, "seeds": seeds}
    return hebblab.study(spec, plugins_dir=PLUGINS)


def scores(found, condition, metric):
    return np.array([run.summary[metric] for run in found.runs if run.condition == condition])


@pytest.fixture(scope="module")
def wine():
    base = {"rule": "mlp", "data": {"dataset": "wine", "validation": 0.2}, "epochs": 30}
    return study(base, 8, brief={"epochs": 1}, full={}, other={"rule": "perceptron"})


def test_seeds_are_matched_across_conditions_and_rules(wine):
    splits = {(run.seed, run.provenance["split_hash"]) for run in wine.runs}
    assert len(splits) == len({split for _, split in splits}) == 8


def test_a_changing_split_gets_the_corrected_interval(wine):
    found, rows = wine.comparison(), wine.runs[0].provenance["rows"]
    assert (found["metric"], "Nadeau" in found["method"]) == ("test_accuracy", True)
    differences = scores(wine, "brief", "test_accuracy") - scores(wine, "full", "test_accuracy")
    error = differences.std(ddof=1) * np.sqrt(1 / 8 + rows["test"] / rows["train"])
    pair = found["pairs"][0]
    assert pair["ci"] == pytest.approx(stats.t.interval(0.95, 7, differences.mean(), error))
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(differences.mean()) / error, 7))
    assert found["differences"]["epochs"] == [1, 30, 30]
    assert found["conditions"][1]["presentations"] == 30 * rows["train"]


def test_the_best_is_chosen_on_validation_data_and_reported_on_test_data(wine):
    best, names = wine.comparison()["best"], ["brief", "full", "other"]
    assert best["name"] == max(names, key=lambda n: scores(wine, n, "validation_accuracy").mean())
    validation, test = (
        [scores(wine, n, f"{part}_accuracy") for n in names] for part in ("validation", "test")
    )
    winners = validation == np.max(validation, axis=0)
    assert best["mean"] == pytest.approx(np.mean(test, axis=0, where=winners).mean())


def test_the_best_of_many_useless_features_is_reported_near_chance():
    reported, own = [], []
    for seed in range(4):
        noise = np.random.default_rng(seed).normal(size=(40, 12))
        table = {f"f{n}": noise[:, n] for n in range(12)} | {"kind": ["a", "b"] * 20}
        base = {"rule": "centroids", "data": {"dataset": {"file": table}, "validation": 0.1}}
        grid = {"data.features": [[name] for name in table if name != "kind"]}
        found = hebblab.study({"base": base, "grid": grid, "seeds": 20}, plugins_dir=PLUGINS)
        best = found.comparison()["best"]
        reported.append(best["mean"])
        own.append(scores(found, best["name"], "test_accuracy").mean())
    assert abs(np.mean(reported) - 0.5) < 0.05 < np.mean(own) - 0.5


def test_fixed_test_rows_are_a_fixed_split_whatever_the_validation_rows():
    base = {"rule": "centroids", "data": {"dataset": "iris", "test": "iris", "validation": 0.3}}
    found = study(base, 5, a={}, b={"data": {"scale": "none"}})
    comparison = found.comparison()
    assert "split is fixed" in comparison["method"]
    assert "Nadeau" in found.comparison("validation_accuracy")["method"]
    best = comparison["best"]
    assert best["mean"] == pytest.approx(scores(found, best["name"], "test_accuracy").mean())


def test_scores_in_different_units_are_neither_tested_nor_ranked():
    base = {"rule": "leader", "data": {"dataset": "iris", "validation": 0.2}, "epochs": 1}
    found = study(base, a={}, b={"data": {"scale": "none"}}).comparison("quantization_error")
    assert (found["best"], found["pairs"][0]["p"]) == (None, None)
    assert "different units" in found["notices"][0]


def test_different_losses_are_never_tested_against_each_other(wine):
    found = wine.comparison("train_loss", baseline="full")
    assert [(pair["a"], pair["p"] is None) for pair in found["pairs"]] == [
        ("brief", False),
        ("other", True),
    ]
    assert "different losses" in found["notices"][0]


def test_with_no_validation_data_none_is_named_best():
    found = study(SCRIPTED, a={}, b={"epochs": 2}).comparison()
    assert found["best"] is None
    assert "s²/n" in found["method"]
    assert "needs `data.validation`" in found["notices"][-1]


def test_lost_runs_are_counted_and_a_condition_with_none_left_is_listed():
    faults = {"nan": {"params": {"losses": ["nan"]}}, "raises": {"params": {"fault": "raise"}}}
    found = study(SCRIPTED, good={}, **faults).comparison("train_loss")
    rows = [
        [row[k] for k in ("n", "mean", "ci", "diverged", "failed")] for row in found["conditions"]
    ]
    assert rows == [[3, 0.1, (0.1, 0.1), 0, 0], [0, None, None, 3, 0], [0, None, None, 0, 3]]
    assert (found["pairs"][0]["lost"], found["pairs"][0]["p"]) == (3, None)
    assert "3 diverged, 3 failed" in found["notices"][0]


@pytest.mark.parametrize(
    ("seeds", "loss", "verdict"),
    [(3, 0.1, "equal on every seed"), (3, 0.5, "b is higher by the same"), (1, 0.5, "too few")],
)
def test_equal_scores_and_single_runs_get_a_plain_answer(seeds, loss, verdict):
    found = study(SCRIPTED, seeds, a={}, b={"params": {"losses": [loss]}}).comparison("train_loss")
    assert verdict in found["pairs"][0]["verdict"]


def test_mean_curves_carry_early_stoppers_forward_and_count_epochs_to_a_criterion():
    base = {"rule": "mlp", "data": {"dataset": "xor"}, "stop": {"loss": 0.05}, "epochs": 150}
    found = study(base | {"params": {"hidden": [2], "learning_rate": 0.5}}, 12)
    losses = [run.metrics["train_loss"] for run in found.runs]
    assert len({len(loss) for loss in losses}) > 2
    carried = np.array([np.pad(loss, (0, 150 - len(loss)), "edge") for loss in losses])
    (curve,) = found.curves()["conditions"]
    np.testing.assert_allclose(curve["mean"], carried.mean(axis=0))
    high = stats.t.interval(0.95, 11, carried.mean(axis=0), stats.sem(carried))[1]
    np.testing.assert_allclose(curve["high"], high)
    assert curve["training"] == [sum(len(loss) > at for loss in losses) for at in range(150)]

    reached = [len(loss) for loss in losses if loss[-1] <= 0.05]
    (row,) = found.comparison(criterion="train_loss <= 0.05")["conditions"]
    assert 0 < len(reached) < 12
    assert row["criterion"]["median"] == np.median(reached)
    assert row["criterion"]["share_never"] == pytest.approx(1 - len(reached) / 12)


def test_folds_test_every_row_once():
    found = hebblab.study(
        {"base": {"rule": "perceptron", "data": {"dataset": "iris"}}, "folds": 13}
    )
    assert sum(run.provenance["rows"]["test"] for run in found.runs) == 150
    assert found.comparison()["conditions"][0]["n"] == 13
    assert "Nadeau" in found.comparison()["method"]


def test_a_mistake_in_any_condition_is_refused_before_training():
    with pytest.raises(BadInput, match=r"params\.secnds.*condition 'b'"):
        study(SCRIPTED, a={"params": {"fault": "exit"}}, b={"params": {"secnds": 1}})
