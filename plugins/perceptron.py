"""Rosenblatt's perceptron."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epoch,
    Epochs,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Report,
    Rule,
    State,
    Update,
    algebra,
    chance,
    hookimpl,
    kernel,
    primitive,
)

from . import first_weights, single_layer, survivors
from .single_layer import Layer
from .survivors import Examples, Keeper


class PerceptronParams(first_weights.FirstWeightsParams):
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

        n = W x + b                 a = 1 if n ≥ 0, else 0
        ΔW = rate (t − a) xᵀ        Δb = rate (t − a)

    With ±1 coding or a margin θ, t is ±1 and a unit errs when t n ≤ θ, so n = 0 is always an error.
    It then adds rate × t x. Predicting ignores the margin.

    Two classes share one unit. With more there is a unit for each, and the largest n wins.
    `train_loss` is the fraction of patterns on which a unit erred. An epoch with none ends the run.

    A shared unit is on for the second class in sorted order. Rows of on/off targets give a unit for
    each column. With a margin, the loss is named `margin_error_rate`.

    `averaged` serves the mean of the weights after every presentation. `pocket` tries the weights
    on all the training patterns at the end of each epoch, and after each record run of right
    answers within one. It serves the latest of those that got the fewest wrong, and needs `shuffle`
    to meet many different weights.
    """

    name = "perceptron"
    Params = PerceptronParams
    prunable = True

    def __init__(self, params: PerceptronParams, problem: Problem) -> None:
        super().__init__(params, problem)
        first_weights.check(params)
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
        state = single_layer.start(self.params, self.params.bias, data, rng)
        return state | survivors.start(self.params.variant, state)

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p = self.params
        one_class = self.problem.targets == "classes"
        examples = Examples(
            algebra.read_only(data.inputs), algebra.read_only(data.targets), sum(self.levels) / 2
        )
        learning = Learning(p.learning_rate, p.margin, self._dead_zone, p.bias, p.shuffle)
        with survivors.keeping(p.variant, state, epochs.first, one_class) as (layer, keeper):
            errors = _train(
                layer, examples, learning, keeper, epochs.first, epochs.count, epochs.seed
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
        if self._dead_zone:
            wrong = np.where(on, nets, -nets) <= self.params.margin
        else:
            wrong = (nets >= 0) != on
        return float(wrong.any(axis=1).mean())

    @property
    def learning_weights(self) -> tuple[str, ...]:
        return ("W", "b") if self.params.variant == "plain" else ("W_current", "b_current")

    def updates(self, state: State, data: Patterns, epoch: Epoch) -> Iterator[Update]:
        """The variants make the plain rule's updates, and differ only in what they serve."""
        if epoch.index == 0:
            state |= survivors.start(self.params.variant, state)
        plain = Perceptron(self.params.model_copy(update={"variant": "plain"}), self.problem)
        return Rule.updates(plain, self._current(state), data, epoch)

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        current = self._current(state)
        nets = single_layer.nets(current, pattern.inputs)[0]
        return {"nets": nets, **super().workings(current, pattern)}

    def _current(self, state: State) -> State:
        return {role: state[name] for role, name in zip("Wb", self.learning_weights, strict=True)}

    @property
    def _dead_zone(self) -> bool:
        return self.params.coding == "bipolar" or self.params.margin > 0


class Learning(NamedTuple):
    """The settings, as the kernel takes them. With a `dead_zone`, a net input of 0 is an error."""

    rate: float
    margin: float
    dead_zone: bool
    bias: bool
    shuffle: bool


@primitive(inline=True)
def _epoch(
    layer: Layer,
    examples: Examples,
    order: algebra.Places,
    how: Learning,
    keeper: Keeper,
    sums: Floats,
) -> int:
    """Present each pattern once, and count those on which a unit erred."""
    (W, b), (inputs, targets, midpoint) = layer, examples
    errors = last_change = 0
    for position, p in enumerate(order):
        algebra.prefetch(inputs, targets, order, position)
        x, erred = inputs[p], False
        single_layer.weigh(sums, W, x)
        for j in range(len(W)):
            net, t = sums[j] + b[j], np.float32(2 * (targets[p, j] >= midpoint) - 1)
            if t * net > np.float32(how.margin) or (net == 0 and t > 0 and not how.dead_zone):
                continue
            if keeper.variant and not erred:
                survivors.offer(keeper, layer, examples, position - last_change)
            erred, last_change = True, position
            change = np.float32(how.rate) * t
            algebra.add_scaled(W[j], change, x)
            if how.bias:
                b[j] += change
        errors += erred
    if keeper.variant:
        survivors.close(keeper, layer, examples, len(order) - last_change)
    return errors


@kernel
def _train(
    layer: Layer,
    examples: Examples,
    how: Learning,
    keeper: Keeper,
    first: int,
    count: int,
    seed: int,
) -> NDArray[np.float64]:
    """The errors in each epoch, up to the first epoch with none."""
    order = np.arange(len(examples.inputs), dtype=np.int32)
    errors, sums = np.zeros(count), np.empty_like(layer.b)
    for epoch in range(count):
        if how.shuffle:
            chance.permute(order, seed, first + epoch)
        errors[epoch] = _epoch(layer, examples, order, how, keeper, sums)
        if not errors[epoch]:
            return errors[: epoch + 1]
    return errors


@hookimpl
def hebblab_rules() -> list[type[Perceptron]]:
    return [Perceptron]
