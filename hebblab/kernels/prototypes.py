"""Finding and moving the prototype nearest to a pattern.

Prototypes are the rows of a float32 matrix W. Distances come from the differences x − w, never from
|w|² − 2 w·x, which loses the winner far from the origin. Of equally near units the first wins.

`nearest` and `distances` take many patterns at once, from Python. To learn a pattern at a time,
`pack` W, hand it to a kernel that calls `measure`, `least`, `move` and `pull`, and `unpack` it.
"""

import numpy as np
from numpy.typing import NDArray

from hebblab.kernels import vectors
from hebblab.kernels.compiling import kernel, primitive
from hebblab.kernels.exponentials import exp
from hebblab.kernels.padding import Floats, padded_zeros, read_only
from hebblab.kernels.vectors import LANES, Vector, load, peek, splat, store, where

_VECTORS = LANES // 4  # sums for four patterns against this many vectors take half the registers
_WIDE = _VECTORS * LANES


def pack(W: NDArray[np.floating], lanes: int = LANES) -> Floats:
    """W in blocks of units: `packed[block, input]` is a vector, with a unit in each lane.

    Spare lanes hold NaN, which is never nearest.
    """
    whole, left = divmod(len(W), lanes)
    packed = padded_zeros(whole + bool(left), W.shape[1], lanes)
    packed[:whole] = W[: whole * lanes].reshape(whole, lanes, W.shape[1]).transpose(0, 2, 1)
    packed[whole:, :, :left] = W[whole * lanes :].T
    packed[whole:, :, left:] = np.nan
    return packed


def unpack(packed: Floats, W: Floats) -> None:
    """Write packed prototypes back into W."""
    W[:] = packed.transpose(0, 2, 1).reshape(-1, W.shape[1])[: len(W)]


# One pattern at a time, inside a kernel. Arrays with a value for each unit are padded.


@primitive
def blank(packed: Floats) -> Floats:
    """Room for a value for each unit."""
    return np.empty(len(packed) * LANES, np.float32)


@primitive(inline=True)
def measure(packed: Floats, x: Floats, squared: Floats) -> None:
    """Write each unit's squared distance from x."""
    for block in range(len(packed)):
        store(squared, block * LANES, _measure_block(packed, block, x))


@primitive(inline=True)
def least(values: Floats) -> int:
    """The index of the first least value. NaN is passed over, and if all are NaN it is 0."""
    # Both are kept negated, so that the largest lane is the one wanted.
    best, at, here = splat(-np.inf), splat(0.0), -vectors.lanes()
    for start in range(0, len(values), LANES):
        some = -load(values, start)
        best, at, here = where(some > best, some, best), where(some > best, here, at), here - LANES
    return -int(vectors.largest(where(best == vectors.largest(best), at, -np.inf)))


@primitive(inline=True)
def move(
    packed: Floats, unit: int, rate: float, x: Floats, coming: Floats, squared: Floats
) -> None:
    """Move one unit by rate (x − w), and in the same pass `measure` the coming pattern.

    A negative rate moves it away.
    """
    own, rates = unit // LANES, where(vectors.lanes() == unit % LANES, rate, 0.0)
    store(squared, own * LANES, _pull_block(packed, own, rates, x, coming))
    for other in range(len(packed) - 1):
        block = other + (other >= own)
        store(squared, block * LANES, _measure_block(packed, block, coming))


@primitive(inline=True)
def pull(packed: Floats, rates: Floats, x: Floats, coming: Floats, squared: Floats) -> None:
    """Move each unit by its own rate (x − w), and in the same pass `measure` the coming pattern."""
    for block in range(len(packed)):
        some = load(rates, block * LANES)
        if vectors.largest(abs(some)) == 0:
            store(squared, block * LANES, _measure_block(packed, block, coming))
        else:
            store(squared, block * LANES, _pull_block(packed, block, some, x, coming))


