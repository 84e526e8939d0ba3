"""The multilayer perceptron, trained by backpropagation."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epochs,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Report,
    Review,
    Rule,
    State,
    algebra,
    hookimpl,
)

from . import backprop, descent, layered, shallow, sparse_inputs
from .transfers import TransferParams, Transfers


class MlpParams(TransferParams):
    hidden: list[Annotated[int, Field(ge=1, le=100_000)]] = Field([32], max_length=100)
    """The units in each hidden layer, from the inputs up. An empty list means none."""
    batch_size: descent.BatchSize = 1
    """The patterns in each update: 1, a larger number, or `all`. A batch uses the mean gradient."""
    optimizer: Literal["sgd", "adam"] = "sgd"
    """Plain gradient descent, or Adam."""
    momentum: float | None = Field(None, ge=0, lt=1)
    """The share of the last change that is made again: 0 by default. For Adam it is β₁, or 0.9."""


class Mlp(Rule[MlpParams, Patterns]):
    """Layers of units trained by backpropagation (Rumelhart, Hinton and Williams, 1986).

    With a₀ for the inputs, f for a layer's transfer function and δ for −∂loss/∂n:

        nₖ = Wₖ aₖ₋₁ + bₖ        aₖ = f(nₖ)        δₖ = f'(nₖ) × Wₖ₊₁ᵀ δₖ₊₁
        ΔWₖ = rate (δₖ aₖ₋₁ᵀ − weight_decay Wₖ) + momentum × last ΔWₖ

    `squared` is ½ Σ (t − a)² for a pattern, so books that descend e² have half our rate. A batch
    uses the mean gradient. Each class has an output unit, and the largest net input wins.
    """

    name = "mlp"
    Params = MlpParams
    tasks = ("classification", "regression")
    epochs = 500
    variants = ({}, {"batch_size": 2}, {"hidden": []})

    def __init__(self, params: MlpParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.transfers = Transfers(params, problem)
        self.choose(momentum=0.9 if params.optimizer == "adam" else 0.0, **self.transfers.chosen)

    @property
    def coding(self) -> Coding:
        return self.transfers.coding

    @property
    def loss_name(self) -> str:
        return self.transfers.loss_name

    @property
    def layers(self) -> Mapping[str, int]:
        return {f"hidden{k}": units for k, units in enumerate(self.params.hidden, 1)}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        weights: dict[str, tuple[str, ...]] = {}
        for k, (below, here) in enumerate(pairwise(["inputs", *self.layers, "outputs"]), 1):
            weights |= {f"W{k}": (here, below), f"b{k}": (here,)}
        return weights

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        sizes = [inputs, *self.params.hidden, outputs]
        copies = 3 * (1 + len(self._memories)) + 2
        chunk = 3 * (layered.CHUNK + 16) * sum(map(algebra.width, sizes))
        return 4 * (copies * layered.Layout(sizes).size + chunk + 12 * patterns)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        self.transfers.check_targets(data.targets)
        sizes = [data.inputs.shape[1], *self.params.hidden, data.targets.shape[1]]
        squares = descent.squared_lengths(data.inputs)
        self.choose(learning_rate=self._usual_rate(sizes, squares))
        state: State = {}
        for k, (senders, units) in enumerate(pairwise(sizes), 1):
            targets = data.targets if k == len(sizes) - 1 else None
            layer = self.transfers.first_layer(
                rng, units, senders, squares.mean() * (k == 1), targets
            )
            state[f"W{k}"], state[f"b{k}"] = layer
        return state | {n + m: np.zeros_like(w) for m in self._memories for n, w in state.items()}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p, (layout, net) = self.params, self._network(state)
        momentum, inputs = p.momentum or 0.0, data.inputs.shape[1]
        memories = [layout.pack(state, suffix) for suffix in self._memories]
        velocity = memories[0] if memories else algebra.padded_zeros(layout.size)
        lesson = backprop.Lesson(
            algebra.read_only(data.inputs),
            algebra.read_only(data.targets),
            np.arange(len(data), dtype=np.int32),
            self.transfers.loss,
            descent.course(p, epochs, momentum),
            np.empty(epochs.count),
        )
        batch = descent.patterns_in_batch(p.batch_size, len(data))
        activity = layout.activity(min(batch, layered.CHUNK))
        sparse = sparse_inputs.worthwhile(data.inputs)
        if batch > 1 or p.optimizer == "adam":
            memory = backprop.Memory(velocity, memories[1] if memories[1:] else velocity[:0])
            downhill, lists = (
                algebra.padded_zeros(layout.size),
                sparse_inputs.lists(inputs * sparse),
            )
            backprop.by_batch(net, memory, activity, lesson, batch, downhill, lists)
        elif shallow.fits([inputs, *p.hidden, data.targets.shape[1]], net.output):
            shallow.by_pattern(net, velocity, activity, lesson, shallow.room(p.hidden[0]))
        else:
            sparse = sparse and not p.weight_decay  # decay moves every weight at every step
            idle = sparse_inputs.idle(inputs * sparse, len(data) * sparse, momentum)
            backprop.by_pattern(net, velocity, activity, lesson, idle)
        for packed, suffix in zip([net.weights, *memories], ["", *self._memories], strict=True):
            layout.unpack(packed, state, suffix)
        return Report({"train_loss": lesson.losses})

    def predict(self, state: State, data: Patterns) -> Prediction:
        outputs = np.empty((len(data), len(state[f"b{len(self.layers) + 1}"])), np.float32)
        winners = np.empty(len(data), np.int32)
        self._respond(state, data.inputs, outputs[:0], outputs, winners)
        return Prediction(outputs, winners if outputs.shape[1] > 1 else None)

    def loss(self, state: State, data: Patterns) -> float:
        nothing = np.empty((0, 0), np.float32), np.empty(0, np.int32)
        return self._respond(state, data.inputs, data.targets, *nothing) / len(data)

    def review(self, state: State, data: Patterns) -> Review:
        return Review(notices=self.transfers.notices(bool(self.params.hidden)))

    def advice(self, data: Patterns) -> str:
        momentum = " or the momentum" if self.params.momentum else ""
        rate = self.params.learning_rate
        return f"Lower the learning rate ({rate:g}){momentum}, or scale the inputs and targets."

    @property
    def _memories(self) -> tuple[str, ...]:
        """The suffixes of the arrays that the optimiser keeps for each array of weights."""
        if self.params.optimizer == "adam":
            return "_mean", "_square"
        return ("_change",) if self.params.momentum else ()

    def _usual_rate(self, sizes: list[int], squares: NDArray[np.float64]) -> float:
        """A rate for layers of these sizes, and patterns with these squared lengths."""
        p, patterns = self.params, len(squares)
        batch = descent.patterns_in_batch(p.batch_size, patterns)
        if p.optimizer == "adam":
            rate = min(0.03, 1 / max(sizes[:-1]), batch / patterns)
            return float(f"{rate / (sizes[0] if self.problem.targets == 'values' else 1):.2g}")
        # The sharpest bend in the loss grows with what a layer's units receive.
        load = max(float(np.quantile(squares, 0.99)), *(n / 2 for n in sizes[1:-1]), 1) + 1
        rate = self.transfers.steepest_rate / load
        if self.problem.targets == "values":
            # The more inputs there are, the sooner the network goes on to fit the noise.
            rate = min(rate, batch * max(0.05 / sizes[0] ** 2, 0.1 / patterns))
        else:
            rate *= min(batch, 16) ** 0.5
        return float(f"{rate * (1 - (p.momentum or 0.0)):.2g}")

    def _network(self, state: State) -> tuple[layered.Layout, layered.Network]:
        above = [len(state[f"b{k}"]) for k in range(1, len(self.params.hidden) + 2)]
        layout = layered.Layout([state["W1"].shape[1], *above])
        return layout, layout.network(state, self.transfers.hidden, self.transfers.output)

    def _respond(
        self,
        state: State,
        inputs: Floats,
        targets: Floats,
        outputs: Floats,
        winners: algebra.Places,
    ) -> float:
        layout, net = self._network(state)
        activity = layout.activity(min(len(inputs), layered.CHUNK))
        given = algebra.read_only(inputs), algebra.read_only(targets)
        return layered.respond(net, activity, *given, self.transfers.loss, outputs, winners)


@hookimpl
def hebblab_rules() -> list[type[Mlp]]:
    return [Mlp]
