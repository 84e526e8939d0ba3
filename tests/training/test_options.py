"""The options that the host gives every rule: stalling, input noise, pruning and advice."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput
from hebblab.training import loop
from support.learning import worked_example
from support.specs import scripted, train

IRIS = {"rule": "mlp", "data": {"dataset": "iris"}, "epochs": 60, "seed": 1}


@pytest.mark.parametrize("call_seconds", [0, 100])
@pytest.mark.parametrize(
    ("losses", "epoch", "reason"),
    [
        ([5, 4, 4, 3.999, 4.1, 1], 5, "stalled"),
        ([5, 4, 4, 4, 3, 3, 3, 3, 1], 8, "stalled"),
        ([1, 0.9996, 0.9992, 0.9988, 0.9984, 0.998], 6, "epochs"),
        ([0, 0, 0, 0, 0], 4, "stalled"),
    ],
)
def test_a_run_stops_when_its_loss_has_stalled(monkeypatch, call_seconds, losses, epoch, reason):
    monkeypatch.setattr(loop, "CALL_SECONDS", call_seconds)
    run = train(scripted(len(losses), losses=losses) | {"stop": {"stalled": 3}})
    assert (run.epoch, run.stop_reason) == (epoch, reason)


def test_noise_shrinks_linear_weights_as_ridge_regression_does():
    x = np.random.default_rng(0).normal(size=(400, 3))
    t = x @ [2, -1, 0.5]
    data = {"inputs": x.tolist(), "targets": t.tolist(), "task": "regression"}
    params = {"bias": False, "batch_size": "all", "learning_rate": 0.02}
    spec = {"rule": "widrow_hoff", "params": params, "data": data, "epochs": 400, "seed": 1}
    run = hebblab.train(spec | {"input_noise": 0.7})
    ridge = np.linalg.solve(x.T @ x / 400 + 0.49 * np.eye(3), x.T @ t / 400)
    np.testing.assert_allclose(run.weights["W"][0], ridge, atol=0.03)
    assert run.summary["train_mse"] == pytest.approx(np.mean((x @ run.weights["W"][0] - t) ** 2))
    np.testing.assert_equal(hebblab.train(run.spec).weights, run.weights)


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"rule": "hopfield", "data": {"inputs": [[0, 1]]}, "input_noise": 0.1}, "input_noise"),
        ({"rule": "elman", "data": {"sequences": [[*"aba"]]}, "input_noise": 0.1}, "input_noise"),
        ({"rule": "som", "data": {"dataset": "iris"}, "prune": {}}, "prune"),
    ],
)
def test_an_option_that_makes_no_sense_for_the_rule_is_refused(spec, field):
    with pytest.raises(BadInput) as refusal:
        hebblab.train(spec)
    assert refusal.value.field == field


def test_pruning_leaves_exactly_the_inputs_that_matter():
    x = np.random.default_rng(0).normal(size=(200, 9))
    data = {"inputs": x.tolist(), "targets": (x[:, 2] - 2 * x[:, 7]).tolist(), "task": "regression"}
    run = hebblab.train({"rule": "widrow_hoff", "data": data, "epochs": 2, "seed": 1, "prune": {}})
    assert np.flatnonzero(run.weights["W"]).tolist() == [2, 7]
    assert run.summary["weights_left"] == 2


@pytest.mark.parametrize("weights", [False, True])
def test_a_pruned_network_is_small_and_scores_within_its_tolerance(weights):
    spec = IRIS | {"data": {"dataset": "iris", "validation": 0.3}}
    whole = hebblab.train(spec)
    run = hebblab.train(spec | {"prune": {"tolerance": 0.03, "weights": weights}})
    W1, W2, summary = run.weights["W1"], run.weights["W2"], run.summary
    assert summary["validation_accuracy"] >= whole.summary["validation_accuracy"] - 0.03
    assert W2.any(axis=0).sum() <= summary["hidden1_units_left"] < 16
    assert summary["weights_left"] == np.count_nonzero(W1) + np.count_nonzero(W2)
    assert (summary["weights_left"] < 7 * summary["hidden1_units_left"]) == weights
    np.testing.assert_equal(W1[W1 != 0], whole.weights["W1"][W1 != 0])
    np.testing.assert_equal(run.weights_at(60), whole.weights)
    np.testing.assert_equal(hebblab.train(run.spec).weights, run.weights)


@pytest.mark.parametrize(
    ("rule", "params", "data"),
    [
        ("cnn", {"filters": [6], "hidden": [9], "init": "glorot"}, IRIS["data"]),
        ("elman", {"hidden": 20}, {"sequences": [list("abcabcabcabc")]}),
    ],
)
def test_filters_and_recurrent_units_are_pruned_too(rule, params, data):
    spec = IRIS | {"rule": rule, "params": params, "data": data}
    whole, run = hebblab.train(spec), hebblab.train(spec | {"prune": {"tolerance": 0}})
    assert run.summary["train_accuracy"] >= whole.summary["train_accuracy"] > 0.9
    assert run.summary["weights_pruned"] > run.summary["weights_left"] > 0


@pytest.mark.parametrize("patterns", [539, 540])
def test_the_notice_of_too_few_patterns(shared, patterns):
    given, expected = worked_example(shared, "lecture_baum_haussler")
    x = np.random.default_rng(0).normal(size=(patterns, given["weights"] - 1))
    data = {"inputs": x.tolist(), "targets": (x[:, 0] > 0).astype(int).tolist()}
    spec = {"rule": "widrow_hoff", "data": data, "stop": {"accuracy": given["accuracy"]}}
    notices = " ".join(hebblab.train(spec | {"seed": 1}).notices)
    assert (f"needs about {expected['patterns']}," in notices) == (patterns < expected["patterns"])


def test_a_network_that_memorises_noise_is_told_that_it_has_too_few_patterns():
    rng = np.random.default_rng(0)
    table = {"file": rng.normal(size=(60, 20)), "targets": rng.choice(["a", "b"], 60)}
    assert "Baum" in " ".join(hebblab.train(IRIS | {"data": {"dataset": table}}).notices)
    assert "Baum" not in " ".join(hebblab.train(IRIS).notices)


def test_the_notice_counts_units_that_have_no_biases():
    x = np.random.default_rng(0).integers(2, size=(20, 6))
    data = {"inputs": x.tolist(), "targets": x[:, 0].tolist()}
    spec = {"rule": "unorganised", "params": {"units": 31}, "data": data, "epochs": 0, "seed": 1}
    run = hebblab.train(spec | {"stop": {"accuracy": 0.5}})
    needed = 2 * sum(np.count_nonzero(array) for array in run.weights.values())
    assert f"about {needed}, and {6 * needed} suffice" in run.notices[0]  # log₂(32 / 0.5) = 6


@pytest.mark.parametrize("rule", ["mlp", "evolution"])
def test_a_number_stands_for_a_list_of_one(rule):
    spec = {"rule": rule, "data": {"dataset": "iris"}, "epochs": 0}
    run = hebblab.train(spec | {"params": {"hidden": 7}})
    assert (run.spec["params"]["hidden"], run.weights["W1"].shape) == ([7], (7, 4))
    with pytest.raises(BadInput, match=r"params\.hidden.*got 0"):
        hebblab.train(spec | {"params": {"hidden": 0}})
