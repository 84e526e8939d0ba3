"""LVQ against worked examples and plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import cloud, example


def by_the_book(given, inputs, classes):
    start = {"W": given["prototypes"]}
    settings = {"units": len(start["W"]), "learning_rate": given["alpha"], "shuffle": False}
    return run("lvq", inputs, classes, start=start, epochs=1, **settings)


def test_hagans_step(shared):
    given, expected = example(shared, "hagan_lvq_step")
    W = np.array(given["prototypes"])
    # A run needs both classes, and a pattern on its own prototype moves nothing.
    result = by_the_book(given, [given["x"], W[0]], [given["x_class"], 1])
    W[expected["winner_index"]] = expected["new_winner_weights"]
    assert_allclose(result.weights["W"], W, atol=1e-6)


@pytest.mark.parametrize("count", [2, 3])
def test_fausetts_steps(shared, count):
    given, expected = example(shared, "fausett_lvq")
    result = by_the_book(given, given["inputs"][:count], given["classes"][:count])
    assert_allclose(result.weights["W"], expected["prototypes_after_each"][count - 1], atol=1e-6)


@pytest.mark.parametrize("learning", ["lvq1", "lvq2.1", "lvq3"])
@pytest.mark.parametrize(("units", "width"), [(4, 2), (19, 7)])
def test_it_follows_its_equations(learning, units, width):
    X, W, labels = cloud(90, width), cloud(units, width, 1).astype(float), np.arange(90) % 3
    classes, errors = np.arange(units)[::-1] % 3, 0
    start = {"W": W, "W_class": np.eye(3)[classes].T}
    settings = {"units": units, "learning": learning, "learning_rate": 0.1, "shuffle": False}
    result = run("lvq", X, labels, start=start, epochs=1, **settings)
    for x, label in zip(X, labels, strict=True):
        distances = np.linalg.norm(x - W, axis=1)
        two = distances.argsort()[:2]
        signs = np.where(classes[two] == label, 1, -1)
        errors += signs[0] < 0
        if learning == "lvq1":
            signs[1] = 0
        elif signs.sum():
            signs = signs * 0.2 * (learning == "lvq3" and signs[0] > 0)
        elif distances[two[0]] / distances[two[1]] <= 0.7 / 1.3:
            continue
        W[two] += 0.1 * signs[:, None] * (x - W[two])
    assert_allclose(result.weights["W"], W, atol=1e-5)
    assert result.metrics["train_loss"].tolist() == [errors / 90]
    nearest = np.linalg.norm(X[:, None] - W, axis=2).argmin(axis=1)
    assert result.predict(X)["predictions"] == classes[nearest].tolist()


@pytest.mark.parametrize("learning", ["lvq1", "lvq2.1", "lvq3"])
def test_the_defaults_learn_digits(learning):
    assert on("lvq", "digits", learning=learning).summary["test_accuracy"] > 0.95


def test_fewer_prototypes_than_classes_are_refused():
    with pytest.raises(BadInput, match=r"params\.units.*3 classes"):
        on("lvq", "iris", units=2)
