"""The Widrow–Hoff rule against textbook examples, scikit-learn and plain NumPy."""

import numpy as np
import pytest
from sklearn import linear_model

import hebblab
from hebblab.plugins.widrow_hoff import WidrowHoff
from support import learning
from support.learning import VALUES, assert_close, patterns, started, worked_example


def run(inputs, targets, epochs, **params):
    data = {"inputs": inputs, "targets": targets, "task": "regression"}
    params = {"shuffle": False} | params
    return hebblab.train({"rule": "widrow_hoff", "data": data, "params": params, "epochs": epochs})


def test_hagans_orange_and_apple(shared):
    given, expected = worked_example(shared, "hagan_lms_orange_apple")
    x, t, params = given["inputs"], given["targets"], {"bias": False}
    params["learning_rate"] = 2 * given["alpha"]
    for steps, W in enumerate(expected["W_after_steps_1_2_3"], 1):
        assert_close(run((x * 2)[:steps], (t * 2)[:steps], 1, **params).weights, {"W": [W]})
    assert_close(run(x, t, 100, **params).weights, {"W": [expected["W_after_200_steps"]], "b": [0]})
    whole = run(x, t, 1, bias=False, batch_size="all")
    assert whole.summary["largest_stable_rate"] == pytest.approx(2 * expected["alpha_limit"])


def test_noise_cancelling_finds_the_wiener_weights(shared):
    _, expected = worked_example(shared, "hagan_lms_noise_cancelling")
    phase = 2 * np.pi * np.arange(3000) / 3
    taps = 1.2 * np.sin(np.column_stack([phase, phase - 2 * np.pi / 3]))
    signal = np.repeat(np.linspace(-0.2, 0.2, 1000), 3)
    heard = signal + 0.12 * np.sin(phase + np.pi / 2)
    result = run(taps.tolist(), heard.tolist(), 100, bias=False, batch_size="all")
    assert_close(result.weights, {"W": [expected["best_weights"]]})
    assert result.summary["train_mse"] == pytest.approx(expected["minimum_mse"], abs=1e-4)


@pytest.mark.parametrize("coding", ["binary", "bipolar"])
def test_fausetts_adaline_reaches_the_least_squares_weights(shared, coding):
    given, expected = worked_example(shared, "fausett_adaline_and")
    result = run(given[f"{coding}_inputs"], given["targets"], 500, batch_size="all")
    *W, b = expected[f"{coding}_w1_w2_b"]
    assert_close(result.weights, {"W": [W], "b": [b]})
    assert result.metrics["train_loss"][-1] == pytest.approx(expected["sum_squared_error"] / 8)


@pytest.mark.parametrize("decay", [0, 0.1])
def test_it_agrees_with_scikit_learn(decay):
    data = patterns(200, 37, 1)
    params = {"learning_rate": 0.005, "shuffle": False, "weight_decay": decay}
    rule, state, _ = started(WidrowHoff, VALUES, data, **params)
    learning.train(rule, state, data, 3)
    peer = linear_model.SGDRegressor(
        alpha=decay, learning_rate="constant", eta0=0.005, shuffle=False, tol=None, max_iter=3
    ).fit(data.inputs.astype(float), data.targets[:, 0])
    assert_close(state, {"W": [peer.coef_], "b": peer.intercept_})


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize(("batch", "outputs"), [(1, 1), (1, 3), (7, 3), (30, 3)])
def test_batches_schedules_and_normalising_follow_the_rule_as_written(batch, outputs, normalized):
    data = patterns(30, 19, outputs)
    params = {"batch_size": batch, "normalized": normalized, "schedule": "linear", "decay_to": 0.5}
    rule, state, weights = started(WidrowHoff, VALUES, data, learning_rate=0.04, **params)
    losses, (W, b) = learning.train(rule, state, data, 3), weights.values()
    for epoch, rate in enumerate([0.04, 0.03, 0.02]):
        loss = 0
        for rows in np.split(learning.order(epoch, 30), range(batch, 30, batch)):
            x = data.inputs[rows]
            e = data.targets[rows] - x @ W.T - b
            loss += np.sum(e * e) / 2
            e /= 1 + np.sum(x * x, 1, keepdims=True) if normalized else 1
            W, b = W + rate * e.T @ x / len(x), b + rate * e.mean(0)
        assert losses[epoch] == pytest.approx(loss / 30, 1e-5)
    assert_close(state, {"W": W, "b": b})
    errors = data.targets - data.inputs @ W.T - b
    assert rule.loss(state, data) == pytest.approx(np.sum(errors**2) / 60, 1e-5)


