"""Rules that choose settings from the data record them, and can go on from one another's runs."""

import numpy as np
import pytest

import hebblab

TAUGHT = ["hebb", "madaline", "rbf", "lvq", "artmap", "cnn"]


@pytest.mark.parametrize("rule", [*TAUGHT, "oja", "neural_gas", "fuzzy_art"])
def test_a_resolved_spec_gives_the_same_bits_and_its_run_can_be_continued(rule):
    data = {"dataset": "iris", "validation": 0.2}
    first = hebblab.train(
        {"rule": rule, "data": data, "epochs": 3, "stop": {"patience": 2}, "seed": 5}
    )
    again = hebblab.train(first.spec)
    assert again.summary == first.summary
    np.testing.assert_equal(again.weights, first.weights)
    kept = hebblab.train({"rule": rule, "data": data, "epochs": 0}, from_run=first)
    assert kept.predict([[5, 3, 4, 1]]) == first.predict([[5, 3, 4, 1]])
