"""Transfer functions, their derivatives, and the losses of a layer of output units.

With n for a unit's net input:

    step               1 if n ≥ 0, else 0       sign               1 if n ≥ 0, else −1
    linear             n                        relu               max(n, 0)
    saturating         n, kept within 0 and 1   saturating_signed  n, kept within −1 and 1
    logistic           1 / (1 + e⁻ⁿ)            tanh               tanh n
    gaussian           exp(−n²)                 ramp               a line between two corners
    softmax            eⁿ / Σ eⁿ                winner             1 for the first largest n, else 0

`step`, `sign` and `winner` have slope 0, as have the others at their corners.
"""

from math import inf
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hebblab.kernels import exponentials, padding
from hebblab.kernels.compiling import kernel, primitive
from hebblab.kernels.padding import Floats
from hebblab.kernels.vectors import (
    LANES,
    Vector,
    lanes,
    largest,
    load,
    load_first,
    splat,
    store,
    total,
    where,
)

UnitName = Literal[
    "logistic", "tanh", "relu", "linear", "step", "sign", "saturating", "saturating_signed", "ramp",
    "gaussian", "logsig", "tansig", "poslin", "purelin", "hardlim", "hardlims", "satlin", "satlins",
    "radbas",
]  # fmt: skip
"""The functions of one unit's net input, by our names and MATLAB's."""
Name = Literal[UnitName, "softmax", "winner", "compet"]
"""Those, and the functions of a whole layer."""
Corners = tuple[tuple[float, float], tuple[float, float]]
"""A ramp's lower and upper corners, each as (net input, output)."""

LOGISTIC, TANH, LINEAR, RAMP, THRESHOLD, GAUSSIAN, SOFTMAX, WINNER = range(8)


class Transfer(NamedTuple):
    """A transfer function as kernels take it. Its outputs lie between `low` and `high`."""

    kind: int
    low: float = 0.0
    high: float = 1.0
    gain: float = 1.0
    offset: float = 0.0


_MATLAB = {
    "logsig": "logistic",
    "tansig": "tanh",
    "poslin": "relu",
    "purelin": "linear",
    "hardlim": "step",
    "hardlims": "sign",
    "satlin": "saturating",
    "satlins": "saturating_signed",
    "radbas": "gaussian",
    "compet": "winner",
}
_FUNCTIONS = {
    "logistic": Transfer(LOGISTIC),
    "tanh": Transfer(TANH, -1.0),
    "relu": Transfer(RAMP, 0.0, inf),
    "linear": Transfer(LINEAR, -inf, inf),
    "step": Transfer(THRESHOLD),
    "sign": Transfer(THRESHOLD, -1.0),
    "saturating": Transfer(RAMP),
    "saturating_signed": Transfer(RAMP, -1.0),
    "gaussian": Transfer(GAUSSIAN),
    "softmax": Transfer(SOFTMAX),
    "winner": Transfer(WINNER),
}


def transfer(name: Name, corners: Corners = ((0.0, 0.0), (1.0, 1.0))) -> Transfer:
    """The transfer function with this name."""
    if name != "ramp":
        return _FUNCTIONS[_MATLAB.get(name, name)]
    (left, low), (right, high) = corners
    gain = (high - low) / (right - left)
    return Transfer(RAMP, float(low), float(high), gain, low - gain * left)


def evaluate(f: Transfer, nets: ArrayLike) -> Floats:
    """The outputs of a layer, or of a row of units for each pattern, for code in plain NumPy."""
    given = np.asarray(nets, np.float32)
    rows = padding.padded(given.reshape(-1, given.shape[-1]))
    outputs = padding.padded_zeros(*rows.shape)
    _evaluate(f, rows, outputs, given.shape[-1])
    return outputs[:, : given.shape[-1]].reshape(given.shape)


@kernel
def _evaluate(f: Transfer, nets: Floats, outputs: Floats, units: int) -> None:
    apply_to_layer(f, nets, outputs, units)


@primitive(inline=True)
def output(f: Transfer, n: Vector) -> Vector:
    """f(n) for a vector of units."""
    if f.kind == LOGISTIC:
        return exponentials.logistic(n)
    if f.kind == TANH:
        return exponentials.tanh(n)
    if f.kind == RAMP:
        n = f.gain * n + f.offset
        return where(n < f.low, f.low, where(n > f.high, f.high, n))
    if f.kind == THRESHOLD:
        return where(n >= 0.0, f.high, f.low)
    if f.kind == GAUSSIAN:
        return exponentials.exp(-(n * n))
    return n


@primitive(inline=True)
def apply(f: Transfer, nets: Floats, outputs: Floats) -> None:
    """outputs = f(nets), unit by unit, for padded arrays of any shape."""
    at = 0
    while at < nets.size:
        store(outputs, at, output(f, load(nets, at)))
        at += LANES


@primitive(inline=True)
def _top(row: Floats, units: int) -> float:
    top = splat(-inf)
    for at in range(0, units, LANES):
        part = where(lanes() < units - at, load(row, at), -inf)
        top = where(part > top, part, top)
    return largest(top)  # type: ignore[no-any-return]


@primitive(inline=True)
def _winner(row: Floats, units: int) -> int:
    best = 0
    for j in range(units):
        best = j if row[j] > row[best] else best
    return best


