"""Products and updates of float32 vectors and matrices, for use inside kernels.

`dot` and `add_scaled` take contiguous rows of any length. The rest need padded arrays, which
`padded`, `padded_zeros` and `working_copies` make in Python. Nothing here checks lengths.
"""

import numpy as np

from hebblab.kernels import vectors
from hebblab.kernels.blocks import SparseColumns, matmul, sparse_flipped_matmul, sparse_matmul
from hebblab.kernels.compiling import primitive
from hebblab.kernels.padding import (
    Floats,
    padded,
    padded_zeros,
    read_only,
    width,
    working_copies,
)
from hebblab.kernels.steps import Step, adam_step, momentum_step, move, move_plainly
from hebblab.kernels.strips import (
    Places,
    Sparse,
    add_outer,
    add_outer_then_vecmat,
    add_outer_with_momentum,
    sparse_add_outer,
    sparse_add_outer_with_momentum,
    sparse_vecmat,
    vecmat,
)
from hebblab.kernels.vectors import LANES, lanes, load, load_first, store, where, window

__all__ = [
    "Places",
    "Sparse",
    "SparseColumns",
    "Step",
    "adam_step",
    "add_outer",
    "add_outer_then_vecmat",
    "add_outer_with_momentum",
    "add_rows",
    "add_scaled",
    "copy",
    "dot",
    "matmul",
    "matvec",
    "momentum_step",
    "move",
    "move_plainly",
    "nonzeros",
    "padded",
    "padded_zeros",
    "prefetch",
    "read_only",
    "scale",
    "sparse_add_outer",
    "sparse_add_outer_with_momentum",
    "sparse_flipped_matmul",
    "sparse_matmul",
    "sparse_vecmat",
    "vecmat",
    "vectors",
    "width",
    "window",
    "working_copies",
]

_CACHED = 2**17  # fewer numbers than this stay in the second-level cache


@primitive(inline=True)
def dot(w: Floats, x: Floats) -> np.float32:
    """w · x, over the length of x."""
    a = b = vectors.zeros(1)
    at = 0
    while at + LANES <= len(x):
        a, b = b, a + load(w, at) * load(x, at)
        at += LANES
    if at < len(x):
        # A masked load cannot take its numbers from a store that is still in flight.
        part = load(w, at) if at + LANES <= len(w) else load_first(w, at, len(x) - at)
        a += where(lanes() < len(x) - at, part, 0.0) * load_first(x, at, len(x) - at)
    return np.float32(vectors.total(a + b))


@primitive(inline=True)
def add_scaled(w: Floats, factor: float | np.float32, x: Floats) -> None:
    """w += factor x, over the length of x. It is quickest when w is padded."""
    at = 0
    while at + LANES <= len(x):
        store(w, at, factor * load(x, at) + load(w, at))
        at += LANES
    left = len(x) - at
    if left and at + LANES <= len(w):
        old = load(w, at)
        store(w, at, where(lanes() < left, factor * load_first(x, at, left) + old, old))
    elif left:
        vectors.store_first(w, at, factor * load_first(x, at, left) + load_first(w, at, left), left)


@primitive(inline=True)
def scale(w: Floats, factor: float) -> None:
    """Multiply a padded array of any shape by a factor."""
    for at in range(0, w.size, LANES):
        store(w, at, factor * load(w, at))


@primitive(inline=True)
def add_rows(out: Floats, keep: float, rows: Floats) -> None:
    """out = keep out + the sum of the padded rows."""
    for at in range(0, len(out), LANES):
        sums = keep * load(out, at)
        for i in range(len(rows)):
            sums += load(rows, (i, at))
        store(out, at, sums)


@primitive(inline=True)
def copy(out: Floats, x: Floats) -> None:
    """Copy x, of any length, into a padded row."""
    at = 0
    while at + LANES <= len(x):
        store(out, at, load(x, at))
        at += LANES
    if at < len(x):
        store(out, at, load_first(x, at, len(x) - at))


@primitive(inline=True)
def matvec(out: Floats, W: Floats, x: Floats) -> None:
    """out = W x. `out` and W are padded, and x may have any length."""
    last = len(W) - 1
    for first in range(0, len(W), LANES):
        sums = vectors.zeros(1)
        i = first
        while i < min(first + LANES, len(W)):
            a = b = c = d = vectors.zeros(1)
            at = 0
            while at < len(x):
                part = load(x, at) if at + LANES <= len(x) else load_first(x, at, len(x) - at)
                a += part * load(W, (i, at))
                b += part * load(W, (min(i + 1, last), at))
                c += part * load(W, (min(i + 2, last), at))
                d += part * load(W, (min(i + 3, last), at))
                at += LANES
            four = vectors.add_groups(vectors.interleaved_sums(a, b, c, d))
            sums = where(lanes() >= i - first, four, sums)
            i += 4
        store(out, first, where(lanes() < len(W) - first, sums, 0.0))


@primitive(inline=True)
def nonzeros(values: Floats, places: Places, x: Floats) -> Sparse:
    """x as a sparse vector, held in two rows that are at least x's padded length."""
    count = 0
    for at in range(0, len(x), LANES):
        part = load_first(x, at, len(x) - at)
        vectors.store_chosen(places, count, lanes() + at, abs(part) > 0.0)
        count += vectors.store_chosen(values, count, part, abs(part) > 0.0)
    return Sparse(window(values, 0, (count,)), window(places, 0, (count,)))


@primitive(inline=True)
def prefetch(inputs: Floats, targets: Floats, order: Places, position: int) -> None:
    """Start to fetch the pattern that `order` will reach a little after `position`."""
    if inputs.size < _CACHED:
        return
    row = order[min(position + (2 if inputs.shape[1] > 256 else 12), len(order) - 1)]
    vectors.prefetch(targets, (row, 0))
    at = 0
    while at < inputs.shape[1] + 15:
        vectors.prefetch(inputs, (row, at))
        at += 16
