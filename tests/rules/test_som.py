"""The self-organising map against MiniSom, scikit-learn and plain NumPy."""

import numpy as np
import pytest
from minisom import MiniSom
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from hebblab.plugin import BadInput, Epoch
from support.unsupervised import cloud, example, in_calls, train

each_mode = pytest.mark.parametrize("mode", ["online", "batch"])


def places(rows, cols, topology):
    shift, height = (0.5, 0.75**0.5) if topology == "hexagonal" else (0, 1)
    return np.array([(c + shift * (r % 2), r * height) for r in range(rows) for c in range(cols)])


def test_with_radius_0_it_gives_fausetts_first_epoch(shared):
    given, expected = example(shared, "fausett_kohonen_four_vectors")
    setup = {"start": given["initial_W"], "rows": 1, "cols": 2, "radius": 0, "shuffle": False}
    rate = {"learning_rate": given["alpha"], "schedule": "constant"}
    run = train("som", given["inputs"], epochs=1, **setup, **rate)
    assert_allclose(run.weights["W"], expected["W_after_epoch_1"], atol=1e-6)


@each_mode
def test_it_learns_and_scores_as_minisom_does(mode):
    X, start, epochs = cloud(61, 5), cloud(28, 5, seed=1), 3
    peer = MiniSom(4, 7, 5, sigma=2.0, learning_rate=0.5)
    peer.get_weights()[:] = start.reshape(4, 7, 5)
    if mode == "online":
        steps = epochs * len(X)
        peer.train(X, steps)
    else:
        steps, peer._learning_rate_decay_function = epochs, lambda *_: 1
        peer.train_batch_offline(X, steps)
    left = 1 / (1 + 2 * (steps - 1) / steps)
    falling = {"schedule": "inverse", "decay_to": left, "radius": 2, "final_radius": 2 * left}
    setup = {"rows": 4, "cols": 7, "mode": mode, "shuffle": False, "start": start}
    run = train("som", X, epochs=epochs, **setup, **falling)
    assert_allclose(run.weights["W"], peer.get_weights().reshape(28, 5), atol=1e-5)
    assert run.summary["quantization_error"] == pytest.approx(peer.quantization_error(X), 1e-5)
    assert run.summary["topographic_error"] == pytest.approx(peer.topographic_error(X))
    assert run.summary["dead_units"] == np.count_nonzero(peer.activation_response(X) == 0)
    assert run.predict(X)["predictions"] == [7 * r + c for r, c in map(peer.winner, X)]


def test_a_batch_map_with_radius_0_is_k_means():
    X = cloud(200, 3)
    peer = KMeans(6, init=X[:6], n_init=1, max_iter=4, tol=0).fit(X)
    run = train("som", X, start=X[:6], rows=2, cols=3, mode="batch", radius=0, epochs=4)
    assert_allclose(run.weights["W"], peer.cluster_centers_, atol=1e-5)


def reference(X, W, grid, mode, epochs, seed):
    """The radius falls exponentially from 2 to 0.6, and the rate from 0.5 to 0.05."""
    W, apart, losses = W.astype(float), cdist(grid, grid, "sqeuclidean"), []
    steps = epochs * (len(X) if mode == "online" else 1)
    course = zip(np.geomspace(2, 0.6, steps), np.geomspace(0.5, 0.05, steps), strict=True)
    for epoch in range(epochs):
        ordered = X[Epoch(epoch, epochs, seed).order(len(X))]
        losses.append(0)
        for some in ordered[:, None] if mode == "online" else [X]:
            (radius, rate), squared = next(course), cdist(some, W, "sqeuclidean")
            losses[-1] += squared.min(axis=1).sum() / len(X)
            h = np.exp(-apart[:, squared.argmin(axis=1)] / (2 * radius**2))
            W = W + rate * h * (some - W) if mode == "online" else h @ X / h.sum(1, keepdims=True)
    return W, losses


@each_mode
@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize(("rows", "cols"), [(3, 5), (5, 3), (1, 37), (9, 1), (1, 1)])
def test_it_follows_its_equations(rows, cols, topology, mode):
    X, start = cloud(83, 7), cloud(rows * cols, 7, seed=1)
    shape = {"rows": rows, "cols": cols, "topology": topology, "radius": 2, "final_radius": 0.6}
    run = train("som", X, start=start, mode=mode, decay_to=0.1, epochs=3, seed=4, **shape)
    W, losses = reference(X, start, places(rows, cols, topology), mode, 3, 4)
    assert_allclose(run.weights["W"], W, atol=1e-5)
    assert_allclose(run.metrics["train_loss"], losses, rtol=1e-5)


