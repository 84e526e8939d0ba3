"""The perceptron against textbook examples, scikit-learn and plain NumPy."""

import numpy as np
import pytest
from sklearn import linear_model

import hebblab
from hebblab.plugin import Patterns
from hebblab.plugins.perceptron import Perceptron
from support import learning
from support.learning import CLASSES, UNITS, assert_close, patterns, started, worked_example

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def run(inputs, targets, params=None, **more):
    data, params = {"inputs": inputs, "targets": targets}, {"shuffle": False} | (params or {})
    return hebblab.train({"rule": "perceptron", "data": data, "params": params, "seed": 0} | more)


@pytest.mark.parametrize("name", ["test_problem", "orange_apple", "four_points", "four_classes"])
def test_hagans_examples(shared, name):
    given, expected = worked_example(shared, f"hagan_perceptron_{name}")
    W, b = np.atleast_2d(given["initial_W"]), np.atleast_1d(given["initial_b"])
    weights = {"W": W.tolist(), "b": b.tolist()}
    params = {"bias": name != "test_problem"}
    result = run(given["inputs"], given["targets"], params, initial_weights=weights)
    assert (result.stop_reason, result.epoch) == ("settled", expected["epochs_including_clean_one"])
    assert_close(
        result.weights, {"W": np.atleast_2d(expected["final_W"]), "b": expected["final_b"]}
    )


@pytest.mark.parametrize("name", ["binary", "bipolar"])
def test_fausetts_examples_epoch_by_epoch(shared, name):
    given, expected = worked_example(shared, f"fausett_perceptron_and_{name}")
    targets, params = [[t] for t in given["targets"]], {"margin": given["theta"]}
    for epochs, (*W, b) in enumerate(expected["w1_w2_b_after_each_epoch"], 1):
        result = run(given["inputs"], targets, params, epochs=epochs)
        assert_close(result.weights, {"W": [W], "b": [b]})
    result = run(given["inputs"], targets, params)
    assert result.epoch == expected["epochs_including_clean_one"]
    assert result.predict(given["inputs"])["outputs"] == targets


@pytest.mark.parametrize("variant", ["plain", "averaged"])
@pytest.mark.parametrize(("inputs", "outputs"), [(3, 1), (37, 3), (16, 19)])
def test_it_agrees_with_scikit_learn(variant, inputs, outputs):
    data = patterns(300, inputs, outputs)
    params = {"coding": "bipolar", "shuffle": False, "variant": variant, "learning_rate": 0.5}
    rule, state, _ = started(Perceptron, UNITS, data, **params)
    learning.train(rule, state, data, 3)
    labels = data.targets.argmax(1) if outputs > 1 else data.targets[:, 0]
    peer = linear_model.SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=0.5, shuffle=False, tol=None
    ).set_params(max_iter=3, average=variant == "averaged")
    peer.fit(data.inputs.astype(float), labels)
    assert_close(state, {"W": peer.coef_, "b": peer.intercept_})


def test_shuffled_learning_follows_the_rule_as_written():
    data = patterns(40, 21, 5)
    rule, state, weights = started(Perceptron, UNITS, data)
    losses, (W, b) = learning.train(rule, state, data, 3), weights.values()
    for epoch in range(3):
        wrong = 0
        for p in learning.order(epoch, 40):
            error = data.targets[p] - (W @ data.inputs[p] + b >= 0)
            W, b, wrong = W + np.outer(error, data.inputs[p]), b + error, wrong + error.any()
        assert losses[epoch] == wrong / 40
    assert_close(state, {"W": W, "b": b})
    assert rule.loss(state, data) == ((data.inputs @ W.T + b >= 0) != data.targets).any(1).mean()


def test_it_fails_on_xor_where_the_pocket_gets_three_of_four():
    plain = run(SQUARE, [0, 1, 1, 0])
    assert (plain.stop_reason, plain.summary["train_accuracy"]) == ("epochs", 0.5)
    pocket = run(SQUARE, [0, 1, 1, 0], {"variant": "pocket", "shuffle": True})
    assert pocket.summary["train_accuracy"] == 0.75


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_pocket_is_never_worse_than_any_epochs_last_weights(outputs):
    data = patterns(80, 4, outputs)

    def accuracy(variant, epochs):
        rule, state, _ = started(Perceptron, CLASSES, data, variant=variant)
        learning.train(rule, state, data, epochs)
        nets = data.inputs @ state["W"].T + state["b"]
        right = (
            nets.argmax(1) == data.targets.argmax(1) if outputs > 1 else (nets >= 0) == data.targets
        )
        return right.mean()

    plain = [accuracy("plain", epochs) for epochs in range(1, 21)]
    assert accuracy("pocket", 20) >= max(plain) > np.median(plain)


@pytest.mark.parametrize("variant", ["pocket", "averaged"])
def test_variants_start_from_typed_weights(variant):
    weights = {"W": [[2, 3]], "b": [-4]}
    result = run(SQUARE, [0, 0, 0, 1], {"variant": variant}, initial_weights=weights)
    assert result.epoch == 1
    assert_close(result.weights, weights)


def test_the_largest_net_input_wins_when_several_units_are_on():
    weights = {"W": [[1], [3], [2]], "b": [0, 0, 0]}
    result = run([[1], [2], [3]], ["a", "b", "c"], epochs=0, initial_weights=weights)
    assert result.predict([[1], [-1]])["predictions"] == ["b", "a"]


def test_a_margin_is_cleared_by_every_pattern():
    data = Patterns(np.float32(SQUARE), np.float32([[0], [1], [1], [1]]))
    rule, state, _ = started(Perceptron, UNITS, data, margin=2.5)
    assert learning.train(rule, state, data, 200)[-1] == 0 == rule.loss(state, data)
    assert ((data.inputs @ state["W"].T + state["b"]) * (2 * data.targets - 1) > 2.5).all()


@pytest.mark.parametrize("variant", ["plain", "pocket", "averaged"])
def test_grouping_of_epochs_is_invisible(variant):
    learning.assert_grouping_is_invisible(Perceptron, CLASSES, patterns(90, 7, 3), variant=variant)


@pytest.mark.parametrize("dataset", ["wine", "breast_cancer", "digits", "and"])
def test_defaults_learn(dataset):
    summary = hebblab.train({"rule": "perceptron", "data": {"dataset": dataset}, "seed": 0}).summary
    assert summary.get("test_accuracy", summary["train_accuracy"]) > 0.9
