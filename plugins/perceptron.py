"""Rosenblatt's perceptron."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epochs,
    Floats,
    Params,
    Patterns,
    Prediction,
    Problem,
    Report,
    Rule,
    State,
    algebra,
    chance,
    hookimpl,
    kernel,
)

from . import single_layer, survivors
from .single_layer import Layer


class PerceptronParams(Params):
    learning_rate: float = Field(1.0, gt=0, le=1e6)
    """The size of a correction. From zero weights and with no margin, it only scales them."""
    shuffle: bool = True
    """Present the patterns in a new random order in each epoch."""
    bias: bool = True
    """Learn the biases. Otherwise they stay at 0, or as typed in."""
    coding: Literal["binary", "bipolar"] | None = None
    """Outputs of 0 and 1, or of −1 and +1. By default as the targets are typed, else `binary`."""
    margin: float = Field(0.0, ge=0, le=1e12)
    """A net input within this distance of 0 counts as an error."""
    variant: Literal["plain", "pocket", "averaged"] = "plain"
    """Serve the last weights, those that made the fewest errors, or the mean of them all."""


class Perceptron(Rule[PerceptronParams, Patterns]):
    """A layer of threshold units that learns from its errors (Rosenblatt, 1958).

    For inputs x and targets t, from W = 0 and b = 0:

        n = W x + b        a = 1 if n ≥ 0, else 0        ΔW = rate (t − a) xᵀ        Δb = rate (t − a)

    With ±1 coding or a margin θ, t is ±1 and a unit errs when t n ≤ θ, so n = 0 is always an error.
    It then adds rate × t x. Predicting ignores the margin.

    Two classes share one unit. With more there is a unit for each, and the largest n wins.
    `train_loss` is the fraction of patterns on which a unit erred. An epoch with none ends the run.
    """

    name = "perceptron"
    Params = PerceptronParams

    def __init__(self, params: PerceptronParams, problem: Problem) -> None:
        super().__init__(params, problem)
        typed = problem.targets == "units"
        self.choose(coding="bipolar" if typed and problem.levels[0] < 0 else "binary")
        off = -1.0 if self.params.coding == "bipolar" else 0.0
        self.levels = problem.levels if typed else (off, 1.0)

    @property
    def coding(self) -> Coding:
        return Coding(levels=self.levels, single_output=True)

    @property
    def loss_name(self) -> str:
        return "margin_error_rate" if self.params.margin else "error_rate"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return single_layer.WEIGHTS

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        return 4 * (10 * (outputs * (algebra.width(inputs) + 1)) + patterns)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        state = single_layer.zeros(data)
        return state | survivors.start(self.params.variant, state)

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p = self.params
        one_class = self.problem.targets == "classes"
        with survivors.keeping(p.variant, state, epochs.first, one_class) as (layer, keeper):
            errors = _train(
                layer,
                algebra.read_only(data.inputs),
                algebra.read_only(data.targets),
                sum(self.levels) / 2,
                (p.learning_rate, p.margin),
                (p.coding == "bipolar" or p.margin > 0, p.bias, p.shuffle),
                keeper,
                (epochs.first, epochs.count, epochs.seed),
            )
        return Report({"train_loss": errors / len(data)}, settled=not errors[-1])

    def predict(self, state: State, data: Patterns) -> Prediction:
        nets = single_layer.nets(state, data.inputs)
        off, on = np.float32(self.levels[0]), np.float32(self.levels[1])
        winners = nets.argmax(axis=1) if nets.shape[1] > 1 else None
        return Prediction(np.where(nets >= 0, on, off), winners)

    def loss(self, state: State, data: Patterns) -> float:
        nets = single_layer.nets(state, data.inputs)
        on = data.targets >= sum(self.levels) / 2
        if self.params.coding == "bipolar" or self.params.margin:
            wrong = np.where(on, nets, -nets) <= self.params.margin
        else:
            wrong = (nets >= 0) != on
        return float(wrong.any(axis=1).mean())


@kernel
def _train(
    layer: Layer,
    inputs: Floats,
    targets: Floats,
    midpoint: float,
    sizes: tuple[float, float],
    switches: tuple[bool, bool, bool],
    keeper: survivors.Keeper,
    epochs: tuple[int, int, int],
) -> NDArray[np.float64]:
    """Count the patterns that were wrong in each epoch, up to the first epoch with none."""
    W, b = layer
    rate, margin = np.float32(sizes[0]), np.float32(sizes[1])
    dead_zone, bias, shuffle = switches
    first, count, seed = epochs
    order = np.arange(len(inputs), dtype=np.int32)
    errors = np.zeros(count)
    for epoch in range(count):
        if shuffle:
            chance.permute(order, seed, first + epoch)
        wrong = last_change = 0
        for position in range(len(order)):
            algebra.prefetch(inputs, targets, order, position)
            x, erred = inputs[order[position]], False
            for j in range(len(W)):
                t = np.float32(1.0 if targets[order[position], j] >= midpoint else -1.0)
                net = algebra.dot(W[j], x) + b[j]
                if t * net > margin or (net == 0 and t > 0 and not dead_zone):
                    continue
                if keeper.variant and not erred:
                    survivors.offer(
                        keeper, layer, inputs, targets, midpoint, position - last_change
                    )
                    last_change = position
                erred = True
                algebra.add_scaled(W[j], rate * t, x)
                if bias:
                    b[j] += rate * t
            wrong += erred
        if keeper.variant:
            survivors.close(keeper, layer, inputs, targets, midpoint, len(order) - last_change)
        errors[epoch] = wrong
        if not wrong:
            return errors[: epoch + 1]
    return errors


@hookimpl
def hebblab_rules() -> list[type[Perceptron]]:
    return [Perceptron]