@primitive(inline=True)
def apply_to_layer(f: Transfer, nets: Floats, outputs: Floats, units: int) -> None:
    """outputs = f(nets) for padded matrices with a row of `units` units for each pattern."""
    if f.kind < SOFTMAX:
        apply(f, nets, outputs)
        return
    for p in range(len(nets)):
        n, a = nets[p], outputs[p]
        if f.kind == WINNER:
            winner = _winner(n, units)
            for at in range(0, units, LANES):
                store(a, at, where(lanes() == winner - at, 1.0, 0.0))
            continue
        top, sums = _top(n, units), splat(0.0)
        for at in range(0, units, LANES):
            part = where(lanes() < units - at, exponentials.exp(load(n, at) - top), 0.0)
            store(a, at, part)
            sums += part
        whole = total(sums)
        for at in range(0, units, LANES):
            store(a, at, load(a, at) / whole)


@primitive(inline=True)
def report(f: Transfer, nets: Floats, outputs: Floats, row: Floats) -> int:
    """Copy one pattern's outputs into an unpadded row, and say which unit wins.

    Outputs can tie, so that is the largest net input, unless f falls as well as rises.
    """
    for j in range(len(row)):
        row[j] = outputs[j]
    return _winner(outputs if f.kind == GAUSSIAN else nets, len(row))


@primitive(inline=True)
def slope(f: Transfer, n: Vector, a: Vector) -> Vector:
    """f'(n) for a vector of units whose outputs are a."""
    if f.kind == LOGISTIC:
        return a - a * a
    if f.kind == SOFTMAX:
        return a  # and `judge` adds the other units' share
    if f.kind == TANH:
        return 1.0 - a * a
    if f.kind == RAMP:
        return where(a > f.low, where(a < f.high, f.gain, 0.0), 0.0)
    if f.kind == GAUSSIAN:
        return -2.0 * n * a
    return splat(1.0 if f.kind == LINEAR else 0.0)


@primitive(inline=True)
def times_slope(f: Transfer, nets: Floats, outputs: Floats, deltas: Floats) -> None:
    """deltas ×= f'(nets), unit by unit, for padded arrays of any shape."""
    at = 0
    while at < nets.size:
        store(deltas, at, load(deltas, at) * slope(f, load(nets, at), load(outputs, at)))
        at += LANES


class Loss(NamedTuple):
    """What outputs are judged by. A unit whose error is below `tolerance` counts as right.

    `squared` is ½ Σ (t − a)². `cross_entropy` is −Σ t ln a over softmax units, and
    −Σ t ln a + (1 − t) ln(1 − a) over logistic ones.
    """

    cross_entropy: bool
    tolerance: float = 0.0


@primitive(inline=True)
def _compare(
    f: Transfer, loss: Loss, n: Vector, a: Vector, t: Vector, real: Vector, log_sum: Vector
) -> tuple[Vector, Vector]:
    """The losses and deltas of a vector of units, in the `real` lanes.

    −ln a is worked out from the net inputs, so that it is right even where a rounds to 0.
    """
    error = t - a
    if not loss.cross_entropy:
        part, delta = 0.5 * error * error, error * slope(f, n, a)
    elif f.kind == SOFTMAX:
        part, delta = t * (log_sum - n), error
    else:
        surer = where(n > 0.0, a, 1.0 - a)
        part, delta = (where(n > 0.0, 1.0, 0.0) - t) * n - exponentials.log(surer), error
    if loss.tolerance:
        small = abs(error) < loss.tolerance
        part, delta = where(small, 0.0, part), where(small, 0.0, delta)
    return where(real, part, 0.0), where(real, delta, 0.0)


@primitive(inline=True)
def judge(
    f: Transfer, loss: Loss, nets: Floats, outputs: Floats, targets: Floats, deltas: Floats
) -> float:
    """One pattern's loss. It sets deltas = −∂loss/∂nets. Only `targets` is not padded."""
    units = len(targets)
    losses = shared = log_sum = splat(0.0)
    if loss.cross_entropy and f.kind == SOFTMAX:
        log_sum = _top(nets, units) - exponentials.log(splat(_top(outputs, units)))
    at = 0
    while at < units:
        n, a, t = load(nets, at), load(outputs, at), load_first(targets, at, units - at)
        part, delta = _compare(f, loss, n, a, t, lanes() < units - at, log_sum)
        store(deltas, at, delta)
        losses, shared, at = losses + part, shared + delta, at + LANES
    if f.kind == SOFTMAX and not loss.cross_entropy:
        pull = total(shared)
        for at in range(0, units, LANES):
            store(deltas, at, load(deltas, at) - pull * load(outputs, at))
    return total(losses)  # type: ignore[no-any-return]


@primitive(inline=True)
def judge_vector(f: Transfer, loss: Loss, n: Vector, targets: Floats) -> tuple[float, Vector]:
    """The loss and deltas, straight from the net inputs, of a layer that fits in one vector.

    f may be any function but `winner`.
    """
    real, log_sum = lanes() < len(targets), n
    if f.kind == SOFTMAX:
        top = largest(where(real, n, -inf))
        shares = where(real, exponentials.exp(n - top), 0.0)
        whole = splat(total(shares))
        a, log_sum = shares / whole, top + exponentials.log(whole)
    else:
        a = output(f, n)
    part, delta = _compare(f, loss, n, a, load_first(targets, 0, len(targets)), real, log_sum)
    if f.kind == SOFTMAX and not loss.cross_entropy:
        delta -= total(delta) * a
    return total(part), delta