@primitive(inline=True)
def neighbourhood(places: Floats, unit: int, radius: float, peak: float, rates: Floats) -> None:
    """Write peak × exp(−r² / 2 radius²) for each unit, r being how far it lies from `unit`.

    `places` holds the units' coordinates on a map, packed. The rates are `fading` ones.
    """
    x, y = places[unit // LANES, 0, unit % LANES], places[unit // LANES, 1, unit % LANES]
    steepness = -0.5 / max(radius * radius, 1e-30)
    for block in range(len(places)):
        across, down = load(places, (block, 0, 0)) - x, load(places, (block, 1, 0)) - y
        store(rates, block * LANES, fading(peak, (across * across + down * down) * steepness))


@primitive(inline=True)
def fading(peak: float, power: Vector) -> Vector:
    """The rates peak × exp(power), for a vector of units.

    Below 10⁻⁷ of the peak, where a float32 weight would hardly move, the rate is 0, and so `pull`
    has less to write.
    """
    near = power > -16.1
    return where(near, peak, 0.0) * exp(where(near, power, 0.0))


@primitive(inline=True)
def _measure_block(packed: Floats, block: int, x: Floats) -> Vector:
    """Four sums, so that none waits for the last. `_pull_block` adds alike, to keep ties."""
    a = b = c = d = splat(0.0)
    whole = len(x) // 4 * 4
    for i in range(0, whole, 4):
        a = _add_square(a, load(packed, (block, i, 0)) - peek(x, i))
        b = _add_square(b, load(packed, (block, i + 1, 0)) - peek(x, i + 1))
        c = _add_square(c, load(packed, (block, i + 2, 0)) - peek(x, i + 2))
        d = _add_square(d, load(packed, (block, i + 3, 0)) - peek(x, i + 3))
    for i in range(whole, len(x)):
        a = _add_square(a, load(packed, (block, i, 0)) - peek(x, i))
    return (a + b) + (c + d)


@primitive(inline=True)
def _pull_block(packed: Floats, block: int, rates: Vector, x: Floats, coming: Floats) -> Vector:
    a = b = c = d = splat(0.0)
    whole = len(x) // 4 * 4
    for i in range(0, whole, 4):
        a = _add_square(a, _pulled(packed, block, i, x, rates) - peek(coming, i))
        b = _add_square(b, _pulled(packed, block, i + 1, x, rates) - peek(coming, i + 1))
        c = _add_square(c, _pulled(packed, block, i + 2, x, rates) - peek(coming, i + 2))
        d = _add_square(d, _pulled(packed, block, i + 3, x, rates) - peek(coming, i + 3))
    for i in range(whole, len(x)):
        a = _add_square(a, _pulled(packed, block, i, x, rates) - peek(coming, i))
    return (a + b) + (c + d)


@primitive(inline=True)
def _pulled(packed: Floats, block: int, i: int, x: Floats, rates: Vector) -> Vector:
    w = load(packed, (block, i, 0))
    w += rates * (peek(x, i) - w)
    store(packed, (block, i, 0), w)
    return w


@primitive(inline=True)
def _add_square(total: Vector, difference: Vector) -> Vector:
    return total + difference * difference


# Many patterns at once. A row's result never depends on the other rows.


def nearest(inputs: Floats, W: Floats, count: int = 1) -> tuple[NDArray[np.int64], Floats]:
    """For each row of `inputs`, its `count` nearest units in order, and their squared distances."""
    return _searched(inputs, pack(W, _WIDE), count, np.empty((0, 0), np.float32))


def distances(inputs: Floats, W: Floats) -> Floats:
    """The squared distance from each row of `inputs` to each unit."""
    table = np.empty((len(inputs), len(W)), np.float32)
    _searched(inputs, pack(W, _WIDE), 0, table)
    return table


def totals(inputs: Floats, winners: NDArray[np.int64], units: int) -> NDArray[np.float64]:
    """For each unit, the sum of the rows that it won, and in a last column their number."""
    if len(winners) != len(inputs) or ((winners < 0) | (winners >= units)).any():
        raise ValueError(f"winners must hold one unit from 0 to {units - 1} for each row")
    sums = np.zeros((units, inputs.shape[1] + 1))
    _add_rows(_rows(inputs), np.array(winners, np.int64), sums)
    return sums


def spread(inputs: Floats, units: int, rng: np.random.Generator) -> Floats:
    """Rows that lie well apart, to start from: greedy k-means++ on a sample of the rows.

    A few rows are drawn, the more readily the further they are from those already chosen, and the
    one that leaves the least squared distance is kept. Rows repeat only when all have been used.
    """
    sample = inputs[rng.choice(len(inputs), min(len(inputs), 2000 + 2 * units), replace=False)]
    packed, chosen = pack(sample, _WIDE), [0]
    table = np.empty((4, len(sample)), np.float32)
    _searched(sample[:1], packed, 0, table)
    gaps = table[0].copy()
    while len(chosen) < units:
        reach = np.cumsum(gaps, dtype=np.float64)
        drawn = np.searchsorted(reach[:-1], rng.random(4) * reach[-1], side="right")
        _searched(sample[drawn], packed, 0, table)
        best = np.minimum(table, gaps, out=table).sum(axis=1, dtype=np.float64).argmin()
        chosen.append(drawn[best])
        gaps[:] = table[best]
    return sample[chosen]


def _searched(
    inputs: Floats, packed: Floats, count: int, table: Floats
) -> tuple[NDArray[np.int64], Floats]:
    if inputs.shape[1] != packed.shape[1]:
        raise ValueError(f"patterns have {inputs.shape[1]} inputs, and W has {packed.shape[1]}")
    shape = len(inputs), count
    units, squared = np.empty(shape, np.int64), np.empty(shape, np.float32)
    _search(_rows(inputs), packed, padded_zeros(4, len(packed) * _WIDE), units, squared, table)
    return units, squared


def _rows(inputs: Floats) -> Floats:
    return read_only(np.ascontiguousarray(inputs, np.float32))


@kernel
def _search(
    inputs: Floats,
    packed: Floats,
    tile: Floats,
    units: NDArray[np.int64],
    squared: Floats,
    table: Floats,
) -> None:
    for first in range(0, len(inputs), 4):
        _measure_four(inputs, first, packed, tile)
        for row in range(first, min(first + 4, len(inputs))):
            own = tile[row - first]
            for unit in range(table.shape[1]):
                table[row, unit] = own[unit]
            for rank in range(units.shape[1]):
                unit = least(own)
                units[row, rank], squared[row, rank], own[unit] = unit, own[unit], np.nan


@primitive(inline=True)
def _measure_four(inputs: Floats, first: int, packed: Floats, tile: Floats) -> None:
    """Fill the tile's rows for four patterns. Past the last pattern, it is used again."""
    last = len(inputs) - 1
    p, q, r, s = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    for block in range(len(packed)):
        a = b = c = d = vectors.zeros(_VECTORS)
        for i in range(inputs.shape[1]):
            w = vectors.load_like(packed, (block, i, 0), a)
            a = _add_square(a, w - peek(inputs, (p, i)))
            b = _add_square(b, w - peek(inputs, (q, i)))
            c = _add_square(c, w - peek(inputs, (r, i)))
            d = _add_square(d, w - peek(inputs, (s, i)))
        store(tile, (0, block * _WIDE), a)
        store(tile, (1, block * _WIDE), b)
        store(tile, (2, block * _WIDE), c)
        store(tile, (3, block * _WIDE), d)


@kernel
def _add_rows(inputs: Floats, winners: NDArray[np.int64], sums: NDArray[np.float64]) -> None:
    for row in range(len(inputs)):
        x, total = inputs[row], sums[winners[row]]
        for i in range(len(x)):
            total[i] += x[i]
        total[-1] += 1
