"""The numbers in each figure, against answers that are worked out another way."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import hebblab
from hebblab import drawing
from hebblab.data import bitmaps
from support.charts import columns, images

RNG = np.random.default_rng(3)
POINTS = RNG.normal(size=(80, 2)) * [30, 0.02] + [500, -1]
SIDES = np.where((POINTS[:, 0] - 500) / 30 > (POINTS[:, 1] + 1) / 0.02, "oak", "elm")


def train(rule, data, epochs=None, **more):
    return hebblab.train({"rule": rule, "data": data, "epochs": epochs, "seed": 1, **more})


@pytest.fixture
def trees(tmp_path):
    lines = [f"{x},{y},{side}\n" for (x, y), side in zip(POINTS, SIDES, strict=True)]
    (tmp_path / "trees.csv").write_text("".join(["girth (cm),lean,kind\n", *lines]))
    return {"dataset": tmp_path / "trees.csv"}


def test_a_boundary_is_in_the_users_units_and_agrees_with_predicting(trees):
    run = train("perceptron", trees)
    spec = run.figure("boundary")
    assert [spec["encoding"][c]["axis"]["title"] for c in "xy"] == ["girth (cm)", "lean"]
    x, x2, y, y2, shade = columns(spec, "x", "x2", "y", "y2", "value")
    assert run.predict(np.column_stack([x + x2, y + y2]) / 2)["predictions"] == shade.tolist()
    spans = [np.ptp(spec["encoding"][c]["scale"]["domain"]) for c in "xy"]
    assert ((x2 - x) * (y2 - y)).sum() == pytest.approx(np.prod(spans))
    x, y, label, part = columns(spec, "x", "y", "value", "rows")
    order, truth = np.argsort(x), np.argsort(POINTS[:, 0])
    np.testing.assert_allclose(np.column_stack([x, y])[order], POINTS[truth], rtol=1e-6)
    assert label[order].tolist() == SIDES[truth].tolist()
    assert Counter(part.tolist()) == {"training": 64, "test": 16}


@pytest.mark.parametrize("split", [{}, {"test": 0.5, "validation": 0.2}, {"folds": 3, "fold": 1}])
def test_the_test_rows_shown_are_those_that_were_scored(split):
    run = train("widrow_hoff", {"dataset": "diabetes", **split}, 3)
    true, predicted, part = columns(run.figure("fit"), "x", "y", "rows")
    for name, kind in (("test_mse", "test"), ("train_mse", "training")):
        errors = (true - predicted)[part == kind]
        assert np.mean(errors**2) == pytest.approx(run.summary[name], rel=1e-5)


def test_many_inputs_are_shown_on_their_principal_components():
    run = train("competitive", {"dataset": "iris"}, 5, params={"units": 3})
    spec, X = run.figure("prototypes"), scale(load_iris().data)
    pca = PCA(2).fit(X)
    for field, points in (("rows", X), ("unit", run.weights["W"])):
        shown = np.column_stack(columns(spec, "x", "y", field)[:2])
        np.testing.assert_allclose(shown, pca.transform(points), atol=1e-4)
    assert "73% of variance" in spec["encoding"]["x"]["axis"]["title"]


def test_a_fit_to_one_input_is_the_networks_curve():
    data = {"inputs": [[1], [2], [4]], "targets": [0.5, 1.5, 2.5]}
    run = train("widrow_hoff", data, 0, initial_weights={"W": [3], "b": -1})
    x, y = columns(run.figure("fit"), "x", "y", index=1)
    assert (x[0], x[-1]) == (1, 4)
    np.testing.assert_allclose(y, 3 * x - 1, rtol=1e-6)


def test_the_error_surface_and_the_path_are_those_of_descent_by_hand():
    X, t = np.array([[1, 1], [2, 1], [4, 1.0]]), np.array([0.5, 1.5, 2.5])
    params = {"batch_size": "all", "learning_rate": 0.2}
    data = {"inputs": X[:, :1].tolist(), "targets": t.tolist()}
    run = train("widrow_hoff", data, 6, params=params, initial_weights={"W": [-1], "b": 2})
    spec, path = run.figure("error_surface"), [np.array([-1, 2.0])]
    for _ in range(6):
        path.append(path[-1] + 0.2 * X.T @ (t - X @ path[-1]) / 3)
    np.testing.assert_allclose(np.transpose(columns(spec, "x", "y", "epoch")[:2]), path, atol=1e-5)
    x, y, _ = columns(spec, "x", "y", "text")
    np.testing.assert_allclose([x[1], y[1]], np.polyfit(X[:, 0], t, 1), atol=1e-6)
    x, y, y2, band = columns(spec, "x", "y", "y2", "value")
    half = (y2 - y) / 2
    losses = np.square(np.column_stack([x + half, y + half]) @ X.T - t).mean(axis=1) / 2
    levels = np.unique(band)
    assert len(levels) >= 12
    assert (levels[np.searchsorted(levels, losses + 1e-7) - 1] == band).all()


def test_a_continued_run_has_its_surface_and_no_made_up_path():
    spec = {"rule": "widrow_hoff", "data": {"dataset": "and"}, "epochs": 2, "seed": 1}
    run = hebblab.train(spec, from_run=hebblab.train(spec))
    figure = run.figure("error_surface")
    x, y, _ = columns(figure, "x", "y", "epoch")
    np.testing.assert_allclose([[*x, *y]], run.weights["W"])
    assert "left out" in figure["description"]


def test_a_hinton_diagram_has_every_weight_under_its_names(trees):
    run = train("mlp", trees, 2, params={"hidden": [3]})
    spec, w = run.figure("weights"), run.weights
    names = [(["0", "1", "2"], ["girth (cm)", "lean", "b1"]), (["elm", "oak"], [*"012", "b2"])]
    for k, (rows, sources) in enumerate(names):
        to, source, weight, sign = columns(spec, "to", "source", "weight", "sign", index=k)
        assert [*zip(to, source, strict=True)] == [(a, b) for a in rows for b in sources]
        np.testing.assert_allclose(weight, np.c_[w[f"W{k + 1}"], w[f"b{k + 1}"]].ravel())
        assert ((sign == "negative") == (weight < 0)).all()


def test_confusion_has_the_truth_down_the_side():
    data = {"inputs": [[0], [0], [0], [1]], "targets": ["elm", "oak", "oak", "oak"]}
    spec = train("perceptron", data, 0, initial_weights={"W": [2], "b": -1}).figure("confusion")
    cells = {*zip(*columns(spec, "true", "predicted", "count"), strict=True)}
    assert cells == {("elm", "elm", 1), ("oak", "elm", 2), ("oak", "oak", 1)}
    assert spec["layer"][1]["encoding"]["y"]["field"] == "true"


def test_a_long_curve_is_thinned_and_keeps_its_extremes():
    run = train("widrow_hoff", {"dataset": "xor"}, 5000)
    epoch, value = columns(run.figure("learning_curve"), "epoch", "value")
    losses = run.metrics["train_loss"]
    assert len(epoch) <= 1000
    assert {1, 5000, losses.argmin() + 1, losses.argmax() + 1} <= {*epoch}
    np.testing.assert_allclose(value, losses[epoch - 1])


@pytest.mark.parametrize(("rows", "cols"), [(3, 5), (5, 3)])
def test_a_hexagonal_map_is_drawn_with_true_geometry(trees, rows, cols):
    params = {"rows": rows, "cols": cols, "topology": "hexagonal"}
    run = train("som", trees | {"scale": "standard"}, 5, params=params)
    spec = run.figure("u_matrix")
    svg = drawing.rendered(spec, "svg").decode()
    tiles = re.findall(r'<path[^>]* transform="translate\((.*?),(.*?)\)" d="M(.*?)Z"', svg)
    centres = np.array([tile[:2] for tile in tiles], float)
    corners = np.array([corner.split(",") for corner in tiles[0][2].split("L")], float)
    assert (len(centres), len(corners)) == (15, 6)
    width = np.ptp(corners[:, 0])
    np.testing.assert_allclose(np.hypot(*corners.T), width / np.sqrt(3), rtol=1e-3)
    touching = np.isclose(cdist(centres, centres), width, rtol=1e-3)
    assert (touching.sum(axis=1).reshape(rows, cols)[1:-1, 1:-1] == 6).all()
    assert len(np.unique(centres[:, 1].round(2))) == rows

    W = run.weights["W"]
    means = (cdist(W, W) * touching).sum(axis=1) / touching.sum(axis=1)
    np.testing.assert_allclose(columns(spec, "distance")[0], means, rtol=1e-5)
    assert len(columns(run.figure("prototypes"), "x2")[0]) == touching.sum() / 2
    winners = np.array(run.predict(POINTS)["predictions"])
    assert columns(run.figure("hits"), "hits")[0].tolist() == [sum(winners == k) for k in range(15)]
    for unit, label in enumerate(columns(run.figure("labels"), "label")[0]):
        votes = Counter(SIDES[winners == unit])
        assert votes[label] == max(votes.values(), default=0)
    [lean] = columns(run.figure("components"), "value", index=1)
    np.testing.assert_allclose(lean, W[:, 1] * POINTS[:, 1].std() + POINTS[:, 1].mean(), rtol=1e-6)


def test_recall_goes_from_the_cue_to_what_predicting_gives_and_never_uphill():
    run = train("hopfield", {"dataset": "pictures"})
    frames, heart = images(run.figure("recall")), bitmaps.pictures()["heart"]
    assert ((frames[0] > 0) == heart).all()
    assert (frames[1] != frames[0]).sum() == 60
    answer = run.predict([(frames[1].ravel() > 0).astype(int).tolist()])
    assert answer["predictions"][0] == (frames[5].ravel() > 0).tolist()
    cue, energy = columns(run.figure("energy"), "cue", "energy")
    s, own = frames[1].ravel(), energy[cue == "heart"]
    assert [own[0], own[-1]] == pytest.approx(
        [-s @ run.weights["W"] @ s / 2, answer["details"]["energy"][0]], rel=1e-5
    )
    assert (np.diff(energy.reshape(6, -1)) <= 1e-4).all()


def test_errors_and_the_trajectory_follow_elmans_equations():
    words = [list("abca"), list("cab")]
    run = train("elman", {"sequences": words}, 4, params={"hidden": 2})
    w, states, errors = run.weights, [], []
    for word in words:
        h, units = np.zeros(2), np.eye(3)[["abc".index(letter) for letter in word]]
        for x, t in pairwise(units):
            states.append(h := np.tanh(w["W_in"] @ x + w["W_context"] @ h + w["b_hidden"]))
            y = np.exp(w["W_out"] @ h + w["b_out"])
            errors.append(np.sqrt(np.mean((y / y.sum() - t) ** 2)))
    spec = run.figure("errors")
    error, symbol = columns(spec, "error", "symbol")
    np.testing.assert_allclose(error, errors, atol=1e-5)
    assert "".join(symbol) == "bcaab"
    means = [(errors[0] + errors[3]) / 2, (errors[1] + errors[4]) / 2, errors[2]]
    np.testing.assert_allclose(columns(spec, "error", "position")[0], means, atol=1e-5)
    x, y, symbol = columns(run.figure("trajectory"), "x", "y", "symbol")
    np.testing.assert_allclose(np.column_stack([x, y]), states[:3], atol=1e-5)
    assert "".join(symbol) == "abc"


def test_a_network_has_a_line_for_each_weight_between_the_right_units(trees):
    run = train("mlp", trees, 2, params={"hidden": [3]})
    spec, w = run.figure("network"), run.weights
    places = {
        (x, y): (layer, unit)
        for x, y, layer, unit in zip(*columns(spec, "x", "y", "layer", "unit"), strict=True)
    }
    drawn = {
        (places[x, y][1], *places[x2, y2]): weight
        for x, y, x2, y2, weight in zip(*columns(spec, "x", "y", "x2", "y2", "weight"), strict=True)
    }
    assert len(drawn) == 2 * 3 + 3 * 2
    assert drawn["lean", "hidden1", "2"] == pytest.approx(w["W1"][2, 1])
    assert drawn["2", "outputs", "elm"] == pytest.approx(w["W2"][0, 2])
