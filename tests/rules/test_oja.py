"""Oja's and Sanger's rules against their equations and scikit-learn's PCA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import cloud


@pytest.mark.parametrize("learning", ["sanger", "oja"])
@pytest.mark.parametrize(("units", "width"), [(1, 1), (3, 37), (18, 19)])
def test_it_follows_its_equations(learning, units, width):
    X, W, loss = cloud(23, width) + 1, cloud(units, width, 1).astype(float) / 8, 0
    settings = {"components": units, "learning": learning, "learning_rate": 0.005, "centre": False}
    result = run("oja", X, start={"W": W}, epochs=1, shuffle=False, **settings)
    for x in X:
        y = W @ x
        loss += np.sum((x - y @ W) ** 2) / len(X)
        products = np.tril(np.outer(y, y)) if learning == "sanger" else np.outer(y, y)
        W = W + 0.005 * (np.outer(y, x) - products @ W)
    assert_allclose(result.weights["W"], W, atol=1e-5)
    assert_allclose(result.metrics["train_loss"], [loss], rtol=1e-4)
    assert_allclose(result.predict(X)["predictions"], X @ W.T, atol=1e-4)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_the_defaults_find_the_principal_components_at_any_scale(scale):
    X = load_iris().data * scale
    result, pca = run("oja", X, components=3), PCA(3).fit(X)
    assert_allclose(np.abs(result.weights["W"] @ pca.components_.T), np.eye(3), atol=0.05)
    explained = result.summary["train_explained_variance"]
    assert explained == pytest.approx(pca.explained_variance_ratio_.sum(), abs=1e-3)
    error = np.square(X - pca.inverse_transform(pca.transform(X))).sum(axis=1).mean()
    assert result.summary["train_reconstruction_error"] == pytest.approx(error, rel=0.05)


def test_ojas_rule_spans_the_principal_subspace():
    X = load_iris().data
    W, V = run("oja", X, learning="oja").weights["W"], PCA(2).fit(X).components_
    assert_allclose(W.T @ W, V.T @ V, atol=0.02)


def test_a_file_gets_a_column_for_each_component():
    result = on("oja", {"dataset": {"file": cloud(30, 3)}})
    assert list(result.predict_file(cloud(4, 3)).rows()[0])[-2:] == ["component_1", "component_2"]


def test_more_components_than_inputs_are_refused():
    with pytest.raises(BadInput, match=r"params\.components.*4 inputs"):
        on("oja", "iris", components=5)
