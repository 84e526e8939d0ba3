"""Competitive learning against worked examples, plain NumPy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, make_blobs

from hebblab.plugin import BadInput, Epoch
from support.unsupervised import cloud, example, in_calls, train


def test_hagans_step(shared):
    given, expected = example(shared, "hagan_competitive_step")
    W = np.array(given["initial_W"])
    run = train(
        "competitive", [given["p"]], start=W, units=3, learning_rate=given["alpha"], epochs=1
    )
    W[expected["winner_index"]] = expected["new_winner_weights"]
    assert_allclose(run.weights["W"], W, atol=1e-6)


@pytest.mark.parametrize(
    ("result", "epochs", "schedule", "decay_to"),
    [
        ("W_after_epoch_1", 1, "constant", 1),
        ("W_after_epoch_2", 2, "exponential", 0.5),
        ("W_after_100_epochs", 100, "exponential", 0.5**99),
        ("W_after_100_epochs_if_alpha_falls_linearly_to_0_01", 100, "linear", 0.01 / 0.6),
    ],
)
def test_fausetts_four_vectors(shared, result, epochs, schedule, decay_to):
    given, expected = example(shared, "fausett_kohonen_four_vectors")
    rate = {"learning_rate": given["alpha"], "schedule": schedule, "decay_to": decay_to}
    setup = {"start": given["initial_W"], "units": 2, "shuffle": False, "epochs": epochs}
    run = train("competitive", given["inputs"], **setup, **rate)
    assert_allclose(run.weights["W"], expected[result], atol=1e-5)
    assert run.predict(given["inputs"])["predictions"] == expected["winner_indices_epoch_1"]


def reference(X, W, rates, seed, conscience):
    W, shares, losses = W.astype(float), np.full(len(W), 1 / len(W)), []
    for epoch, rate in enumerate(rates):
        losses.append(0)
        for x in X[Epoch(epoch, len(rates), seed).order(len(X))]:
            distances = np.linalg.norm(x - W, axis=1)
            losses[-1] += distances.min() ** 2 / len(X)
            winner = (distances * shares if conscience else distances).argmin()
            shares += 0.05 / len(W) * ((np.arange(len(W)) == winner) - shares)
            W[winner] += rate * (x - W[winner])
    return W, losses


@pytest.mark.parametrize("conscience", [False, True])
@pytest.mark.parametrize(("units", "width"), [(1, 1), (3, 37), (19, 6)])
def test_it_follows_its_equations(units, width, conscience):
    X, start = cloud(53, width), cloud(units, width, seed=1)
    rate = {"learning_rate": 0.4, "schedule": "linear", "decay_to": 0.25}
    run = train(
        "competitive", X, start=start, units=units, epochs=4, seed=9, conscience=conscience, **rate
    )
    W, losses = reference(X, start, [0.4, 0.3, 0.2, 0.1], 9, conscience)
    assert_allclose(run.weights["W"], W, atol=1e-5)
    assert_allclose(run.metrics["train_loss"], losses, rtol=1e-5)
    answer, distances = run.predict(X), cdist(X, W)
    assert answer["predictions"] == distances.argmin(axis=1).tolist()
    assert_allclose(answer["outputs"], distances, atol=1e-5)
    assert run.summary["quantization_error"] == pytest.approx(distances.min(axis=1).mean(), 1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_the_defaults_cluster_iris_as_well_as_k_means(seed):
    X = load_iris().data
    best = KMeans(3, n_init=10, random_state=0).fit(X).inertia_ / len(X)
    W = train("competitive", X, units=3, seed=seed).weights["W"]
    assert cdist(X, W, "sqeuclidean").min(axis=1).mean() < 1.01 * best


def test_clusters_far_from_the_origin_are_found():
    X, labels = make_blobs(90, centers=[[0, 0], [6, 0], [0, 6]], cluster_std=0.5, random_state=0)
    winners = train("competitive", X + 1e5, units=3).predict(X + 1e5)["predictions"]
    assert len(set(winners)) == len(set(zip(winners, labels, strict=True))) == 3


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_conscience_revives_dead_units_at_any_scale(scale):
    centres = np.array([[0, 0], [6, 0], [0, 6]])
    X, _ = make_blobs(150, centers=centres, cluster_std=0.5, random_state=0)
    setup = {"units": 3, "start": scale * np.array([[1, 1], [300, 200], [-200, -500]])}
    without = train("competitive", scale * X, **setup)
    assert without.summary["dead_units"] == 2
    assert "2 of 3" in without.notices[-1]
    assert "params.conscience" in without.notices[-1]
    run = train("competitive", scale * X, conscience=True, **setup)
    assert (run.summary["dead_units"], run.notices) == (0, [])
    assert cdist(centres, run.weights["W"] / scale).min(axis=1).max() < 0.3


def test_with_more_units_than_patterns_each_pattern_gets_its_own():
    run = train("competitive", "xor")
    assert (run.summary["quantization_error"], run.summary["dead_units"]) == (0, 4)


def test_how_epochs_are_grouped_changes_no_bit():
    X, params = cloud(41, 5), {"units": 18, "conscience": True}
    whole = in_calls("competitive", X, [9], **params)
    assert in_calls("competitive", X, [1, 3, 1, 4], **params) == whole


def test_distances_that_overflow_are_a_divergence_with_advice():
    run = train("competitive", 1e30 * cloud(20, 3), units=2)
    assert run.status == "diverged"
    assert "Scale the inputs" in run.notices[-1]


@pytest.mark.parametrize("params", [{"units": 0}, {"units": 10**9}, {"learning_rate": 1.5}])
def test_senseless_settings_are_refused(params):
    with pytest.raises(BadInput, match=f"params.{next(iter(params))}"):
        train("competitive", "xor", **params)
