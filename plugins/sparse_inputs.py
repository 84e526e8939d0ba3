"""The first layer of backpropagation when most inputs are 0, as in pictures and one-hot codes.

The results are those of the dense code, up to rounding. Matrices have a row for each input.
"""

from typing import NamedTuple

import numpy as np

from hebblab.plugin import Floats, algebra, primitive

from .layered import CHUNK


def worthwhile(inputs: Floats) -> bool:
    """Whether skipping zeros pays, judged from rows spread over the data."""
    if inputs.shape[1] < 96:
        return False
    sample = inputs[:: len(inputs) // 32 + 1]
    return bool(np.count_nonzero(sample != 0) < 0.3 * sample.size)


class Idle(NamedTuple):
    """Momentum moves an input's weights even while the input is 0. Those moves are put off.

    After e idle steps a row's last change has faded by `powers[e, 0]` = μᵉ, and has moved the row
    by `powers[e, 1]` = μ + … + μᵉ times itself. `since` counts the steps that each row has made
    in this epoch. The rest is room for one pattern.
    """

    powers: Floats
    since: algebra.Places
    values: Floats
    places: algebra.Places
    moved: Floats
    coasts: Floats


def idle(inputs: int, patterns: int, momentum: float) -> Idle:
    """The record for an epoch of this many patterns. With no inputs, it stands for dense data."""
    fades = np.cumprod(np.full(patterns, momentum))
    fades[fades < 1e-30] = 0
    powers = np.vstack([(1, 0), np.column_stack([fades, fades.cumsum()])]).astype(np.float32)
    values, moved = algebra.padded_zeros(2, inputs)
    since, places = np.zeros((2, len(values)), np.int32)
    return Idle(powers, since, values, places, moved, np.zeros((inputs, 2), np.float32))


@primitive(inline=True)
def net_input(
    out: Floats,
    x: algebra.Sparse,
    W: Floats,
    b: Floats,
    V: Floats,
    step: algebra.Step,
    idle: Idle,
    now: int,
) -> None:
    """out = x W + b, with W as it would be after `now` steps. `learn` must follow."""
    algebra.copy(out, b)
    algebra.sparse_vecmat(out, x, W)
    if step.momentum:
        for k in range(len(x.values)):
            i = np.uint32(x.places[k])
            missed = np.uint32(now - idle.since[i])
            idle.since[i] = now + 1
            idle.moved[k] = x.values[k] * idle.powers[missed, 1]
            idle.coasts[k, 0] = idle.powers[missed + 1, 0]
            idle.coasts[k, 1] = idle.powers[missed + 1, 1]
        moved = algebra.Sparse(algebra.window(idle.moved, 0, x.values.shape), x.places)
        algebra.sparse_vecmat(out, moved, V)


@primitive(inline=True)
def learn(
    W: Floats, V: Floats, step: algebra.Step, x: algebra.Sparse, deltas: Floats, idle: Idle
) -> None:
    """Step the rows that x uses."""
    if step.momentum:
        algebra.sparse_add_outer_with_momentum(W, V, idle.coasts, step.rate, x, deltas)
    else:
        algebra.sparse_add_outer(W, step.rate, x, deltas)


@primitive(inline=True)
def catch_up(W: Floats, V: Floats, step: algebra.Step, idle: Idle, now: int) -> None:
    """End an epoch of `now` steps by making every move that was put off."""
    for i in range(len(W) if step.momentum else 0):
        missed, idle.since[i] = now - idle.since[i], 0
        algebra.add_scaled(W[i], idle.powers[missed, 1], V[i])
        algebra.scale(V[i], idle.powers[missed, 0])


class Lists(NamedTuple):
    """A chunk's inputs, and room to list one pattern's."""

    chunk: algebra.SparseColumns
    values: Floats
    places: algebra.Places


def lists(inputs: int) -> Lists:
    """Empty lists. With no inputs, they stand for dense data."""
    shape, values = (inputs, CHUNK + 16), algebra.padded_zeros(inputs)  # spread over cache sets
    chunk = np.zeros(inputs, np.int32), np.empty(shape, np.int32), np.empty(shape, np.float32)
    return Lists(algebra.SparseColumns(*chunk), values, np.zeros(len(values), np.int32))


@primitive(inline=True)
def add_pattern(lists: Lists, pattern: int, inputs: Floats) -> None:
    """Add a row to the chunk. Row 0 starts a new one."""
    x, (sizes, rows, values) = algebra.nonzeros(lists.values, lists.places, inputs), lists.chunk
    for i in range(0 if pattern else len(sizes)):
        sizes[i] = 0
    for k in range(len(x.values)):
        column = np.uint32(x.places[k])
        size = np.uint32(sizes[column])
        rows[column, size], values[column, size], sizes[column] = pattern, x.values[k], size + 1
