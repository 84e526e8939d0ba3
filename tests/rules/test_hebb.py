"""The Hebb rule against worked examples, its own equation and least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from hebblab.plugin import BadInput
from support.textbook import on, pixels, run
from support.unsupervised import cloud, example


@pytest.mark.parametrize(
    ("name", "learning"),
    [
        ("hagan_hebb_orthonormal", "hebb"),
        ("hagan_hebb_not_orthogonal", "hebb"),
        ("hagan_pseudoinverse", "pseudoinverse"),
    ],
)
def test_hagans_associators(shared, name, learning):
    given, expected = example(shared, name)
    result = run("hebb", given["inputs"], given["targets"], learning=learning, bias=False)
    assert_allclose(result.weights["W"].squeeze(), expected["W"], atol=1e-6)
    outputs = result.predict(given["inputs"])["outputs"]
    assert_allclose(np.squeeze(outputs), expected["outputs"], atol=1e-6)


def test_hagans_autoassociator_restores_half_hidden_digits(shared):
    given, expected = example(shared, "hagan_autoassociator_digits")
    digits = np.array([pixels(lines) for lines in given["digits_0_1_2"]])
    result = run("hebb", digits)
    assert_allclose(result.weights["W"], digits.T @ digits)
    for rows in 3, 4:
        cues = digits.copy()
        cues[:, -5 * rows :] = -1
        wrong = (result.predict(cues)["predictions"] != digits).sum(axis=1)
        assert wrong.tolist() == expected[f"wrong_pixels_bottom_{rows}_rows_blanked"]


def test_fausetts_and(shared):
    given, expected = example(shared, "fausett_hebb_and")
    for count, after in enumerate(expected["w1_w2_b_after_each"][1:], 2):
        weights = run("hebb", given["inputs"][:count], given["targets"][:count]).weights
        assert [*weights["W"][0], *weights["b"]] == after


def test_fausetts_heteroassociator(shared):
    given, expected = example(shared, "fausett_heteroassociator")
    result = run("hebb", given["inputs"], given["targets"])
    assert result.weights["W"].T.tolist() == expected["W"]
    assert result.predict(given["inputs"])["predictions"] == expected["outputs"]


def test_measurements_are_centred_by_default():
    X, T = cloud(30, 4) + 9, cloud(30, 2, 1)
    outputs = run("hebb", X, T, learning_rate=0.1).predict(X)["outputs"]
    X -= X.mean(axis=0)
    assert_allclose(outputs, 0.1 * (X @ X.T + 1) @ T, atol=1e-4)


def test_decay_fades_older_patterns_and_the_first_weights():
    X, T, W, b = cloud(9, 5), cloud(9, 3, 1), cloud(3, 5, 2), np.ones(3)
    settings = {"decay": 0.2, "learning_rate": 0.3, "bias": True, "centre": False}
    result = run("hebb", X, T, start={"W": W, "b": b}, **settings)
    for x, t in zip(X, T, strict=True):
        W, b = 0.8 * W + 0.3 * np.outer(t, x), 0.8 * b + 0.3 * t
    assert_allclose(result.weights["W"], W, atol=1e-5)
    assert_allclose(result.weights["b"], b, atol=1e-5)
    assert result.summary["train_loss"] == pytest.approx(((T - X @ W.T - b) ** 2).sum() / 18, 1e-4)


def test_the_pseudoinverse_is_least_squares_even_with_dependent_inputs():
    X, T = cloud(40, 4), cloud(40, 2, 1)
    X = np.column_stack([X, X[:, 0] / 3 + X[:, 1]])
    result = run("hebb", X, T, learning="pseudoinverse", bias=True)
    fitted = LinearRegression().fit(X[:, :4], T).predict(X[:, :4])
    assert_allclose(result.predict(X)["outputs"], fitted, atol=1e-4)


def test_the_defaults_learn_classes_and_values():
    assert on("hebb", "digits").summary["test_accuracy"] > 0.8
    assert on("hebb", "diabetes").summary["train_r2"] > 0.3


def test_decay_is_refused_where_it_would_do_nothing():
    with pytest.raises(BadInput, match=r"params\.decay"):
        on("hebb", "and", learning="pseudoinverse", decay=0.1)
