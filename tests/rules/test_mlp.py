"""The multilayer perceptron through run specs: textbook examples, defaults and refusals."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput
from support.learning import assert_close, worked_example

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = {"inputs": SQUARE, "targets": [[0], [1], [1], [0]]}


def run(data, params=None, **more):
    return hebblab.train({"rule": "mlp", "data": data, "params": params or {}, "seed": 0} | more)


def neuron(x, w, b, activation):
    params, weights = {"hidden": [], "output_activation": activation}, {"W1": [w], "b1": [b]}
    result = run({"inputs": [x], "targets": [[0.5]]}, params, epochs=0, initial_weights=weights)
    return result.predict([x])["outputs"][0][0]


@pytest.mark.parametrize("name", ["lecture_three_input_neuron", "lecture_two_input_neuron"])
def test_single_logistic_neurons(shared, name):
    given, expected = worked_example(shared, name)
    assert neuron(given["x"], given["w"], 0, "logsig") == pytest.approx(
        expected["output"], abs=1e-6
    )


@pytest.mark.parametrize("name", ["single_input_neuron", "two_input_transfer_functions"])
def test_neurons_with_matlabs_transfer_functions(shared, name):
    given, expected = worked_example(shared, f"lecture_{name}")
    x, w = (np.atleast_1d(v).tolist() for v in (given["p"], given.get("w", given.get("W"))))
    expected["linear"] = expected.pop("net")
    assert {f: neuron(x, w, given["b"], f) for f in expected} == pytest.approx(expected, abs=1e-5)


def test_hagans_step_of_backpropagation(shared):
    given, expected = worked_example(shared, "hagan_backprop_1_2_1")
    shapes = {"W1": (2, 1), "b1": (2,), "W2": (1, 2), "b2": (1,)}
    weights = {name: np.reshape(given[name], shape).tolist() for name, shape in shapes.items()}
    data = {"inputs": [[given["p"]]], "targets": [[given["target"]]]}
    params = {"hidden": [2], "learning_rate": 2 * given["learning_rate"]}
    result = run(data, params, epochs=1, initial_weights=weights)
    new = {name: np.reshape(expected[f"new_{name}"], shape) for name, shape in shapes.items()}
    assert_close(result.weights, new, 1e-6)


@pytest.mark.parametrize("bias", [False, True])
def test_mazurs_step_of_backpropagation(shared, bias):
    given, expected = worked_example(shared, "mazur_backprop_2_2_2")
    weights = {name: given[name] for name in ("W1", "b1", "W2", "b2")}
    data = {"inputs": [given["x"]], "targets": [given["targets"]]}
    params = {"hidden": [2], "output_activation": "logistic", "learning_rate": 0.5, "bias": bias}
    one, many = (run(data, params, epochs=n, initial_weights=weights) for n in (1, 10_001))
    assert_close(one.weights, {"W1": expected["new_W1"], "W2": expected["new_W2"]}, 1e-6)
    biases = {b: expected[f"if_biases_train_new_{b}"] if bias else given[b] for b in ("b1", "b2")}
    assert_close(one.weights, biases, 1e-6)
    second = expected["if_biases_train_loss_after_1_step" if bias else "loss_after_1_step"]
    losses = many.metrics["train_loss"]
    assert losses[:2] == pytest.approx([expected["loss"], second], abs=1e-6)
    assert bias or losses[-1] == pytest.approx(expected["loss_after_10000_steps"], 1e-3)


def test_a_typed_network_of_threshold_units_computes_xor():
    params = {"hidden": [2], "activation": "hardlim", "output_activation": "step"}
    weights = {"W1": [[1, 1], [1, 1]], "b1": [-1, -2], "W2": [[1, -1]], "b2": [-1]}
    result = run(XOR, params, epochs=0, initial_weights=weights)
    assert result.predict(SQUARE)["outputs"] == XOR["targets"]
    assert any("no slope" in notice for notice in run(XOR, params, epochs=1).notices)


def test_the_largest_net_input_wins_among_saturated_outputs():
    weights = {"W1": [[50], [90], [70]], "b1": [0, 0, 0]}
    data = {"inputs": [[1], [2], [3]], "targets": ["a", "b", "c"]}
    result = run(data, {"hidden": [], "loss": "squared"}, epochs=0, initial_weights=weights)
    answer = result.predict([[1]])
    assert (answer["predictions"], answer["outputs"]) == (["b"], [[1, 1, 1]])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("dataset", "score", "least"),
    [
        ("iris", "test_accuracy", 0.89),
        ("wine", "test_accuracy", 0.9),
        ("breast_cancer", "test_accuracy", 0.9),
        ("digits", "test_accuracy", 0.95),
        ("moons", "test_accuracy", 0.95),
        ("spirals", "test_accuracy", 0.9),
        ("xor", "train_accuracy", 1),
        ("diabetes", "test_r2", 0.3),
    ],
)
def test_defaults_learn(dataset, score, least, seed):
    assert run({"dataset": dataset}, seed=seed).summary[score] >= least


@pytest.mark.parametrize(("off", "on"), [(0, 1), (-1, 1)])
def test_defaults_learn_typed_xor_from_every_seed(off, on):
    data = {key: np.where(rows, on, off).tolist() for key, rows in XOR.items()}
    assert {run(data, seed=seed).summary["train_accuracy"] for seed in range(20)} == {1}


def test_the_recorded_spec_gives_the_same_bits():
    first = run({"dataset": "iris"}, epochs=20)
    assert None not in (
        first.spec["params"][name] for name in ("learning_rate", "loss", "momentum")
    )
    np.testing.assert_equal(dict(hebblab.train(first.spec).weights), dict(first.weights))


def test_too_high_a_rate_diverges_with_advice():
    result = run({"dataset": "diabetes"}, {"learning_rate": 5, "activation": "relu"})
    assert result.status == "diverged"
    assert any("Lower the learning rate (5)" in notice for notice in result.notices)


@pytest.mark.parametrize(
    ("data", "params", "field"),
    [
        (XOR, {"output_activation": "softmax"}, "output_activation"),
        (XOR, {"output_activation": "tanh", "loss": "cross_entropy"}, "loss"),
        (XOR | {"targets": [[-1], [1], [1], [-1]]}, {"loss": "cross_entropy"}, "loss"),
        ({"dataset": "diabetes"}, {"output_activation": "softmax"}, "output_activation"),
        (XOR, {"activation": "softmax"}, "activation"),
        (XOR, {"ramp_corners": [[1, 0], [1, 1]]}, "ramp_corners"),
        (XOR, {"hidden": [3, 0]}, "hidden"),
        (XOR, {"batch_size": 0}, "batch_size"),
        (XOR, {"momentum": 1}, "momentum"),
    ],
)
def test_senseless_settings_are_refused_by_name(data, params, field):
    with pytest.raises(BadInput) as refusal:
        run(data, params)
    assert refusal.value.field.startswith(f"params.{field}")
