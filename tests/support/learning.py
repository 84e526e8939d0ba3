"""Driving the supervised rules on arrays, and plain float64 NumPy versions of their parts."""

import json

import numpy as np

from hebblab.plugin import Epoch, Epochs, Patterns, Problem

CLASSES = Problem("classification", "classes")
UNITS = Problem("classification", "units")
VALUES = Problem("regression", "values")


def softmax(n):
    e = np.exp(n - n.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


CORNERS = ((-1.0, -2.0), (3.0, 0.5))
FUNCTIONS = {
    "logistic": lambda n: 1 / (1 + np.exp(-n)),
    "tanh": np.tanh,
    "relu": lambda n: np.maximum(n, 0),
    "linear": lambda n: n,
    "step": lambda n: 1.0 * (n >= 0),
    "sign": lambda n: 2.0 * (n >= 0) - 1,
    "saturating": lambda n: np.clip(n, 0, 1),
    "saturating_signed": lambda n: np.clip(n, -1, 1),
    "ramp": lambda n: np.interp(n, *zip(*CORNERS, strict=True)),
    "gaussian": lambda n: np.exp(-n * n),
    "softmax": softmax,
    "winner": lambda n: np.eye(n.shape[-1])[n.argmax(-1)],
}


def summed_loss(loss, output, a, t):
    if loss == "squared":
        return np.sum((t - a) ** 2) / 2
    return -np.sum(t * np.log(a) + (0 if output == "softmax" else (1 - t) * np.log(1 - a)))


def finite_differences(loss, weights):
    """The gradient of `loss(weights)` for a dict of float64 arrays."""
    gradient = {name: np.zeros(array.shape) for name, array in weights.items()}
    for name, array in weights.items():
        for at in np.ndindex(array.shape):
            middle = array[at]
            for sign in 1, -1:
                array[at] = middle + sign * 1e-6
                gradient[name][at] += sign * loss(weights) / 2e-6
            array[at] = middle
    return gradient


def worked_example(shared, name):
    example = json.loads((shared / "worked-examples.json").read_text())["examples"][name]
    return example["given"], example["expected"]


def patterns(rows, inputs, outputs, *, density=1.0, seed=0):
    """Random inputs, with one-hot targets."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs)) * (rng.random((rows, inputs)) < density)
    t = np.eye(max(outputs, 2))[rng.integers(max(outputs, 2), size=rows), -outputs:]
    return Patterns(np.ascontiguousarray(x, np.float32), np.ascontiguousarray(t, np.float32))


def started(rule_class, problem, data, **params):
    """A rule, its first state, and a float64 copy of its weights."""
    rule = rule_class(rule_class.Params(**params), problem)
    state = rule.start(data, np.random.default_rng(1))
    return rule, state, {name: state[name].astype(float) for name in rule.weights}


def train(rule, state, data, epochs):
    return rule.train(state, data, Epochs(0, epochs, epochs, 7)).metrics["train_loss"]


def order(epoch, count):
    """The shuffled order that `train` must use."""
    return Epoch(epoch, 0, 7).order(count)


def assert_close(state, expected, tolerance=1e-4):
    for name, array in expected.items():
        np.testing.assert_allclose(state[name], array, tolerance, tolerance, err_msg=name)


def assert_grouping_is_invisible(rule_class, problem, data, **params):
    """Ten epochs give the same bits in one call as in three, each by a rule made afresh."""
    rule, whole, _ = started(rule_class, problem, data, **params)
    cut, losses = {name: array.copy() for name, array in whole.items()}, []
    expected = train(rule, whole, data, 10)
    for first, count in (0, 4), (4, 1), (5, 5):
        fresh = rule_class(rule_class.Params(**rule.params.model_dump()), problem)
        losses += list(fresh.train(cut, data, Epochs(first, count, 10, 7)).metrics["train_loss"])
    assert np.isfinite(expected).all()
    assert losses == list(expected)
    np.testing.assert_equal(cut, whole)
