"""The radial basis network against scikit-learn's k-means and ridge regression."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import cloud


@pytest.mark.parametrize("steps", [0, 3])
def test_it_is_k_means_and_then_ridge_regression(steps):
    X = cloud(1100, 3).astype(float)
    T, centres = np.column_stack([np.sin(X[:, 0]), 50 + X[:, 1] * X[:, 2]]), X[:19]
    settings = {"hidden": 19, "width": 1.3, "ridge": 0.1, "clustering_steps": steps}
    result = run("rbf", X, T, start={"centres": centres}, **settings)
    if steps:
        centres = KMeans(19, init=centres, max_iter=steps, tol=0).fit(X).cluster_centers_
    phi = rbf_kernel(X, centres, gamma=1 / (2 * 1.3**2))
    outputs = Ridge(0.1).fit(phi, T).predict(phi)
    assert_allclose(result.weights["centres"], centres, atol=1e-5)
    assert_allclose(result.predict(X)["outputs"], outputs, atol=1e-3)
    assert result.summary["train_loss"] == pytest.approx(((T - outputs) ** 2).sum() / 2200, 1e-4)


def test_a_centre_on_each_pattern_fits_them_exactly():
    X, T = cloud(21, 4), cloud(21, 2, 1)
    result = run("rbf", X, T, centres="patterns", ridge=0, width=1)
    assert_allclose(result.weights["centres"], X)
    assert_allclose(result.predict(X)["predictions"], T, atol=1e-3)


def test_the_defaults_learn_classes_and_values():
    assert on("rbf", "xor").summary["train_accuracy"] == 1
    assert on("rbf", "spirals").summary["test_accuracy"] > 0.95
    assert on("rbf", "digits").summary["test_accuracy"] > 0.95
    assert on("rbf", "diabetes").summary["test_r2"] > 0.25


def test_too_many_patterns_for_a_centre_each_are_refused():
    with pytest.raises(BadInput, match=r"5,001 hidden units.*'clustering'"):
        run("rbf", cloud(5001, 1), cloud(5001, 1), centres="patterns")
