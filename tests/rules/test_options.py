"""First weights, adapting rates, growing and sleep, against plain NumPy and published figures."""

import numpy as np
import pytest

import hebblab
from hebblab.conformance import Check, Subject
from hebblab.errors import BadInput
from hebblab.plugins.mlp import Mlp
from hebblab.plugins.widrow_hoff import WidrowHoff
from hebblab.registry import installed
from support.learning import (
    CLASSES,
    FUNCTIONS,
    VALUES,
    assert_close,
    finite_differences,
    patterns,
    started,
    summed_loss,
    train,
)

IRIS = {"dataset": "iris"}


def first_weights(rule, data=IRIS, **params):
    spec = {"rule": rule, "params": params, "data": data, "epochs": 0, "seed": 1}
    return hebblab.train(spec).weights


def test_glorot_and_nguyen_widrow():
    w = first_weights("mlp", hidden=[300], init="glorot")
    assert np.abs(w["W1"]).max() == pytest.approx((6 / 304) ** 0.5, rel=0.01)
    assert w["W2"].var() == pytest.approx(2 / 303, rel=0.1)
    assert not w["b1"].any()
    w, beta = first_weights("mlp", hidden=[300], init="nguyen_widrow"), 0.7 * 300**0.25
    np.testing.assert_allclose(np.linalg.norm(w["W1"], axis=1), beta, 1e-5)
    assert [np.abs(w[k]).max() for k in ("b1", "W2")] == pytest.approx([beta, 0.5], rel=0.02)


def test_a_madaline_draws_its_adalines_and_keeps_its_vote():
    w = first_weights("madaline", hidden=3, init="nguyen_widrow")
    np.testing.assert_allclose(np.linalg.norm(w["W"], axis=1), 0.7 * 3**0.25, 1e-5)
    np.testing.assert_equal(w["W_vote"], np.eye(3))


def test_scaled_weights_give_each_input_an_equal_say():
    data = {"inputs": [[1000, 0.01, 0], [-1000, 0.01, 0]], "targets": ["a", "b"]}
    W = first_weights("mlp", data, hidden=[500], init="scaled", init_range=0.3)["W1"]
    np.testing.assert_allclose(np.abs(W).max(axis=0), [0.0003, 30, 0.3], 0.02)


@pytest.mark.parametrize("rule", ["perceptron", "widrow_hoff", "mlp", "elman"])
def test_zeros_and_a_range(rule):
    data = {"sequences": [list("abcd")]} if rule == "elman" else IRIS
    assert not any(w.any() for w in first_weights(rule, data, init="zeros").values())
    for name, w in first_weights(rule, data, init="uniform", init_range=0.2, bias=False).items():
        assert not w.any() if name.startswith("b") else 0.1 < np.abs(w).max() <= 0.2


DATA = patterns(11, 3, 2)


def loss_of(w):
    hidden = np.tanh(DATA.inputs @ w["W1"].T + w["b1"])
    outputs = FUNCTIONS["softmax"](hidden @ w["W2"].T + w["b2"])
    return summed_loss("cross_entropy", "softmax", outputs, DATA.targets) / len(DATA)


def network(**params):
    return started(Mlp, CLASSES, DATA, hidden=[4], activation="tanh", **params)


def test_rprop():
    rule, state, w = network(adaptation="rprop", learning_rate=0.1)
    steps, last = {k: np.full(a.shape, 0.1) for k, a in w.items()}, dict.fromkeys(w, 0)
    for _ in range(12):
        for k, g in finite_differences(loss_of, w).items():
            steps[k] *= np.select([g * last[k] > 0, g * last[k] < 0], [1.2, 0.5], 1)
            last[k] = np.where(g * last[k] < 0, 0, g)
            w[k] -= steps[k] * np.sign(last[k])
    train(rule, state, DATA, 12)
    assert_close(state, w)


