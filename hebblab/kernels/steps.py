"""Steps of gradient descent on padded arrays of any shape.

`downhill` is minus the gradient, summed over `patterns` patterns.
"""

from typing import NamedTuple

from hebblab.kernels.compiling import primitive
from hebblab.kernels.padding import Floats
from hebblab.kernels.vectors import LANES, Vector, load, load_like, sqrt, store, where

Index = int | tuple[int, int]

_SECOND_MOMENTUM = 0.999
_EPSILON = 1e-8


class Step(NamedTuple):
    """Δw = rate × direction − decay × w + momentum × last Δw."""

    rate: float
    decay: float
    momentum: float


@primitive(inline=True)
def flushed(v: Vector) -> Vector:
    """Round tiny numbers to 0: momentum fades into denormal ones, which are slow."""
    return where(abs(v) < 1e-30, 0.0, v)


@primitive(inline=True)
def move_plainly(w: Floats, at: Index, step: Step, x: Vector, y: Vector) -> Vector:
    """Step one vector of w without momentum, and return it. x y is the rate times the direction."""
    old = load_like(w, at, y)
    new = x * y + (old - step.decay * old)
    store(w, at, new)
    return new


@primitive(inline=True)
def move(w: Floats, last: Floats, at: Index, step: Step, x: Vector, y: Vector) -> Vector:
    """The same, with momentum if the step has any. `last` then holds the last change."""
    if not step.momentum:
        return move_plainly(w, at, step, x, y)
    old = load_like(w, at, y)
    change = x * y + (step.momentum * load_like(last, at, y) - step.decay * old)
    store(last, at, flushed(change))
    store(w, at, old + change)
    return old + change


@primitive(inline=True)
def momentum_step(w: Floats, last: Floats, step: Step, downhill: Floats, patterns: int) -> None:
    """Step w along the mean of `downhill`. With momentum, `last` holds its last change."""
    rate, at = step.rate / patterns, 0
    while at < w.size:
        move(w, last, at, step, rate, load(downhill, at))
        at += LANES


@primitive(inline=True)
def adam_step(
    w: Floats, mean: Floats, square: Floats, step: Step, downhill: Floats, patterns: int, count: int
) -> None:
    """Adam's step number `count`, from 1, with both corrections for bias in its rate.

    β₁ is the momentum, β₂ = 0.999 and ε = 10⁻⁸. Weight decay is a part of the gradient.
    """
    first, second = step.momentum, _SECOND_MOMENTUM
    rate = step.rate * (1.0 - second ** float(count)) ** 0.5 / (1.0 - first ** float(count))
    share, pull = 1.0 / patterns, step.decay / step.rate
    for at in range(0, w.size, LANES):
        old = load(w, at)
        g = share * load(downhill, at) - pull * old
        m = first * load(mean, at) + (1.0 - first) * g
        v = second * load(square, at) + (1.0 - second) * g * g
        store(w, at, old + rate * m / (sqrt(v) + _EPSILON))
        store(mean, at, flushed(m))
        store(square, at, flushed(v))
