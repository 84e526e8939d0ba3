"""Products and updates of padded matrices, worked a strip of columns at a time.

A strip's sums stay in registers while the rows go by. So a layer's weights are held here with one
row for each *sending* unit, the transpose of the stored matrix. Every matrix, and every vector
that runs along its rows, is padded. Functions are written for one strip, which starts at column
`at` and is as wide as the vector `zero`. Callers leave those two arguments out.
"""

from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple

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
    store,
    zeros,
)

Places = NDArray[np.int32]

_WIDE = 4 if LANES == 16 else 2  # six strips of sums must fit in the registers
STRIP = _WIDE * LANES
"""The most columns in a strip."""


class Sparse(NamedTuple):
    """A vector that is 0 but for these values, at these places."""

    values: Floats
    places: Places


def in_strips[**P](body: Callable[Concatenate[Vector, int, P], None]) -> Callable[P, None]:
    """Run `body` over all the columns of its first array, in the widest strips that fit."""
    strip: Any = primitive(inline=True)(body)

    def whole(*arguments: Any) -> None:
        at, end = 0, arguments[0].shape[-1]
        while at + STRIP <= end:
            strip(zeros(_WIDE), at, *arguments)
            at += STRIP
        if _WIDE > 2 and at + 2 * LANES <= end:
            strip(zeros(2), at, *arguments)
            at += 2 * LANES
        if at < end:
            strip(zeros(1), at, *arguments)

    whole.__qualname__, whole.__doc__ = f"{body.__qualname__}_in_strips", body.__doc__
    return primitive(inline=True)(whole)  # type: ignore[return-value]


@in_strips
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


@in_strips
def add_outer(zero: Vector, at: int, W: Floats, step: Step, x: Floats, y: Floats) -> None:
    """Step W along xᵀ y, without momentum."""
    part = step.rate * load_like(y, at, zero)
    for i in range(len(W)):
        move_plainly(W, (i, at), step, peek(x, i), part)


@in_strips
def add_outer_then_vecmat(
    zero: Vector, at: int, W: Floats, step: Step, x: Floats, y: Floats, out: Floats, z: Floats
) -> None:
    """`add_outer`, then out += z W, in one pass over W."""
    part, a, b = step.rate * load_like(y, at, zero), load_like(out, at, zero), zero
    for i in range(len(W)):
        a, b = b, a + peek(z, i) * move_plainly(W, (i, at), step, peek(x, i), part)
    store(out, at, a + b)


@in_strips
def add_outer_with_momentum(
    zero: Vector, at: int, W: Floats, V: Floats, step: Step, x: Floats, y: Floats
) -> None:
    """Step W along xᵀ y. With momentum, V holds its last change."""
    part = step.rate * load_like(y, at, zero)
    for i in range(len(W)):
        move(W, V, (i, at), step, peek(x, i), part)


@in_strips
def sparse_vecmat(zero: Vector, at: int, out: Floats, x: Sparse, W: Floats) -> None:
    """out += x W."""
    a, b = load_like(out, at, zero), zero
    for k in range(len(x.values)):
        a, b = b, a + peek(x.values, k) * load_like(W, (x.places[k], at), zero)
    store(out, at, a + b)


@in_strips
def sparse_add_outer(zero: Vector, at: int, W: Floats, rate: float, x: Sparse, y: Floats) -> None:
    """W += rate xᵀ y."""
    part = rate * load_like(y, at, zero)
    for k in range(len(x.values)):
        place = x.places[k], at
        store(W, place, peek(x.values, k) * part + load_like(W, place, zero))


@in_strips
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
