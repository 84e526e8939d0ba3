"""Thinning curves and finding the settings that differ."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hebblab.comparing import differences, thinned


@given(st.integers(1, 3000), st.integers(2, 200), st.integers(1, 4), st.integers(0, 99))
def test_thinning_keeps_to_its_budget_with_both_ends_and_the_extremes(length, points, count, seed):
    curves = list(np.random.default_rng(seed).normal(size=(count, length)))
    kept = thinned(curves, points).tolist()
    assert len(kept) <= points
    assert kept == sorted(set(kept))
    assert (kept[0], kept[-1]) == (0, length - 1)
    for curve in curves[: (points - 2) // 2]:
        assert {curve.argmin(), curve.argmax()} <= set(kept)


def test_thinning_keeps_a_nan():
    curve = np.zeros(1000)
    curve[617] = np.nan
    assert 617 in thinned([curve], 20)


def test_differences_are_by_dotted_path_and_leave_out_names():
    specs = [
        {"name": "a", "seed": 1, "params": {"hidden": [2], "rate": 0.1}},
        {"name": "b", "seed": 1, "params": {"hidden": [2, 3], "rate": 0.1}, "stop": {"loss": 0}},
    ]
    assert differences(specs) == {"params.hidden": [[2], [2, 3]], "stop.loss": [None, 0]}
