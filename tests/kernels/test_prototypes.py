"""The prototype primitives against SciPy and plain NumPy, at sizes round the vector widths."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hebblab.plugin import algebra, primitive, prototypes
from support.unsupervised import cloud

units = st.sampled_from([1, 2, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 130])
widths = st.integers(1, 21)


@primitive
def move_nearest(packed, x, rate):
    squared = prototypes.blank(packed)
    prototypes.measure(packed, x, squared)
    winner = prototypes.least(squared)
    after = prototypes.blank(packed)
    prototypes.move(packed, winner, rate, x, x, after)
    return winner, squared, after


@primitive
def pull_all(packed, rates, x, coming):
    squared = prototypes.blank(packed)
    prototypes.pull(packed, rates, x, coming, squared)
    return squared


def unpacked(packed, like):
    W = np.empty_like(like)
    prototypes.unpack(packed, W)
    return W


@given(st.integers(0, 9), units, widths, st.sampled_from([0, 1e5]))
def test_distances_and_ranks_are_right_near_the_origin_and_far_from_it(rows, units, width, offset):
    X, W = cloud(rows, width) + offset, cloud(units, width, seed=1) + offset
    table = prototypes.distances(X, W)
    np.testing.assert_allclose(table, cdist(X, W, "sqeuclidean"), rtol=1e-5)
    ranked, squared = prototypes.nearest(X, W, count=min(units, 3))
    np.testing.assert_array_equal(ranked, table.argsort(axis=1, kind="stable")[:, :3])
    np.testing.assert_array_equal(squared, np.sort(table, axis=1)[:, :3])


def test_a_row_gets_the_same_bits_alone_as_among_others():
    X, W = cloud(7, 13), cloud(70, 13, seed=1)
    alone = [prototypes.distances(X[i : i + 1], W)[0] for i in range(len(X))]
    np.testing.assert_array_equal(prototypes.distances(X, W), alone)


@pytest.mark.parametrize("twins", [(3, 5), (9, 18), (15, 16), (20, 68)])
def test_the_first_of_equally_near_units_wins(twins):
    W = cloud(70, 11)
    W[twins[1]] = W[twins[0]]
    x = W[twins[0]] + np.float32(0.01)
    assert prototypes.nearest(x[None], W, count=2)[0].tolist() == [list(twins)]
    assert move_nearest(prototypes.pack(W), x, 0.0)[0] == twins[0]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_pattern_beyond_measure_still_goes_to_a_unit_that_exists(value):
    x = np.full(3, value, np.float32)
    assert prototypes.nearest(x[None], cloud(5, 3))[0].tolist() == [[0]]
    assert move_nearest(prototypes.pack(cloud(5, 3)), x, 0.0)[0] == 0


@given(units, widths, st.sampled_from([0.25, -0.5]))
def test_only_the_nearest_unit_moves(units, width, rate):
    W, x = cloud(units, width), cloud(1, width, seed=1)[0]
    packed = prototypes.pack(W)
    winner, squared, after = move_nearest(packed, x, rate)
    expected = cdist([x], W, "sqeuclidean")[0]
    np.testing.assert_allclose(squared[:units], expected, rtol=1e-5)
    assert winner == expected.argmin()
    W[winner] += rate * (x - W[winner])
    np.testing.assert_allclose(unpacked(packed, W), W, atol=1e-6)
    np.testing.assert_array_equal(after, move_nearest(packed, x, 0.0)[1])


@given(units, widths)
def test_pulling_moves_each_unit_by_its_rate_and_measures_the_next_pattern(units, width):
    W, (x, coming) = cloud(units, width), cloud(2, width, seed=1)
    rates = np.linspace(0.1, 0.9, units) * (np.arange(units) // 16 != 1)
    packed = prototypes.pack(W)
    squared = pull_all(packed, algebra.padded(rates), x, coming)
    np.testing.assert_allclose(unpacked(packed, W), W + rates[:, None] * (x - W), atol=1e-6)
    np.testing.assert_array_equal(squared, move_nearest(packed, coming, 0.0)[1])


def test_totals_add_up_and_count_each_units_rows():
    X, winners = cloud(6, 3), np.array([2, 0, 2, 2, 0, 4])
    expected = np.eye(5)[winners].T @ np.column_stack([X, np.ones(6)])
    np.testing.assert_allclose(prototypes.totals(X, winners, 5), expected, rtol=1e-12)


@pytest.mark.parametrize("winners", [[0, 5], [-1, 0], [0]])
def test_totals_refuse_winners_that_would_reach_outside_the_arrays(winners):
    with pytest.raises(ValueError, match="one unit from 0 to 4 for each row"):
        prototypes.totals(cloud(2, 3), np.array(winners), 5)


@pytest.mark.parametrize("units", [5, 9])
def test_spreading_uses_every_distinct_row_before_it_repeats_one(units):
    X = np.repeat(cloud(5, 3), [40, 1, 1, 7, 1], axis=0)
    W = prototypes.spread(X, units, np.random.default_rng(0))
    assert W.shape == (units, 3)
    np.testing.assert_array_equal(np.unique(W[:5], axis=0), np.unique(X, axis=0))


def test_they_are_right_on_a_processor_without_wide_vectors(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "HEBBLAB_CACHE_DIR": tmp_path}
    command = [sys.executable, "-P", "-m", "pytest", "-q", __file__, "-k", "not processor"]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_patterns_may_have_any_layout_and_precision_but_not_another_width():
    X, W = cloud(5, 6), cloud(3, 6, seed=1)
    awkward = np.asfortranarray(X, np.float64)
    np.testing.assert_array_equal(prototypes.distances(awkward, W), prototypes.distances(X, W))
    with pytest.raises(ValueError, match="5 inputs, and W has 6"):
        prototypes.nearest(X[:, :5], W)
