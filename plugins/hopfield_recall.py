"""Letting a Hopfield network settle, in whole numbers.

Each unit's field h is worked out once for a cue. After that, a unit that flips adds its outgoing
weights to all the fields. Whole numbers never drift under such additions, and make ties exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, algebra, chance, kernel, primitive

Whole = NDArray[np.signedinteger[Any]]
How = tuple[int, bool, int]
"""The most sweeps, whether they are synchronous, and the seed of their orders."""

_CUES = 50  # cues that share each pass over the weights
_PAD = 32  # so many int16 fill the widest vector
_LARGEST_SHORT = 8191  # four of these add up within an int16


class Ending(NamedTuple):
    """How recall ended, with a row for each cue."""

    states: Floats
    energy: NDArray[np.float64]
    sweeps: NDArray[np.int64]
    """How many sweeps changed the state."""
    cycle_length: NDArray[np.int64]
    """1 at a fixed point, more in a cycle, and 0 if the sweeps ran out first."""
    unstable: NDArray[np.int64]
    """How many units would still change."""


def relax(
    W: Floats, cues: Floats, max_sweeps: int, recall: str = "asynchronous", seed: int = 0
) -> Ending:
    """Recall from each row of `cues`, in which 0 stands for unknown."""
    counts = np.zeros((3, len(cues)), np.int64)
    ending = Ending(np.array(cues, np.float32, order="C"), np.zeros(len(cues)), *counts)
    n, how = len(W), (max_sweeps, recall == "synchronous", seed)
    # Under the Hebb rule N W is whole, and nearly always small.
    outgoing = _zeros(n, np.int16)
    largest = _hebb_sums(algebra.read_only(W), outgoing)
    if largest <= _LARGEST_SHORT:
        _relax_short(outgoing, 32767 // max(largest, 1), ending, how)
        ending.energy[:] /= n
        return ending
    # Other weights are scaled to fill an int32. A field within their rounding errors is a tie.
    scale = 2.0**30 / max(
        np.abs(band).sum(1, np.float64).max() for band in np.split(W, range(256, n, 256))
    )
    outgoing = _zeros(n, np.int32)
    for first in range(0, n, _PAD):
        band = W[first : first + _PAD]
        outgoing[:n, first : first + len(band)] = np.rint(band * np.float64(scale)).T
    _relax_long(outgoing, 64 + n // 2, ending, how)
    ending.energy[:] /= scale
    return ending


def _zeros(n: int, kind: type[np.signedinteger[Any]]) -> Whole:
    """Room for each unit's outgoing weights, with rows that start on a cache line."""
    size = -(-n // _PAD) * _PAD
    room = algebra.padded_zeros(size * size * np.dtype(kind).itemsize // 4)
    return room.view(kind).reshape(size, size)


@kernel
def _hebb_sums(W: Floats, outgoing: Whole) -> int:
    """Write N Wᵀ, and return its largest size, which is too large if N W is not whole."""
    n = len(W)
    band = np.zeros((_PAD, n + _PAD), np.int16)
    largest, units, limit = np.int32(0), np.float32(n), np.float32(_LARGEST_SHORT + 1)
    for first in range(0, n, _PAD):
        rows = min(_PAD, n - first)
        for i in range(rows):
            weights = W[first + i]
            for j in range(n):
                value = weights[j] * units
                whole = np.rint(value)
                close = abs(value - whole) <= np.float32(2.5e-7) * abs(whole)
                number = np.int32(whole if close & (abs(whole) < limit) else limit)
                band[i, j], largest = number, max(largest, np.int32(abs(number)))
        if largest > _LARGEST_SHORT:
            break
        for j in range(n):
            into = outgoing[j, first:]
            for i in range(rows):
                into[i] = band[i, j]
    return int(largest)


@kernel
def _relax_short(outgoing: Whole, span: int, ending: Ending, how: How) -> None:
    _relax_all(outgoing, span, 0, ending, how)


@kernel
def _relax_long(outgoing: Whole, tie: int, ending: Ending, how: How) -> None:
    _relax_all(outgoing, len(outgoing), tie, ending, how)


@primitive
def _relax_all(outgoing: Whole, span: int, tie: int, ending: Ending, how: How) -> None:
    max_sweeps, synchronous, seed = how
    count, n = ending.states.shape
    for first in range(0, count, _CUES):
        states = ending.states[first : first + _CUES]
        sweeps, cycles = ending.sweeps[first:], ending.cycle_length[first:]
        fields = _first_fields(outgoing, span, states)
        if not synchronous:
            _settle_in_turn(outgoing, states, fields, tie, max_sweeps, seed, sweeps)
        for cue in range(len(states)):
            s, h, harmony = states[cue], fields[cue], 0.0
            if synchronous:
                sweeps[cue], cycles[cue] = _settle_together(outgoing, s, h, tie, max_sweeps)
            for i in range(n):
                harmony += np.float64(s[i]) * h[i]
            ending.energy[first + cue] = -harmony / 2
            ending.unstable[first + cue] = _unstable(s, h, tie)
            if not ending.unstable[first + cue]:
                cycles[cue] = 1


@primitive
def _first_fields(outgoing: Whole, span: int, states: Floats) -> Whole:
    """h = W s. It is quicker to sum in the weights' own type, and safe for `span` units."""
    n, span = len(outgoing), span // 4 * 4
    signs = np.zeros((len(states), n), np.int8)
    for cue in range(len(states)):
        for i in range(states.shape[1]):
            signs[cue, i] = states[cue, i]
    # The spare columns keep one unit's fields for all the cues out of the same set of the cache.
    fields = np.zeros((len(states), n + 16), np.int32)
    for first in range(0, n, span):
        sums = np.zeros((len(states), n), outgoing.dtype)
        for j in range(first, min(first + span, n), 4):
            p, q, r, s = outgoing[j], outgoing[j + 1], outgoing[j + 2], outgoing[j + 3]
            for cue in range(len(states)):
                a, b, c, d = signs[cue, j], signs[cue, j + 1], signs[cue, j + 2], signs[cue, j + 3]
                for i in range(n):
                    sums[cue, i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]
        for cue in range(len(states)):
            for i in range(n):
                fields[cue, i] += sums[cue, i]
    return fields


@primitive(inline=True)
def _wants_change(value: float, field: int, tie: int) -> bool:
    up, down = field > np.int32(tie), field < np.int32(-tie)
    return bool((up & (value < 0)) | (down & (value > 0)) | (value == 0))


@primitive(inline=True)
def _unstable(s: Floats, h: Whole, tie: int) -> int:
    count = np.int32(0)
    for i in range(len(s)):
        count = np.int32(count + _wants_change(s[i], h[i], tie))
    return int(count)


@primitive
def _settle_in_turn(
    outgoing: Whole,
    states: Floats,
    fields: Whole,
    tie: int,
    max_sweeps: int,
    seed: int,
    sweeps: Whole,
) -> None:
    """Asynchronous recall. The cues go through the same order side by side."""
    order, busy = np.zeros(states.shape[1], np.int32), np.empty(len(states), np.uint32)
    for sweep in range(max_sweeps):
        count = 0
        for cue in range(len(states)):
            if sweeps[cue] == sweep and _unstable(states[cue], fields[cue], tie):
                busy[count], count = cue, count + 1
                sweeps[cue] += 1
        if not count:
            return
        chance.permute(order, seed, sweep)
        for unit in order:
            i = np.uint32(unit)
            for k in range(count):
                c = busy[k]
                if _wants_change(states[c, i], fields[c, i], tie):
                    value = 1 if fields[c, i] > tie else -1
                    _announce(outgoing, i, value - int(states[c, i]), fields[c])
                    states[c, i] = value


@primitive
def _settle_together(
    outgoing: Whole, s: Floats, h: Whole, tie: int, max_sweeps: int
) -> tuple[int, int]:
    """Synchronous recall from one cue. Returns the sweeps, and the length of the cycle."""
    history = np.empty((max_sweeps, len(s)), np.int8)
    for sweep in range(max_sweeps):
        if not _unstable(s, h, tie):
            return sweep, 1
        before = history[sweep]
        for i in range(len(s)):
            before[i] = s[i]
            if _wants_change(s[i], h[i], tie):
                s[i] = 1 if h[i] > tie else -1
        for i in range(len(s)):
            if s[i] != before[i]:
                _announce(outgoing, np.uint32(i), int(s[i]) - before[i], h)
        for earlier in range(sweep):
            for i in range(len(s)):
                if s[i] != history[earlier, i]:
                    break
            else:
                return sweep + 1, sweep + 1 - earlier
    return max_sweeps, 0


@primitive(inline=True)
def _announce(outgoing: Whole, unit: np.uint32, change: int, h: Whole) -> None:
    """Bring the fields up to date with a change in one unit."""
    for i in range(len(outgoing)):
        h[i] += change * outgoing[unit, i]
