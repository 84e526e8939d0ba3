"""Competitive learning: the winner takes all."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Epochs,
    Floats,
    Params,
    Patterns,
    Report,
    Review,
    State,
    algebra,
    chance,
    hookimpl,
    kernel,
    prototypes,
    schedules,
)

from .codebook import MOST_UNITS, Codebook


class CompetitiveParams(Params):
    units: int = Field(default=8, ge=1, le=MOST_UNITS)
    """The number of prototypes."""
    learning_rate: float = Field(default=0.3, gt=0, le=1)
    """The part of the way that the winner moves towards a pattern, in the first epoch."""
    schedule: schedules.Schedule = "exponential"
    """How the rate falls from epoch to epoch."""
    decay_to: float = Field(default=0.01, gt=0, le=1)
    """The fraction of the rate that is left in the last epoch."""
    shuffle: bool = True
    """Present the patterns in a new random order in each epoch."""
    conscience: bool = False
    """Handicap the units that win often, so that none stays dead."""


class Competitive(Codebook[CompetitiveParams]):
    """Competitive learning (Rumelhart and Zipser, 1985), by Euclidean distance.

    For each pattern x, only the unit c with the nearest prototype w learns:

        c = argminⱼ |x − wⱼ|        Δw_c = rate (x − w_c)

    Of equally near units the first wins. Nothing is normalised. The prototypes start at patterns
    that lie well apart (k-means++: Arthur and Vassilvitskii, 2007). The loss is |x − w|² for the
    nearest unit, before it moves.

    A conscience (DeSieno, 1988) keeps each of the K units' recent share p of the wins. The share
    multiplies the distance, as in Ahalt et al. (1990), so it suits data of any scale:

        c = argminⱼ pⱼ |x − wⱼ|     Δpⱼ = (0.05 / K) ([j = c] − pⱼ)

    Predicting and the loss take no account of the shares.

    The shares start at 1/K, and lean towards clusters of equal size. To halve the rate after each
    of n epochs, use `exponential` with `decay_to` 0.5ⁿ⁻¹. For vectors of length 1, the nearest unit
    is the one with the largest w · x.

    A prediction is the nearest unit, counting from 0, and the outputs are the distances to all. The
    summary has `quantization_error`, the mean least distance, and `dead_units`, which are nearest
    to no training pattern. Weights and distances are in scaled units, unless `data.scale` is
    `none`.
    """

    name = "competitive"
    Params = CompetitiveParams
    tuning = ({"units": 4}, {"units": 6})

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.params.units}

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        units = self.params.units
        return {
            "W": prototypes.spread(data.inputs, units, rng),
            "shares": np.full(units, 1 / units, np.float32),
        }

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p = self.params
        W, shares = prototypes.pack(state["W"]), algebra.padded(state["shares"])
        losses = _train(
            W,
            shares,
            algebra.read_only(data.inputs),
            (epochs.first, epochs.count, epochs.horizon, epochs.seed),
            (p.learning_rate, schedules.code(p.schedule), p.decay_to),
            p.shuffle,
            0.05 / p.units if p.conscience else 0.0,
        )
        prototypes.unpack(W, state["W"])
        state["shares"][:] = shares[: p.units]
        return Report({"train_loss": losses})

    def review(self, state: State, data: Patterns) -> Review:
        units = self.params.units
        dead = units - len(np.unique(prototypes.nearest(data.inputs, state["W"])[0]))
        if not dead:
            return Review({"dead_units": 0})
        remedy = "Use fewer units"
        if not self.params.conscience and units <= len(data):
            remedy += ", or set params.conscience to true"
        notice = f"Dead units, which are nearest to no pattern: {dead:,} of {units:,}. {remedy}."
        return Review({"dead_units": dead}, (notice,))


@kernel
def _train(
    W: Floats,
    shares: Floats,
    inputs: Floats,
    epochs: tuple[int, int, int, int],
    rates: tuple[float, int, float],
    shuffle: bool,
    share_rate: float,
) -> NDArray[np.float64]:
    first, count, horizon, seed = epochs
    first_rate, schedule, decay_to = rates
    order, losses = np.arange(len(inputs), dtype=np.int32), np.empty(count)
    squared, forget = np.empty_like(shares), np.float32(1 - share_rate)
    for epoch in range(first, first + count):
        rate = first_rate * schedules.factor(schedule, epoch, horizon, decay_to)
        if shuffle:
            chance.permute(order, seed, epoch)
        prototypes.measure(W, inputs[order[0]], squared)
        loss = 0.0
        for step in range(len(order)):
            algebra.prefetch(inputs, inputs, order, step)  # there are no targets to fetch
            winner = prototypes.least(squared)
            loss += squared[winner]
            if share_rate:
                for unit in range(len(shares)):
                    squared[unit] *= shares[unit] * shares[unit]
                    shares[unit] *= forget
                winner = prototypes.least(squared)
                shares[winner] += share_rate
            x, coming = inputs[order[step]], inputs[order[min(step + 1, len(order) - 1)]]
            prototypes.move(W, winner, rate, x, coming, squared)
        losses[epoch - first] = loss / len(order)
    return losses


@hookimpl
def hebblab_rules() -> list[type[Competitive]]:
    return [Competitive]
