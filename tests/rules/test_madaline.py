"""The Madaline against a worked example, and cases of each rule worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import example


@pytest.mark.parametrize(
    ("result", "order", "epochs"),
    [
        ("after_first_pattern", [0], 1),
        ("final", [0, 1, 2, 3], None),
        ("final_with_order_3_2_0_1", [3, 2, 0, 1], None),
    ],
)
def test_fausetts_xor(shared, result, order, epochs):
    given, expected = example(shared, "fausett_madaline_xor")
    X, T = np.array(given["inputs"])[order], np.array(given["targets"])[order, None]
    first = np.array(given["initial_hidden"])
    start = {"W": first[:, :2], "b": first[:, 2]}
    settings = {"hidden": 2, "vote": "or", "learning_rate": given["alpha"], "shuffle": False}
    trained = run("madaline", X, T, start=start, epochs=epochs, **settings)
    weights = np.column_stack([trained.weights["W"], trained.weights["b"]])
    assert_allclose(weights, expected[result], atol=1e-5)
    if result == "final":
        assert trained.epoch == expected["epochs_including_clean_one"]


@pytest.mark.parametrize(
    ("learning", "vote", "nets", "target", "after"),
    [
        ("mr1", "majority", [-0.9, 0.1, -0.2, -0.5, -0.3], 1, [-0.9, 0.1, 1, -0.5, 1]),
        ("mr1", "and", [0.9, 0.3, 0.4], -1, [0.9, -1, 0.4]),
        ("mr1", "or", [0.1, -0.2, 0.3], -1, [-1, -0.2, -1]),
        ("mr2", "majority", [-0.9, 0.1, -0.2, -0.5, -0.3], 1, [-0.9, 0.1, 1, -0.5, 1]),
        ("mr2", "majority", [0.1, -0.7, -0.2], 1, [0.1, -0.7, 1]),
        ("mr2", "or", [0.1, -0.2, 0.3], -1, [0.1, -0.2, 0.3]),
    ],
)
def test_the_least_sure_adalines_are_reversed(learning, vote, nets, target, after):
    """With an input of 0 and a rate of 1, a reversed Adaline's bias lands on its new output."""
    settings = {"hidden": len(nets), "vote": vote, "learning": learning, "learning_rate": 1}
    result = run("madaline", [[0]], [[target]], start={"b": nets}, epochs=1, **settings)
    assert_allclose(result.weights["b"], after, atol=1e-6)


@pytest.mark.parametrize("learning", ["mr1", "mr2"])
def test_the_defaults_learn_xor_and_several_classes(learning):
    solved = [on("madaline", "xor", s, learning=learning).stop_reason for s in range(10)]
    assert solved.count("settled") >= 9
    assert on("madaline", "wine", learning=learning).summary["test_accuracy"] > 0.85


def test_adalines_that_the_outputs_cannot_share_are_refused():
    with pytest.raises(BadInput, match="multiple of 3"):
        on("madaline", "iris", hidden=4)
