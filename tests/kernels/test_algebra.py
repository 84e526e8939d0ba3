"""The algebra primitives against NumPy, at sizes on both sides of every vector and block."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hebblab.plugin import algebra, primitive

sizes = st.integers(1, 150)


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def assert_holds(padded, expected):
    """The numbers are right, and the padding is still 0."""
    np.testing.assert_allclose(padded, algebra.padded(expected), rtol=1e-4, atol=1e-4)


@primitive
def dot_then_add(w, x):
    product = algebra.dot(w, x)
    algebra.add_scaled(w, 0.5, x)
    return product


@given(sizes, st.sampled_from([0, 1, 40]))
def test_dot_and_add_scaled_stay_within_the_length_of_x(n, spare):
    room, x = np.full(n + 50, np.nan, np.float32), random(2, n)[1]
    room[:n] = w = random(n)
    assert dot_then_add(room[: n + spare], x) == pytest.approx(w @ x, abs=1e-4)
    np.testing.assert_allclose(room, np.r_[w + 0.5 * x, [np.nan] * 50], atol=1e-6)


@primitive
def products(W, x, y, down, up, sparse, values, places):
    algebra.matvec(down, W, y)
    algebra.vecmat(up, up, x, W)
    algebra.sparse_vecmat(sparse, algebra.nonzeros(values, places, x), W)
    algebra.add_outer(W, algebra.Step(0.5, 0.25, 0.0), x, up)


@given(sizes, sizes)
def test_products_of_a_matrix_and_a_vector(rows, columns):
    W, x, y = random(rows, columns), np.maximum(random(rows), 0), random(columns)
    held, up, sparse = algebra.padded(W), algebra.padded(y), algebra.padded(y)
    down, values = algebra.padded_zeros(2, rows)
    products(held, x, y, down, up, sparse, values, np.zeros(len(values), np.int32))
    assert_holds(down, W @ y)
    assert_holds(up, y + x @ W)
    assert_holds(sparse, y + x @ W)
    assert_holds(held, 0.75 * W + 0.5 * np.outer(x, y + x @ W))


@primitive
def matmul(C, keep, A, B, depth, flip_a, flip_b):
    algebra.matmul(C, keep, A, B, depth, flip_a, flip_b)


@given(st.integers(1, 20), st.integers(1, 300), sizes, st.booleans(), st.booleans(), st.booleans())
@example(7, 257, 113, True, True, True)
def test_matmul(rows, depth, columns, flip_a, flip_b, keeps):
    A, B, C = random(rows, depth), random(depth, columns), random(rows, columns)
    held = algebra.padded(C if keeps else C * np.nan)
    left, right = np.ascontiguousarray(A.T if flip_a else A), algebra.padded(B.T if flip_b else B)
    matmul(held, 0.5 * keeps, left, right, depth, flip_a, flip_b)
    assert_holds(held, 0.5 * keeps * C + A.astype(float) @ B)


def test_working_copies_are_aligned_and_written_back():
    W = np.zeros((3, 5), np.float32)
    with algebra.working_copies(W.T) as (copy,):
        assert copy.ctypes.data % 64 == 0
        copy[4, 1] = 2
    assert np.argwhere(W).tolist() == [[1, 4]]


def test_the_primitives_are_right_on_a_cpu_without_wide_vectors():
    command = [sys.executable, "-P", "-m", "pytest", "-q", __file__, "-k", "not without_wide"]
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    result = subprocess.run(command, env=generic, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