def test_delta_bar_delta():
    rule, state, w = network(adaptation="delta_bar_delta", learning_rate=1.0)
    rates, bar, losses = dict.fromkeys(w, 1.0), dict.fromkeys(w, 0), []
    for _ in range(12):
        losses.append(loss_of(w))
        for k, g in finite_differences(loss_of, w).items():
            sign = g * bar[k]
            rates[k] = np.select([sign > 0, sign < 0], [rates[k] + 0.1, rates[k] / 2], rates[k])
            bar[k] = 0.3 * g + 0.7 * bar[k]
            w[k] -= rates[k] * g
    np.testing.assert_allclose(train(rule, state, DATA, 12), losses, 1e-4)
    assert_close(state, w)


@pytest.mark.parametrize("adapt_momentum", [False, True])
def test_the_bold_driver(adapt_momentum):
    settings = {"learning_rate": 9.0, "momentum": 0.8, "adapt_momentum": adapt_momentum}
    rule, state, w = network(adaptation="bold_driver", batch_size="all", **settings)
    rate, momentum, last, undone = 9.0, 0.8, dict.fromkeys(w, 0), 0
    for _ in range(15):
        last = {k: momentum * last[k] - rate * g for k, g in finite_differences(loss_of, w).items()}
        trial = {k: w[k] + last[k] for k in w}
        if loss_of(trial) < loss_of(w):
            w, factor = trial, 1.1
        else:
            last, factor, undone = dict.fromkeys(w, 0), 0.5, undone + 1
        rate, momentum = rate * factor, min(0.8, momentum * factor**adapt_momentum)
    train(rule, state, DATA, 15)
    assert 0 < undone < 15
    assert_close(state, w, 1e-3)


@pytest.mark.parametrize("adaptation", ["bold_driver", "delta_bar_delta", "rprop"])
def test_adapting_rates_find_the_ridge_solution(adaptation):
    settings = {"adaptation": adaptation, "weight_decay": 0.3, "bias": False, "batch_size": "all"}
    rule, state, _ = started(WidrowHoff, VALUES, DATA, **settings)
    train(rule, state, DATA, 150)
    x, t = DATA.inputs, DATA.targets
    ridge = np.linalg.solve(x.T @ x / 11 + 0.3 * np.eye(3), x.T @ t / 11).T
    assert_close(state, {"W": ridge, "b": [0, 0]}, 1e-3)


def test_the_bold_driver_survives_a_rate_that_overflows():
    params = {"learning_rate": 1000, "adaptation": "bold_driver"}
    run = hebblab.train({"rule": "widrow_hoff", "params": params, "data": IRIS, "seed": 1})
    assert (run.status, run.metrics["undone"][0]) == ("succeeded", 1)
    assert run.summary["train_accuracy"] > 0.8


def test_a_network_grows_only_as_far_as_it_needs():
    def grown(dataset, **options):
        params = {"hidden": [12], "grow_until": 0.05, "learning_rate": 0.5}
        spec = {"rule": "mlp", "params": params, "data": {"dataset": dataset}, "epochs": 600}
        return hebblab.train(spec | {"seed": 1}, **options)

    easy, hard = grown("and"), grown("xor")
    assert easy.summary["hidden_units"] == 1
    assert 2 <= hard.summary["hidden_units"] == hard.weights["W2"].any(axis=0).sum() < 12
    assert hard.summary["train_accuracy"] == 1
    assert set(grown("xor", from_run=hard).metrics["hidden_units"]) == {
        hard.summary["hidden_units"]
    }


def bits(rng, *shape):
    return rng.integers(2, size=shape).tolist()


def stable(W, X):
    signs = 2 * np.array(X) - 1
    return np.mean((signs * (signs @ W) >= 0).all(axis=1))


