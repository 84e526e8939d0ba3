"""Neural gas, with a fixed number of units or growing."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Epochs,
    Floats,
    Patterns,
    Problem,
    Report,
    Review,
    Sizes,
    State,
    algebra,
    chance,
    hookimpl,
    kernel,
    primitive,
    prototypes,
    schedules,
)

from . import descent, growing_gas, pace, prototype_figures
from .codebook import Codebook

vectors = algebra.vectors


class NeuralGasParams(pace.PaceParams):
    learning_rate: float | None = Field(None, gt=0, le=1)
    """The part of the way that the winner moves towards a pattern, at first. By default 0.3."""
    units: int = Field(16, ge=2, le=2_000)
    """The number of prototypes, or the most that a growing gas may have."""
    reach: float | None = Field(None, ge=1e-3, le=1e4)
    """λ at first: over this many ranks, the pull falls by 1/e. By default, units / 4."""
    final_reach: float = Field(0.01, ge=1e-3, le=1e4)
    """λ at the last update."""
    growing: bool = False
    """Start with two units, join neighbours by edges, and add units where the error is largest."""
    insert_every: int | None = Field(None, ge=1, le=10**9)
    """Growing: the updates between new units. By default 100, or one epoch if that is fewer."""
    neighbour_share: float = Field(0.03, ge=0, le=1)
    """Growing: the share of the rate at which the winner's neighbours move."""
    max_age: int = Field(50, ge=1, le=10**7)
    """Growing: an edge is dropped when its units have won more often than this without it."""
    error_decay: float = Field(0.995, gt=0, le=1)
    """Growing: the share of each unit's error that is left after an update."""


class NeuralGas(Codebook[NeuralGasParams]):
    """Prototypes that move by their rank of nearness (Martinetz and Schulten, 1991).

    With kⱼ for the number of units that are nearer to the pattern x than unit j, or as near and
    earlier:

        Δwⱼ = rate exp(−kⱼ / λ) (x − wⱼ)

    The rate falls by its schedule with every update, and λ falls exponentially. A pull below 10⁻⁷
    of the winner's is dropped. The loss is |x − w|² for the nearest unit, before it moves.

    In the growing gas (Fritzke, 1995), only the winner and the units joined to it move. The winner
    adds |x − w|² to its error, its edges age, and it gets a new edge to the runner-up. Old edges
    are dropped, and so are units left without any. At intervals a unit is put halfway between the
    one with the largest error and its worst neighbour. Their errors are halved, and the new unit
    starts with that of the first. `edges` holds 1 + each edge's age, and 0 where there is none.
    """

    name = "neural_gas"
    tuning = ({"units": 4}, {"units": 6})
    Params = NeuralGasParams
    figures = prototype_figures.gas
    growing = ("units",)
    schedules_by_update = True
    variants = ({}, {"growing": True})

    def __init__(self, params: NeuralGasParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.choose(schedule=pace.usual_schedule(params), learning_rate=0.3, reach=params.units / 4)

    def suit(self, sizes: Sizes) -> None:
        self.choose(insert_every=min(100, sizes.patterns))

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.params.units}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        edges = {"edges": ("units", "units")} if self.params.growing else {}
        return {**super().weights, **edges}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        edges = 4 * 4 * algebra.width(self.params.units) ** 2 * self.params.growing
        return super().state_bytes(inputs, outputs, patterns) + edges

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        p = self.params
        W = prototypes.spread(data.inputs, 2 if p.growing else p.units, rng)
        return growing_gas.start(W, p.units) if p.growing else {"W": W}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p, losses = self.params, np.zeros(epochs.count)
        order = np.arange(len(data), dtype=np.int32)
        lesson = algebra.read_only(data.inputs), order, pace.course(p, epochs), losses
        if p.growing:
            how = p.insert_every or 100, p.neighbour_share, p.max_age, p.error_decay
            counts = growing_gas.train(state, *lesson, growing_gas.Growth(p.units, *how))
            return Report({"train_loss": losses, "units": counts})
        W, units = prototypes.pack(state["W"]), len(state["W"])
        squared, rates = algebra.padded_zeros(2, units)
        _train(W, *lesson, (p.reach or 1.0, p.final_reach), squared, rates)
        prototypes.unpack(W, state["W"])
        return Report({"train_loss": losses})

    def review(self, state: State, data: Patterns) -> Review:
        live = len(np.unique(prototypes.nearest(data.inputs, state["W"])[0]))
        return Review({"units": len(state["W"]), "dead_units": len(state["W"]) - live})


@primitive(inline=True)
def _ranks(squared: Floats, first: int) -> vectors.Vector:
    """The ranks of a vector of units. Counting takes no branches, which sorting would."""
    own, end = vectors.load(squared, first), first + vectors.LANES
    a = b = c = d = vectors.zeros(1)
    for i in range(first):
        a, b, c, d = b, c, d, vectors.where(vectors.peek(squared, i) <= own, a + 1.0, a)
    for i in range(first, end):
        other, later = vectors.peek(squared, i), vectors.lanes() > i - first
        tied = vectors.where(later, vectors.where(other == own, a + 1.0, a), a)
        a, b, c, d = b, c, d, vectors.where(other < own, a + 1.0, tied)
    for i in range(end, len(squared)):
        a, b, c, d = b, c, d, vectors.where(vectors.peek(squared, i) < own, a + 1.0, a)
    return (a + b) + (c + d)


@kernel
def _train(
    W: Floats,
    inputs: Floats,
    order: algebra.Places,
    course: descent.Course,
    losses: NDArray[np.float64],
    reaches: tuple[float, float],
    squared: Floats,
    rates: Floats,
) -> None:
    count, steps = len(order), course.horizon * len(order)
    for epoch in range(len(losses)):
        if course.shuffle:
            chance.permute(order, course.seed, course.first + epoch)
        prototypes.measure(W, inputs[order[0]], squared)
        for step in range(count):
            algebra.prefetch(inputs, inputs, order, step)
            now = (course.first + epoch) * count + step
            rate = course.rate * schedules.factor(course.schedule, now, steps, course.decay_to)
            left = schedules.factor(schedules.EXPONENTIAL, now, steps, reaches[1] / reaches[0])
            losses[epoch] += squared[prototypes.least(squared)]
            for first in range(0, len(squared), vectors.LANES):
                power = _ranks(squared, first) * (-1 / (reaches[0] * left))
                vectors.store(rates, first, prototypes.fading(rate, power))
            x, coming = inputs[order[step]], inputs[order[min(step + 1, count - 1)]]
            prototypes.pull(W, rates, x, coming, squared)
        losses[epoch] /= count


@hookimpl
def hebblab_rules() -> list[type[NeuralGas]]:
    return [NeuralGas]