@pytest.mark.parametrize(("rows", "inputs"), [(50, 1), (3, 9), (400, 120)])
def test_the_default_rate_is_a_share_of_the_largest_stable_one(rows, inputs):
    data = patterns(rows, inputs, 1)
    x = np.column_stack([data.inputs, np.ones(rows)])
    whole, _, _ = started(WidrowHoff, VALUES, data, batch_size="all")
    single, _, _ = started(WidrowHoff, VALUES, data)
    largest = np.linalg.eigvalsh(x.T @ x / rows)[-1]
    assert whole.params.learning_rate == pytest.approx(1 / largest, 1e-3)
    assert single.params.learning_rate == pytest.approx(0.2 / np.sum(x * x, 1).max(), 1e-5)


def test_whole_batches_blow_up_just_above_the_stable_rate_and_not_below():
    x, t = [[1, 2], [3, -1], [0.5, 4]], [1, 2, -1]
    limit = run(x, t, 1, batch_size="all").summary["largest_stable_rate"]
    below, above = (run(x, t, 900, batch_size="all", learning_rate=k * limit) for k in (0.98, 1.02))
    assert (below.status, above.status) == ("succeeded", "diverged")
    assert not any("stable" in notice for notice in below.notices)
    early = run(x, t, 2, batch_size="all", learning_rate=1.02 * limit)
    assert any("largest stable rate" in notice for notice in early.notices)


def test_divergence_is_a_result_with_its_history_and_advice():
    result = run([[1000], [2000]], [1, 2], 50, learning_rate=0.1)
    assert result.status == "diverged"
    assert len(result.metrics["train_loss"]) == result.epoch < 50
    assert any("below 5e-07, or scale" in notice for notice in result.notices)
    assert run([[1000], [2000]], [1, 2], 50).summary["train_mse"] < 1e-6


@pytest.mark.parametrize("params", [{}, {"normalized": True}, {"batch_size": "all"}])
def test_inputs_that_are_all_zero_are_harmless(params):
    result = run([[0, 0], [0, 0], [0, 0]], [1, 2, 300], 5, bias=False, **params)
    assert result.status == "succeeded"
    assert not result.weights["W"].any()


@pytest.mark.parametrize("batch", [1, 8])
def test_grouping_of_epochs_is_invisible(batch):
    params = {"batch_size": batch, "schedule": "exponential", "weight_decay": 0.01}
    learning.assert_grouping_is_invisible(WidrowHoff, VALUES, patterns(50, 7, 3), **params)


@pytest.mark.parametrize(
    ("dataset", "score", "least"),
    [
        ("wine", "test_accuracy", 0.9),
        ("digits", "test_accuracy", 0.9),
        ("diabetes", "test_r2", 0.3),
    ],
)
def test_defaults_learn(dataset, score, least):
    result = hebblab.train({"rule": "widrow_hoff", "data": {"dataset": dataset}, "seed": 0})
    assert result.summary[score] > least


@pytest.mark.parametrize("batch", [1, 4])
def test_momentum_repeats_a_share_of_the_last_change(batch):
    data = patterns(11, 19, 3)
    params = {"learning_rate": 0.01, "momentum": 0.7, "weight_decay": 0.3, "shuffle": False}
    rule, state, w = started(WidrowHoff, VALUES, data, batch_size=batch, **params)
    learning.train(rule, state, data, 2)
    dW = db = 0
    for first in [*range(0, 11, batch)] * 2:
        x, t = data.inputs[first : first + batch], data.targets[first : first + batch]
        e = t - x @ w["W"].T - w["b"]
        dW, db = 0.01 * (e.T @ x / len(x) - 0.3 * w["W"]) + 0.7 * dW, 0.01 * e.mean(0) + 0.7 * db
        w = {"W": w["W"] + dW, "b": w["b"] + db}
    assert_close(state, w)


@pytest.mark.parametrize(("share", "status"), [(0.98, "succeeded"), (1.02, "diverged")])
def test_momentum_widens_the_stable_rates_of_whole_batches(share, status):
    x, t = [[1, 2], [3, -1], [0, 4]], [1, 2, 4]
    limit = run(x, t, 1, batch_size="all", momentum=0.5).summary["largest_stable_rate"]
    result = run(x, t, 2000, batch_size="all", momentum=0.5, learning_rate=share * limit)
    assert result.status == status