@pytest.mark.parametrize(("rows", "cols"), [(3, 5), (5, 3)])
def test_each_inner_unit_of_a_hexagonal_map_has_six_neighbours(rows, cols):
    shape, units = {"rows": rows, "cols": cols, "topology": "hexagonal"}, np.eye(rows * cols)
    step = {"radius": 1, "learning_rate": 1, "epochs": 1}
    for unit in np.arange(rows * cols).reshape(rows, cols)[1:-1, 1:-1].ravel():
        # In its own column, each other unit moves from 0 to h.
        pulls = train("som", [units[unit]], start=units, **shape, **step).weights["W"][:, unit]
        trained = np.flatnonzero(np.isclose(pulls, np.exp(-0.5)))
        assert len(trained) == 6
        # A pattern between two units is a topographic error unless they touch.
        between, touching = 0.6 * units[unit] + 0.4 * units, np.isclose(pulls, np.exp(-0.5))
        for others, error in (touching, 0), (~touching & (units[unit] == 0), 1):
            run = train("som", between[others], start=units, epochs=0, **shape)
            assert run.summary["topographic_error"] == error


def test_in_batch_a_unit_that_no_pattern_reaches_stays():
    start = [[0], [50], [60]]
    run = train("som", [[1], [2]], start=start, rows=1, cols=3, mode="batch", radius=0, epochs=2)
    assert run.weights["W"].tolist() == [[1.5], [50], [60]]


@each_mode
@pytest.mark.parametrize("seed", range(4))
def test_the_defaults_unfold_over_a_square_far_from_the_origin(mode, seed):
    X = 1000 + np.random.default_rng(seed).random((400, 2))
    summary = train("som", X, mode=mode, seed=seed).summary
    assert summary["topographic_error"] < 0.03
    assert summary["quantization_error"] < 0.04  # a perfect 10 × 10 lattice gives 0.038


@each_mode
def test_a_line_puts_one_input_in_order(mode):
    X = np.random.default_rng(0).random((200, 1))
    steps = np.diff(train("som", X, rows=1, cols=12, mode=mode).weights["W"][:, 0])
    assert (steps > 0).all() or (steps < 0).all()


@each_mode
@pytest.mark.parametrize("inputs", ["xor", [[3, 4]], [[2.5], [2.5]]])
def test_a_few_patterns_each_get_a_unit_of_their_own(inputs, mode):
    assert train("som", inputs, mode=mode).summary["quantization_error"] < 0.01


@each_mode
def test_how_epochs_are_grouped_changes_no_bit(mode):
    X, params = cloud(41, 5), {"rows": 5, "cols": 7, "mode": mode, "topology": "hexagonal"}
    assert in_calls("som", X, [1, 3, 1, 4], **params) == in_calls("som", X, [9], **params)


@pytest.mark.parametrize(
    ("params", "radii"),
    [
        ({"rows": 3, "cols": 14}, (3.5, 0.5)),
        ({"rows": 2, "cols": 2}, (1, 0.5)),
        ({"radius": 0.2}, (0.2, 0.2)),
        ({"final_radius": 4}, (4, 4)),
        ({"final_radius": 0, "schedule": "linear"}, (2.5, 0)),
    ],
)
def test_the_radii_that_it_chooses_are_recorded_and_give_the_same_bits(params, radii):
    run = train("som", "iris", epochs=3, **params)
    filled = run.spec["params"]
    assert (filled["radius"], filled["final_radius"]) == radii
    again = train("som", "iris", epochs=3, **filled)
    assert (again.status, run.status) == ("succeeded", "succeeded")
    assert again.weights["W"].tobytes() == run.weights["W"].tobytes()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rows": 500, "cols": 500}, "params.rows: a map of 500 × 500"),
        ({"radius": 1, "final_radius": 2}, "params.final_radius: 2 is more"),
        ({"final_radius": 0}, "params.final_radius: an exponential schedule"),
    ],
)
def test_senseless_settings_are_refused(params, message):
    with pytest.raises(BadInput, match=message):
        train("som", "xor", **params)


@each_mode
def test_a_tiny_map_of_large_numbers_is_not_taken_to_diverge(mode):
    run = train("som", [[0], [1e5]], rows=1, cols=2, mode=mode)
    assert run.status == "succeeded"
    assert sorted(run.predict([[0], [1e5]])["predictions"]) == [0, 1]
