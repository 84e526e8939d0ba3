"""Products and updates of padded matrices, worked a strip of columns at a time.

A strip's sums stay in registers while the rows go by. So a layer's weights are held here with one
row for each *sending* unit, the transpose of the stored matrix. Every matrix, and every vector
that runs along its rows, is padded. Functions are written for one strip, which starts at column
`at` and is as wide as the vector `zero`. Callers leave those two arguments out.
"""

from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec

import numpy as np
from numpy.typing import NDArray

from hebblab.kernels.compiling import primitive
from hebblab.kernels.padding import Floats
from hebblab.kernels.steps import Step, flushed, move, move_plainly
from hebblab.kernels.vectors import (
    LANES,
    Vector,
    load_like,
    peek,
    scratch,
    size,
    store,
    window,
    zeros,
)

P = ParamSpec("P")
Places = NDArray[np.int32]

_WIDE = 4 if LANES == 16 else 2  # six strips of sums must fit in the registers
_STRIP = _WIDE * LANES
_DEPTH = 128  # this many rows of a strip fit in the first-level cache


class Sparse(NamedTuple):
    """A vector that is 0 but for these values, at these places."""

    values: Floats
    places: Places


def _in_strips(body: Callable[Concatenate[Vector, int, P], None]) -> Callable[P, None]:
    """Run `body` over all the columns of its first array, in the widest strips that fit."""
    strip: Any = primitive(inline=True)(body)

    def whole(*arguments: Any) -> None:
        at, end = 0, arguments[0].shape[-1]
        while at + _STRIP <= end:
            strip(zeros(_WIDE), at, *arguments)
            at += _STRIP
        if _WIDE > 2 and at + 2 * LANES <= end:
            strip(zeros(2), at, *arguments)
            at += 2 * LANES
        if at < end:
            strip(zeros(1), at, *arguments)

    whole.__qualname__, whole.__doc__ = f"{body.__qualname__}_in_strips", body.__doc__
    return primitive(inline=True)(whole)  # type: ignore[return-value]


@_in_strips
def vecmat(zero: Vector, at: int, out: Floats, start: Floats, x: Floats, W: Floats) -> None:
    """out = start + x W."""
    a, b, c, d = load_like(start, at, zero), zero, zero, zero
    i = 0
    while i + 4 <= len(W):
        a += peek(x, i) * load_like(W, (i, at), zero)
        b += peek(x, i + 1) * load_like(W, (i + 1, at), zero)
        c += peek(x, i + 2) * load_like(W, (i + 2, at), zero)
        d += peek(x, i + 3) * load_like(W, (i + 3, at), zero)
        i += 4
    a = (a + b) + (c + d)
    while i < len(W):
        a += peek(x, i) * load_like(W, (i, at), zero)
        i += 1
    store(out, at, a)


@_in_strips
def add_outer(zero: Vector, at: int, W: Floats, step: Step, x: Floats, y: Floats) -> None:
    """Step W along xᵀ y, without momentum."""
    part = step.rate * load_like(y, at, zero)
    for i in range(len(W)):
        move_plainly(W, (i, at), step, peek(x, i), part)


@_in_strips
def add_outer_then_vecmat(
    zero: Vector, at: int, W: Floats, step: Step, x: Floats, y: Floats, out: Floats, z: Floats
) -> None:
    """`add_outer`, then out += z W, in one pass over W."""
    part, a, b = step.rate * load_like(y, at, zero), load_like(out, at, zero), zero
    for i in range(len(W)):
        a, b = b, a + peek(z, i) * move_plainly(W, (i, at), step, peek(x, i), part)
    store(out, at, a + b)


@_in_strips
def add_outer_with_momentum(
    zero: Vector, at: int, W: Floats, V: Floats, step: Step, x: Floats, y: Floats
) -> None:
    """Step W along xᵀ y. With momentum, V holds its last change."""
    part = step.rate * load_like(y, at, zero)
    for i in range(len(W)):
        move(W, V, (i, at), step, peek(x, i), part)


@_in_strips
def sparse_vecmat(zero: Vector, at: int, out: Floats, x: Sparse, W: Floats) -> None:
    """out += x W."""
    a, b = load_like(out, at, zero), zero
    for k in range(len(x.values)):
        a, b = b, a + peek(x.values, k) * load_like(W, (x.places[k], at), zero)
    store(out, at, a + b)


@_in_strips
def sparse_add_outer(zero: Vector, at: int, W: Floats, rate: float, x: Sparse, y: Floats) -> None:
    """W += rate xᵀ y."""
    part = rate * load_like(y, at, zero)
    for k in range(len(x.values)):
        place = x.places[k], at
        store(W, place, peek(x.values, k) * part + load_like(W, place, zero))


@_in_strips
def sparse_add_outer_with_momentum(
    zero: Vector, at: int, W: Floats, V: Floats, coasts: Floats, rate: float, x: Sparse, y: Floats
) -> None:
    """Step the rows of W that x uses along xᵀ y, making up for the steps that they sat out.

    For x's k-th entry, `coasts[k]` holds what is left of the row's last change V, and how many
    times V the row has moved since.
    """
    part = rate * load_like(y, at, zero)
    for k in range(len(x.values)):
        place = x.places[k], at
        v, push = load_like(V, place, zero), peek(x.values, k) * part
        store(W, place, load_like(W, place, zero) + (peek(coasts, (k, 1)) * v + push))
        store(V, place, flushed(peek(coasts, (k, 0)) * v + push))


@_in_strips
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
    _multiply(C, keep, A, steps, B, flipped, depth, scratch(_DEPTH, _STRIP))


@primitive(inline=True)
def matmul(
    C: Floats, keep: float, A: Floats, B: Floats, depth: int, flip_a: bool, flip_b: bool
) -> None:
    """C = keep C + A B, summing over `depth` terms, with A or B transposed if it is flipped.

    A's rows need no padding. A row's result does not depend on the other rows.
    """
    steps = (1, A.shape[1]) if flip_a else (A.shape[1], 1)
    _product(C, np.float32(keep), A, steps, B, flip_b, depth)  # type: ignore[arg-type]