def test_dreams_first_mend_an_overloaded_memory_and_then_erase_it():
    X = bits(np.random.default_rng(0), 30, 100)
    spec = {"rule": "hopfield", "data": {"inputs": X}, "seed": 1}
    awake = hebblab.train(spec)
    night = {"params": {"learning": "none", "dreams": 500}, "epochs": 8}
    run = hebblab.train(spec | night, from_run=awake)
    counts = run.metrics["stable_patterns"]
    assert awake.summary["stable_patterns"] <= 5 < counts[0] < counts[2]
    assert (counts[2], counts[7]) == (30, 0)
    W = run.weights_at(3)["W"]
    assert stable(W, X) == 1
    np.testing.assert_equal(W, W.T)


def test_pseudorehearsal_keeps_old_memories():
    X = bits(np.random.default_rng(0), 65, 100)
    spec = {"rule": "hopfield", "params": {"learning": "perceptron"}, "seed": 1}
    old = hebblab.train(spec | {"data": {"inputs": X[:5]}})
    signs = 2 * np.array(X[:5]) - 1
    margins = signs * (signs @ old.weights["W"])
    assert 1 <= margins.min() < margins.mean() < 1.5
    for items, kept in (0, 0), (100, 1):
        data = {"dataset": np.array(X[5:]), "monitor": [np.array(X[:5])]}
        params = {"singly": True, "pseudo_items": items}
        run = hebblab.train(spec | {"data": data, "params": params, "epochs": 6}, from_run=old)
        assert stable(run.weights["W"], X[:5]) == run.metrics["monitor1_accuracy"][-1] == kept
        assert stable(run.weights["W"], X[-1:]) == 1


@pytest.mark.parametrize("epochs", [1, 3, 10])
def test_storing_singly_stores_each_pattern_once(epochs):
    spec = {"rule": "hopfield", "data": {"inputs": bits(np.random.default_rng(0), 7, 20)}}
    singly = hebblab.train(spec | {"params": {"singly": True}, "epochs": epochs})
    np.testing.assert_equal(singly.weights, hebblab.train(spec).weights)


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"adaptation": "rprop", "batch_size": 1}, "batch_size"),
        ({"adaptation": "rprop", "momentum": 0.5}, "momentum"),
        ({"adaptation": "delta_bar_delta", "optimizer": "adam"}, "optimizer"),
        ({"adapt_momentum": True, "momentum": 0.5}, "adapt_momentum"),
        ({"init": "glorot", "init_range": 1}, "init_range"),
        ({"grow_until": 0.1, "hidden": []}, "hidden"),
    ],
)
def test_options_that_clash_are_refused(params, field):
    with pytest.raises(BadInput) as refusal:
        first_weights("mlp", **params)
    assert refusal.value.field == f"params.{field}"


GROWING = {"grow_until": 0, "grow_every": 1}
BOLD = {"adaptation": "bold_driver"}


@pytest.mark.parametrize(
    ("rule", "params"),
    [
        ("mlp", BOLD | GROWING | {"momentum": 0.5, "adapt_momentum": True}),
        ("mlp", BOLD | {"optimizer": "adam", "pseudo_items": 9}),
        ("mlp", GROWING | {"adaptation": "rprop", "hidden": [3, 4], "init": "nguyen_widrow"}),
        ("widrow_hoff", {"adaptation": "delta_bar_delta", "init": "scaled"}),
        ("cnn", BOLD | {"init": "glorot"}),
        ("elman", BOLD | {"init": "glorot", "momentum": 0.5, "adapt_momentum": True}),
        ("elman", {"adaptation": "rprop"}),
        ("widrow_hoff", {"momentum": 0.5}),
        ("hopfield", {"learning": "perceptron", "singly": True, "dreams": 2, "pseudo_items": 3}),
    ],
)
def test_the_options_keep_the_contract(rule, params):
    subject = Subject(installed(), rule, installed()[rule].rule.tasks[0], params)
    for name in "settings", "state", "state_size", "resuming", "saved_weights":
        Check(name, subject)()
