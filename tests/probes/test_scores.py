"""Lesions, noise and the inputs that matter, against networks that are worked out here."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import norm

import hebblab
from hebblab.errors import BadInput, Conflict

RNG = np.random.default_rng(4)
X = RNG.normal(size=(37, 3)) * [1, 5, 0.2]
Y = X @ [1.0, -0.3, 0.0] + RNG.normal(size=37) / 10
VALUES = {"inputs": X.tolist(), "targets": Y.tolist(), "task": "regression"}


def train(rule, data, epochs=5, **more):
    return hebblab.train({"rule": rule, "data": data, "epochs": epochs, "seed": 3, **more})


def column(report, name, table=None):
    return [row[name] for row in report.table(table)]


@pytest.fixture(scope="module")
def net():
    return train("mlp", VALUES, params={"hidden": [5, 4], "activation": "logistic"})


def mse(w, first=(), second=(), x=X):
    for k, silent in ((1, first), (2, second)):
        x = 1 / (1 + np.exp(-(x @ w[f"W{k}"].T + w[f"b{k}"])))
        x[:, list(silent)] = 0
    return np.mean(((x @ w["W3"].T + w["b3"])[:, 0] - Y) ** 2)


def test_given_units_are_silenced(net):
    before = {name: array.copy() for name, array in net.weights.items()}
    report = net.probe("lesion", layer="hidden1", units=[3, 0, 3], metric="mse")
    assert column(report, "removed") == ["none", "0, 3"]
    assert column(report, "score") == pytest.approx([mse(before), mse(before, [0, 3])], 1e-4)
    each = net.probe("lesion", units="each", metric="mse")
    assert each["settings"]["layer"] == "hidden2"
    changes = [mse(before, second=[unit]) - mse(before) for unit in range(4)]
    assert column(each, "change") == pytest.approx(changes, abs=1e-4)
    blind = net.probe("lesion", layer="inputs", units=[1], metric="mse").table()[1]
    assert blind["score"] == pytest.approx(mse(before, x=X * [1, 0, 1]), 1e-4)
    np.testing.assert_equal(net.weights, before)


def test_random_lesions_range_over_all_the_subsets(net):
    report = net.probe("lesion", metric="mse", repeats=150)
    assert column(report, "removed") == [0, 1, 2, 3, 4]
    for row in report.table():
        all_ = [mse(net.weights, second=units) for units in combinations(range(4), row["removed"])]
        assert (row["least"], row["most"]) == pytest.approx((min(all_), max(all_)), 1e-4)
        assert row["score"] == pytest.approx(np.mean(all_), abs=np.std(all_) / 3 + 1e-4)


@pytest.mark.parametrize(("order", "sign"), [("weakest", 1), ("strongest", -1)])
def test_weights_and_units_can_go_by_size(net, order, sign):
    w = net.weights
    sizes = sign * np.abs(np.concatenate([w["W1"].ravel(), w["W3"].ravel()]))
    edge = np.sort(sizes)[5]  # 0.3 of 19 is 5.7
    cut = w | {name: np.where(sign * np.abs(w[name]) <= edge, 0, w[name]) for name in ("W1", "W3")}
    how = {"order": order, "metric": "mse"}
    [row] = net.probe("lesion", arrays=["W3", "W1"], shares=[0.3], **how).table()
    assert (row["removed"], row["score"]) == (6, pytest.approx(mse(cut), 1e-4))
    units = np.argsort(sign * np.square(w["W2"]).sum(axis=0))[:2]
    [row] = net.probe("lesion", layer="hidden1", shares=[0.4], **how).table()
    assert row["score"] == pytest.approx(mse(w, units), 1e-4)


def test_a_prototype_that_is_removed_wins_nothing():
    run = train("competitive", {"inputs": X.tolist()}, params={"units": 4})
    distances = np.linalg.norm(X[:, None] - run.weights["W"][[0, 3]], axis=2)
    row = run.probe("lesion", units=[1, 2]).table()[1]
    assert row["score"] == pytest.approx(distances.min(axis=1).mean(), 1e-4)
    assert column(run.probe("lesion", shares=[1]), "removed") == [3]
    with pytest.raises(BadInput, match="Keep at least one unit"):
        run.probe("lesion", units=[0, 1, 2, 3])


def test_a_filter_that_is_removed_sends_nothing():
    params = {"filters": [3], "hidden": [], "activation": "logistic", "shape": [4, 6]}
    x, y = RNG.random((9, 24)), RNG.random(9)
    run = train("cnn", {"inputs": x.tolist(), "targets": y.tolist()}, params=params)
    maps = np.array([[*row.values()][3:] for row in run.probe("hidden").table()])
    outputs = maps @ run.weights["W2"][0] + run.weights["b2"]
    np.testing.assert_allclose(outputs, run.predict(x)["predictions"], atol=1e-5)
    maps[:, 1::3] = 0
    errors = maps @ run.weights["W2"][0] + run.weights["b2"] - y
    row = run.probe("lesion", units=[1], metric="mse").table()[1]
    assert row["score"] == pytest.approx(np.mean(errors**2), 1e-4)


def test_a_symmetric_memory_stays_symmetric(monkeypatch):
    run = train("hopfield", {"inputs": RNG.choice([-1, 1], (3, 12)).tolist()})
    kind, seen = run.registry["hopfield"].rule, []
    predict = kind.predict
    monkeypatch.setattr(kind, "predict", lambda *a: seen.append(a[1]["W"]) or predict(*a))
    assert column(run.probe("lesion", shares=[0.5], repeats=1), "removed") == [33]
    assert np.count_nonzero(seen[-1]) == 66
    run.probe("noise", of="weights", levels=[1], repeats=1)
    assert not np.allclose(seen[-1], run.weights["W"])
    assert all((W == W.T).all() and not W.diagonal().any() for W in seen)


@pytest.fixture(scope="module")
def line():
    return train("widrow_hoff", VALUES, 0, initial_weights={"W": [1, -0.3, 0.0], "b": 0})


def test_noise_adds_its_variance_to_a_linear_units_error(line):
    w, clean = np.array([1, -0.3, 0]), line.summary["train_mse"]
    expected = [
        ({}, np.sum(w**2 * X.var(axis=0))),
        ({"relative": False}, np.sum(w**2)),
        ({"of": "weights"}, np.mean(w**2) * np.mean(np.sum(X**2, axis=1))),
    ]
    for settings, variance in expected:
        report = line.probe("noise", levels=[0.5, 0], metric="mse", repeats=1000, **settings)
        noisy = pytest.approx(clean + variance / 4, 0.12 if "of" in settings else 0.03)
        assert column(report, "score") == [clean, noisy]


def test_noise_turns_a_threshold_unit_as_often_as_theory_says():
    x = np.array([-2, -0.5, 0.3, 1, 4])
    data = {"inputs": x[:, None].tolist(), "targets": ["=no", "=no", "yes", "yes", "yes"]}
    run = train("perceptron", data, 0, initial_weights={"W": [1], "b": 0})
    [row] = run.probe("noise", levels=[1.5], relative=False, repeats=1000).table()
    assert row["score"] == pytest.approx(norm.cdf(abs(x) / 1.5).mean(), abs=0.02)


def test_a_flip_swaps_the_users_two_values_whatever_the_scaling():
    bits = np.array([*product([2, 7], repeat=2), [7, 7]])
    table = {"a": bits[:, 0], "b": bits[:, 1], "y": [0.5, 1.5, 3.25, 4.0, 4.5]}
    run = train("widrow_hoff", {"dataset": {"file": table}, "target": "y", "test": 0})
    errors = np.array(run.predict(9 - bits)["predictions"]) - table["y"]
    [row] = run.probe("noise", how="flip", levels=[1], metric="mse").table()
    assert (row["score"], row["sd"]) == (pytest.approx(np.mean(errors**2), 1e-4), 0)


def test_a_noisy_memory_is_scored_against_its_clean_patterns():
    run = train("hopfield", {"inputs": [[1, 0, 1, 1, 0, 0, 1]]})
    assert column(run.probe("noise", levels=[0, 1], metric="bit_accuracy"), "score") == [1, 0]


def test_a_noisy_symbol_is_always_another():
    run = train("elman", {"sequences": [["a", "b"] * 6]}, 200)
    assert column(run.probe("noise", levels=[0, 1]), "score") == [1, 0]


def test_an_inputs_importance_is_what_theory_gives_a_linear_unit(line):
    held = line.probe("inputs", how="mean", metric="mse")
    shuffled = line.probe("inputs", metric="mse", repeats=300)
    w = np.array([1, -0.3, 0])
    for at, (mean, mixed) in enumerate(zip(held.table(), shuffled.table(), strict=True)):
        errors = X @ w - Y
        # Over all permutations, each row meets each value equally often.
        swapped = errors[:, None] + w[at] * (X[:, at] - X[:, at, None])
        assert mixed["importance"] == pytest.approx(np.mean(swapped**2 - errors**2), 0.05, 1e-9)
        assert mean["score"] == pytest.approx(np.mean(swapped.mean(axis=1) ** 2), 1e-4)


def test_a_categorys_units_are_spoilt_together():
    kinds = RNG.choice(["=a", "b c", "d"], 90)
    table = {"size": RNG.random(90), "datum.kind": kinds, "y": np.where(kinds == "d", "u", "v")}
    run = train("perceptron", {"dataset": {"file": table}, "target": "y", "test": 0.5}, 50)
    size, kind = run.probe("inputs", repeats=200).table()
    chance = np.mean(kinds == "d") ** 2 + np.mean(kinds != "d") ** 2
    assert (size["input"], size["importance"], kind["input"]) == ("size", 0, "datum.kind")
    assert kind["importance"] == pytest.approx(1 - chance, abs=0.03)


def test_the_seed_decides_all_and_the_settings_can_be_given_again(net):
    for name in ("lesion", "noise", "inputs"):
        report = net.probe(name, repeats=2)
        assert net.probe(name, **report["settings"]) == report
        assert net.probe(name, repeats=2, seed=1).table() != report.table()


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("lesions", {}, "probe: there is no 'lesions'. Did you mean 'lesion'"),
        ("lesion", {"layer": "hidden3"}, "layer: .* Choose from inputs, hidden1, hidden2"),
        ("lesion", {"units": [4]}, "units: there is no unit 4"),
        ("lesion", {"units": [1], "of": "weights"}, "units: has no part"),
        ("lesion", {"units": [1], "shares": [0.5]}, "shares: has no part"),
        ("lesion", {"arrays": ["b1"]}, "arrays: 'b1' is not one to use"),
        ("lesion", {"shares": [1.5]}, r"shares\.0: should be less"),
        ("noise", {"metric": "accuracy"}, "metric: this run has no accuracy. Choose from r2"),
        ("noise", {"part": "test"}, "part: the run has no test rows"),
        ("noise", {"how": "flip"}, "how: these inputs do not have just two values"),
        ("hidden", {"by": ["colour"]}, "by: the rows have no 'colour'"),
        ("forgetting", {"data": {"inputs": [[1, 2]], "targets": [1.5]}}, r"data\.inputs"),
    ],
)
def test_bad_settings_are_named(net, name, settings, words):
    with pytest.raises(BadInput, match=words):
        net.probe(name, **settings)


def test_a_run_says_what_it_lacks(line):
    lacking = {one["name"] for one in line.probes() if one["lacks"]}
    assert lacking == {"hidden", "basins", "spurious"}
    with pytest.raises(Conflict, match="it has no hidden layer"):
        line.probe("hidden")
    with pytest.raises(Conflict, match="diverged"):
        train("widrow_hoff", VALUES, 50, params={"learning_rate": 5}).probe("noise")
