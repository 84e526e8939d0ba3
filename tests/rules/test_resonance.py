"""ART1, fuzzy ART and fuzzy ARTMAP against worked examples and plain Python."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import example


@pytest.mark.parametrize("name", ["0_4", "0_7"])
def test_fausetts_art1(shared, name):
    given, expected = example(shared, f"fausett_art1_vigilance_{name}")
    settings = {key: given[key] for key in ("units", "vigilance", "L")} | {"shuffle": False}
    start = {"W_up": np.full((3, 4), given["initial_bottom_up"]), "W_down": np.ones((3, 4))}
    result = run("art1", given["inputs"], start=start, epochs=1, **settings)
    assert result.weights["W_down"].tolist() == expected["top_down_epoch_1"]
    assert_allclose(result.weights["W_up"], expected["bottom_up_epoch_1"], atol=1e-6)
    answer = result.predict(given["inputs"], {"reject": True})
    assert answer["predictions"] == expected["cluster_indices_epoch_2"]
    grown = run("art1", given["inputs"], epochs=1, **settings).weights["W_down"].tolist()
    assert grown == expected["top_down_epoch_1"][: max(expected["cluster_indices_epoch_1"]) + 1]


@pytest.mark.parametrize("vigilance", ["0.3", "0.6", "1"])
def test_art1_keeps_the_ties_of_exact_arithmetic(vigilance):
    X, templates = np.random.default_rng(0).integers(2, size=(150, 19)), []
    for s in [*X, *X]:
        fits = [j for j, t in enumerate(templates) if s @ t >= Fraction(vigilance) * s.sum()]
        if fits:
            templates[max(fits, key=lambda j: s @ templates[j] / (1 + templates[j].sum()))] &= s
        else:
            templates.append(s.copy())
    result = run("art1", X, vigilance=float(vigilance), shuffle=False, epochs=2)
    assert result.weights["W_down"].tolist() == np.array(templates).tolist()


def test_a_blank_pattern_erases_no_template():
    result = run("art1", [[1, 1], [0, 0], [1, 1], [0, 0]], shuffle=False)
    assert (result.weights["W_down"].tolist(), result.epoch) == ([[1, 1], [0, 0]], 2)


def boxes(X, labels, vigilance, rate):
    W, classes = [], []
    for coded, label in zip(np.hstack([X, 1 - X]), labels, strict=True):
        overlaps, rho = [np.minimum(coded, w).sum() for w in W], vigilance
        for j in sorted(range(len(W)), key=lambda j: -overlaps[j] / (0.001 + W[j].sum())):
            if overlaps[j] / X.shape[1] < rho:
                continue
            if classes[j] == label:
                W[j] = W[j] + rate * (np.minimum(coded, W[j]) - W[j])
                break
            rho = overlaps[j] / X.shape[1] + 0.001
        else:
            W, classes = ([*W, coded], [*classes, label]) if rho <= 1 else (W, classes)
    return np.array(W), classes


@pytest.mark.parametrize("rate", [1, 0.4])
@pytest.mark.parametrize(("width", "vigilance"), [(1, 0.97), (3, 0.8), (70, 0.4)])
def test_fuzzy_art_and_artmap_follow_their_equations(width, vigilance, rate):
    rng = np.random.default_rng(0)
    X, labels = rng.random((200, width)), rng.integers(3, size=200)
    settings = {"learning_rate": rate, "shuffle": False, "epochs": 1}
    result, W = (
        run("fuzzy_art", X, vigilance=vigilance, **settings),
        boxes(X, 0 * labels, vigilance, rate)[0],
    )
    assert_allclose(result.weights["W"], W, atol=1e-5)
    choices = np.minimum(np.hstack([X, 1 - X])[:, None], W).sum(axis=2) / (0.001 + W.sum(axis=1))
    assert_allclose(result.predict(X)["outputs"], choices, atol=1e-4)
    weights, (W, classes) = run("artmap", X, labels, **settings).weights, boxes(X, labels, 0, rate)
    assert_allclose(weights["W"], W, atol=1e-5)
    assert weights["W_class"].argmax(axis=0).tolist() == classes


def test_the_smaller_of_two_nested_boxes_wins_among_many_inputs():
    W = np.array([[0.1] * 1000, [0.1] * 999 + [0.2]])
    result = run("fuzzy_art", [[0.5] * 500], start={"W": W}, vigilance=0, epochs=0)
    assert result.predict([[0.5] * 500])["predictions"] == [1]


@pytest.mark.parametrize("typed", [True, False])
def test_a_value_out_of_range_is_clipped_by_the_stored_scaler_and_reported(typed, tmp_path):
    (tmp_path / "three.csv").write_text("size\n2\n4\n6\n")
    result = on("fuzzy_art", {"inputs": [[2], [4], [6]]} if typed else tmp_path / "three.csv")
    beyond, edge = result.predict([[7]]), result.predict([[6]])
    assert sorted(result.weights["W"][:, 0]) == [0, 0.5, 1]
    assert (beyond["outputs"], edge["notices"]) == (edge["outputs"], [])
    assert "clipped" in beyond["notices"][0]
    assert "2 to 6" in beyond["notices"][0]


def test_inputs_that_cannot_suit_are_refused():
    with pytest.raises(BadInput, match="binary"):
        on("art1", "iris")
    with pytest.raises(BadInput, match="minmax"):
        on("fuzzy_art", {"dataset": "iris", "scale": "standard"})


def test_running_out_of_units_is_reported():
    result = on("fuzzy_art", "iris", units=3)
    assert len(result.weights["W"]) == 3
    assert "All 3 units" in result.notices[-1]


def test_contradictory_patterns_do_not_breed_units():
    result = run("artmap", [[0.5], [0.5]], ["a", "b"])
    assert (result.stop_reason, result.summary["units"]) == ("settled", 1)


@pytest.mark.parametrize("rule", ["art1", "fuzzy_art", "artmap"])
def test_a_network_without_units_predicts_nothing(rule):
    result = run(rule, [[0, 1], [1, 0]], ["a", "b"], epochs=0)
    assert result.predict([[0, 1]])["predictions"] == [None]
