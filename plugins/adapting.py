"""Rates that adapt to the course of learning. A `slope` is minus an epoch's gradient."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats


class Pace(NamedTuple):
    """The first rate, and the factors by which a rate goes up and down."""

    first: float
    up: float
    down: float


def bold_driver(
    shares: NDArray[np.float64], old: float, new: float, pace: Pace, with_momentum: bool
) -> NDArray[np.float64]:
    """The shares of the first rate and momentum to use after the loss went from `old` to `new`.

    After Vogl et al. (1988) and Battiti (1989). Momentum never rises above its first value.
    """
    factor = pace.up if new < old else 1.0 if new == old else pace.down
    return np.clip(shares * (factor, factor if with_momentum else 1.0), 1e-12, (1e12, 1.0))


def delta_bar_delta(rates: Floats, bar: Floats, slope: Floats, pace: Pace) -> Floats:
    """Jacobs (1988). A rate grows by steps while its slope keeps the sign of the recent average,
    and shrinks by a factor when it does not. Returns the change of the weights."""
    agreement = np.sign(bar) * np.sign(slope)
    rates += np.float32((pace.up - 1) * pace.first) * (agreement > 0)
    rates[agreement < 0] *= pace.down
    bar += 0.3 * (slope - bar)
    return rates * slope


def rprop(steps: Floats, last: Floats, slope: Floats, pace: Pace) -> Floats:
    """Riedmiller and Braun (1993), as iRprop⁻ (Igel and Hüsken, 2000). Only a slope's sign counts,
    and a weight whose slope has turned waits for an epoch. Returns the change of the weights."""
    agreement = last * np.sign(slope)
    steps *= np.where(agreement > 0, pace.up, np.where(agreement < 0, pace.down, 1.0))
    np.clip(steps, min(1e-6, pace.first), max(50, pace.first), out=steps)
    last[...] = np.where(agreement < 0, 0, np.sign(slope))
    return steps * last
