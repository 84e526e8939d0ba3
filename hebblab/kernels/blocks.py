"""Products of padded matrices. Each copies a block of a strip to the stack, to keep it in cache."""

from typing import NamedTuple

import numpy as np

from hebblab.kernels.compiling import primitive
from hebblab.kernels.padding import Floats
from hebblab.kernels.strips import STRIP, Places, in_strips
from hebblab.kernels.vectors import (
    Vector,
    load_like,
    peek,
    scratch,
    size,
    store,
    window,
)

_DEPTH = 128  # this many rows of a strip fit in the first-level cache


class SparseColumns(NamedTuple):
    """A matrix of up to 128 rows. Column i is 0 but for `sizes[i]` values, in these rows."""

    sizes: Places
    rows: Places
    values: Floats


@in_strips
def _scatter(zero: Vector, at: int, C: Floats, A: SparseColumns, B: Floats, room: Floats) -> None:
    block = window(room, 0, (len(C), size(zero)))
    for p in range(len(C)):
        store(block, (p, 0), load_like(C, (p, at), zero))
    for i in range(len(B)):
        b = load_like(B, (i, at), zero)
        for k in range(A.sizes[i]):
            place = A.rows[i, k], 0
            store(block, place, peek(A.values, (i, k)) * b + load_like(block, place, zero))
    for p in range(len(C)):
        store(C, (p, at), load_like(block, (p, 0), zero))


@primitive
def sparse_matmul(C: Floats, A: SparseColumns, B: Floats) -> None:
    """C += A B."""
    _scatter(C, A, B, scratch(_DEPTH, STRIP))


@in_strips
def _gather(
    zero: Vector, at: int, C: Floats, keep: float, A: SparseColumns, B: Floats, room: Floats
) -> None:
    block = window(room, 0, (len(B), size(zero)))
    for p in range(len(B)):
        store(block, (p, 0), load_like(B, (p, at), zero))
    for i in range(len(C)):
        a, b = keep * load_like(C, (i, at), zero) if keep else zero, zero
        for k in range(A.sizes[i]):
            a, b = b, a + peek(A.values, (i, k)) * load_like(block, (A.rows[i, k], 0), zero)
        store(C, (i, at), a + b)


@primitive
def sparse_flipped_matmul(C: Floats, keep: float, A: SparseColumns, B: Floats) -> None:
    """C = keep C + Aᵀ B."""
    _gather(C, keep, A, B, scratch(_DEPTH, STRIP))


@in_strips
def _multiply(
    zero: Vector,
    at: int,
    C: Floats,
    keep: float,
    A: Floats,
    steps: tuple[int, int],
    B: Floats,
    flipped: bool,
    depth: int,
    room: Floats,
) -> None:
    """C = keep C + A B, six rows at a time. `steps` move down and along A."""
    columns = size(zero)
    down, along = steps
    for first in range(0, depth, _DEPTH):
        block = window(room, 0, (min(_DEPTH, depth - first), columns))
        for k in range(len(block)):
            store(block, (k, 0), zero if flipped else load_like(B, (first + k, at), zero))
        for j in range(min(columns, len(B) - at) if flipped else 0):
            for k in range(len(block)):
                block[k, j] = peek(B, (at + j, first + k))
        last = len(C) - 1
        for i0 in range(0, len(C), 6):
            # Rows past the end repeat the last one, and so store the same result.
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
            c0 = c1 = c2 = c3 = c4 = c5 = zero
            if keep or first:
                kept = np.float32(1.0 if first else keep)
                c0, c1 = kept * load_like(C, (i0, at), zero), kept * load_like(C, (i1, at), zero)
                c2, c3 = kept * load_like(C, (i2, at), zero), kept * load_like(C, (i3, at), zero)
                c4, c5 = kept * load_like(C, (i4, at), zero), kept * load_like(C, (i5, at), zero)
            for k in range(len(block)):
                b, a = load_like(block, (k, 0), zero), (first + k) * along
                c0, c1 = c0 + peek(A, a + i0 * down) * b, c1 + peek(A, a + i1 * down) * b
                c2, c3 = c2 + peek(A, a + i2 * down) * b, c3 + peek(A, a + i3 * down) * b
                c4, c5 = c4 + peek(A, a + i4 * down) * b, c5 + peek(A, a + i5 * down) * b
            for i, c in (i0, c0), (i1, c1), (i2, c2), (i3, c3), (i4, c4), (i5, c5):
                store(C, (i, at), c)


@primitive
def _product(
    C: Floats, keep: float, A: Floats, steps: tuple[int, int], B: Floats, flipped: bool, depth: int
) -> None:
    _multiply(C, keep, A, steps, B, flipped, depth, scratch(_DEPTH, STRIP))


@primitive(inline=True)
def matmul(
    C: Floats, keep: float, A: Floats, B: Floats, depth: int, flip_a: bool, flip_b: bool
) -> None:
    """C = keep C + A B, summing over `depth` terms, with A or B transposed if it is flipped.

    A's rows need no padding. A row's result does not depend on the other rows.
    """
    steps = (1, A.shape[1]) if flip_a else (A.shape[1], 1)
    _product(C, np.float32(keep), A, steps, B, flip_b, depth)  # type: ignore[arg-type]
