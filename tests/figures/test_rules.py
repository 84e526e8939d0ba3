"""The figures that the other rules add, for networks small enough to work out by hand."""

import numpy as np
import pytest

import hebblab
from hebblab.data import bitmaps
from support.charts import columns, images


def train(rule, data, **more):
    return hebblab.train({"rule": rule, "data": data, "seed": 1, **more})


def segments(spec):
    """Those of the lines, which come after any regions."""
    return np.column_stack(columns(spec, "x", "y", "x2", "y2", index=-1))


@pytest.mark.parametrize(("rule", "labels"), [("fuzzy_art", None), ("artmap", list("aab"))])
def test_a_box_spans_its_patterns_in_the_users_units(rule, labels):
    data = {"inputs": [[10, 1], [12, 2], [50, 9]], "targets": labels}
    spec = train(rule, data, params={"shuffle": False}).figure("prototypes")
    corners = segments(spec)[:, :2].round(4).tolist()
    assert corners == [[10, 1], [12, 1], [12, 2], [10, 2], *[[50, 9]] * 4]
    if labels:
        assert columns(spec, "value", "unit")[0].tolist() == ["a", "b"]


def test_rings_lie_one_width_from_their_centres():
    data = {"inputs": [[0, 1], [4, 3]], "targets": ["a", "b"]}
    spec = train("rbf", data, params={"centres": "patterns", "width": 1.5}).figure("prototypes")
    rings = segments(spec)[:, :2].reshape(2, -1, 2) - np.array(data["inputs"])[:, None]
    np.testing.assert_allclose(np.linalg.norm(rings, axis=2), 1.5, rtol=1e-6)


def test_an_adalines_line_is_where_its_net_input_is_zero():
    weights = {"W": [[2, -1], [0, 3], [0, 0]], "b": [0.5, -1, 1]}
    run = train(
        "madaline", {"dataset": "xor"}, params={"hidden": 3}, epochs=0, initial_weights=weights
    )
    lines = segments(run.figure("boundary")).reshape(2, 2, 2)
    for ends, w, b in zip(lines, weights["W"], weights["b"], strict=False):
        np.testing.assert_allclose(ends @ w + b, 0, atol=1e-5)


def test_prototypes_have_their_classes_and_a_gas_its_edges():
    run = train("lvq", {"dataset": "clouds"}, params={"units": 6}, epochs=2)
    x, y, label, _ = columns(run.figure("prototypes"), "x", "y", "value", "unit")
    assert run.predict(np.column_stack([x, y]))["predictions"] == label.tolist() == [*"aabbcc"]
    data = {"dataset": "moons", "scale": "none"}
    gas = train("neural_gas", data, params={"growing": True, "units": 7}, epochs=5)
    W, edges = gas.weights["W"], gas.weights["edges"]
    joined = [[*W[a], *W[b]] for a in range(7) for b in range(a + 1, 7) if edges[a, b]]
    np.testing.assert_allclose(segments(gas.figure("prototypes")), joined, rtol=1e-6)


def test_a_projection_is_the_outputs_and_a_component_is_the_datas_axis():
    points = [[3 * k + 5, 4 * k] for k in (-1, 0, 1)]
    run = train("oja", {"inputs": points}, params={"components": 1})
    [x] = columns(run.figure("projection"), "x")
    np.testing.assert_allclose(x, np.ravel(run.predict(points)["outputs"]), atol=1e-5)
    [line] = segments(run.figure("components"))
    np.testing.assert_allclose(
        abs(line[2:] - line[:2]), np.multiply([3, 4], 4 * (2 / 3) ** 0.5), 1e-3
    )


def test_pictures_keep_the_datasets_shape():
    params = {"vigilance": 1, "shuffle": False}
    shown = images(train("art1", {"dataset": "letters"}, params=params).figure("weight_images"))
    assert np.array_equal(shown[0], bitmaps.letters()["A"])
    stored, cue, recalled = images(
        train("hebb", {"dataset": "pictures", "task": "memory"}).figure("recall")
    )[:3]
    assert np.array_equal(stored, bitmaps.pictures()["heart"])
    assert (recalled != stored).sum() < (cue != stored).sum() == 60


def test_filters_and_pairs_are_those_of_the_network():
    run = train("cnn", {"dataset": "digits"}, params={"filters": [2]}, epochs=0)
    np.testing.assert_allclose(images(run.figure("filters")), run.weights["W1"][..., 0])
    pairs = {"inputs": [[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], "targets": [[1, 1, 0], [1, 0, 1]]}
    run = train("bam", pairs)
    x, cue, recalled, y = (
        image[0].astype(int).tolist() for image in images(run.figure("recall"))[4:]
    )
    assert (x, y) == (pairs["inputs"][1], pairs["targets"][1])
    assert run.predict([cue])["predictions"] == [recalled]
