"""The multilayer perceptron, trained by backpropagation."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Coding,
    Epoch,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Review,
    State,
    algebra,
    hookimpl,
)

from . import backprop, descent, growing, layered, rehearsal, shallow, sparse_inputs
from .descending import AdaptingParams, Descending
from .transfers import TransferParams, Transfers


class MlpParams(rehearsal.RehearsalParams, growing.GrowingParams, AdaptingParams, TransferParams):
    hidden: list[Annotated[int, Field(ge=1, le=100_000)]] = Field([32], max_length=100)
    """The units in each hidden layer, from the inputs up. An empty list means none."""
    batch_size: descent.BatchSize = 1
    """The patterns in each update: 1, a larger number, or `all`. A batch uses the mean gradient."""
    optimizer: Literal["sgd", "adam"] = "sgd"
    """Plain gradient descent, or Adam."""


class Mlp(Descending[MlpParams, Patterns]):
    """Layers of units trained by backpropagation (Rumelhart, Hinton and Williams, 1986).

    With a₀ for the inputs, f for a layer's transfer function and δ for −∂loss/∂n:

        nₖ = Wₖ aₖ₋₁ + bₖ        aₖ = f(nₖ)        δₖ = f'(nₖ) × Wₖ₊₁ᵀ δₖ₊₁
        ΔWₖ = rate (δₖ aₖ₋₁ᵀ − weight_decay Wₖ) + momentum × last ΔWₖ

    `squared` is ½ Σ (t − a)² for a pattern, so books that descend e² have half our rate. A batch
    uses the mean gradient. Each class has an output unit, and the largest net input wins.

    Unless they are given, the outputs and the loss follow from the targets:

        classes            softmax    cross_entropy          −Σ t ln a
        rows of 0 and 1    logistic   binary_cross_entropy   −Σ t ln a + (1 − t) ln(1 − a)
        rows of −1 and 1   tanh       squared
        values             linear     squared

    With `loss: squared`, classes get logistic outputs. With any named output function but
    `softmax`, the default loss is `squared`. Among `gaussian` outputs, the largest output wins. A
    tolerance applies to the gradient and the loss, and adds to its name, as in
    `squared_beyond_0.2`. `step`, `sign` and `winner` have no slope, so nothing learns through them:
    they serve networks that are typed in, with `initial_weights` and `epochs: 0`.

    By default, a layer's first weights lie within ± √(3 / fan-in), doubled for logistic hidden
    units and narrowed for large inputs, and linear outputs start with the targets' mean as their
    biases. A rate that is chosen for you falls linearly. Adam has β₂ = 0.999 and ε = 10⁻⁸.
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
        if params.grow_until is not None and not params.hidden:
            remedy = "Give its most units, such as [16]."
            raise BadInput("params.hidden", f"has no layer to grow. {remedy}")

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
        p, copies = self.params, 3 * (1 + len(self.memories)) + 2 + self.adapting_copies
        rehearsed = p.pseudo_items and 3 * p.pseudo_items + (2 * p.pseudo_each + 1) * patterns
        chunk = 3 * (layered.CHUNK + 16) * sum(map(algebra.width, sizes))
        return 4 * (
            copies * layered.Layout(sizes).size
            + chunk
            + 12 * patterns
            + rehearsed * (inputs + outputs + 1)
        )

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        self.transfers.check_targets(data.targets)
        sizes = [data.inputs.shape[1], *self.params.hidden, data.targets.shape[1]]
        squares = descent.squared_lengths(data.inputs)
        self.choose(learning_rate=self._usual_rate(sizes, squares))
        if self.params.pseudo_items:
            self.choose(pseudo_inputs=rehearsal.usual_kind(data.inputs))
        state: State = {}
        for k, (senders, units) in enumerate(pairwise(sizes), 1):
            targets = data.targets if k == len(sizes) - 1 else None
            square, inputs = (squares.mean(), data.inputs) if k == 1 else (0.0, None)
            layer = self.transfers.first_layer(rng, units, senders, square, targets, inputs)
            state[f"W{k}"], state[f"b{k}"] = layer
        if self.params.grow_until is not None:
            state[f"W{len(sizes) - 1}"][:, 1:] = 0
        return self.with_memories(state)

    def descend(
        self, state: State, data: Patterns, course: descent.Course, count: int
    ) -> NDArray[np.float64]:
        """A state of weights alone, with none of the optimiser's memories, takes plain steps."""
        p, (layout, net) = self.params, self.packed(state)
        inputs, hidden = data.inputs.shape[1], len(state["b1"])
        suffixes = [suffix for suffix in self.memories if f"W1{suffix}" in state]
        memories = [layout.pack(state, suffix) for suffix in suffixes]
        velocity = memories[0] if memories else algebra.padded_zeros(layout.size)
        lesson = backprop.Lesson(
            algebra.read_only(data.inputs),
            algebra.read_only(data.targets),
            np.arange(len(data), dtype=np.int32),
            self.transfers.loss,
            course,
            np.empty(count),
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
        elif len(p.hidden) == 1 and shallow.fits(
            [inputs, hidden, data.targets.shape[1]], net.output
        ):
            shallow.by_pattern(net, velocity, activity, lesson, shallow.room(hidden))
        else:
            sparse = sparse and not p.weight_decay  # decay moves every weight at every step
            idle = sparse_inputs.idle(inputs * sparse, len(data) * sparse, course.momentum)
            backprop.by_pattern(net, velocity, activity, lesson, idle)
        for packed, suffix in zip([net.weights, *memories], ["", *suffixes], strict=True):
            layout.unpack(packed, state, suffix)
        return lesson.losses

    @property
    def epoch_by_epoch(self) -> bool:
        p = self.params
        return super().epoch_by_epoch or p.pseudo_items > 0 or p.grow_until is not None

    def prepared(self, state: State, data: Patterns, epoch: Epoch) -> tuple[State, Patterns]:
        p = self.params
        if p.pseudo_items:
            rng = epoch.rng()
            if "pseudo_inputs" not in state:
                probes = rehearsal.probes(p, data.inputs.shape[1], rng)
                state["pseudo_targets"] = self.predict(state, probes).outputs
                state["pseudo_inputs"] = probes.inputs
            items = Patterns(state["pseudo_inputs"], state["pseudo_targets"])
            data = rehearsal.mixed(data, items, p.pseudo_each, rng)
        return state if p.grow_until is None else growing.grown(state, len(p.hidden) + 1), data

    def train_epoch(self, state: State, data: Patterns, epoch: Epoch) -> dict[str, float]:
        p, metrics = self.params, super().train_epoch(state, data, epoch)
        if p.grow_until is not None:
            loss = metrics["train_loss"]
            metrics["hidden_units"] = growing.consider(state, p, p.hidden[-1], epoch.index, loss)
        return metrics

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        layout, net = self.packed(state)
        activity, found = layout.activity(1), {}
        given = algebra.read_only(pattern.inputs), algebra.read_only(pattern.targets)
        nothing = np.empty((0, 0), np.float32), np.empty(0, np.int32)
        layered.respond(net, activity, *given, self.transfers.loss, *nothing)
        names = {k: f"{layer}_" for k, layer in enumerate(self.layers, 1)} | {net.depth: ""}
        for k, name in names.items():
            found[f"{name}nets"] = activity.nets[layout.units(k)]
            found[f"{name}outputs"] = activity.outputs[layout.units(k)]
        found["errors"], deltas = pattern.targets[0] - found["outputs"], self.deltas(state, pattern)
        return found | {f"{names[k]}deltas": deltas[f"b{k}"] for k in reversed(names)}

    def predict(self, state: State, data: Patterns) -> Prediction:
        outputs = np.empty((len(data), len(state[f"b{len(self.layers) + 1}"])), np.float32)
        winners = np.empty(len(data), np.int32)
        self._respond(state, data.inputs, outputs[:0], outputs, winners)
        return Prediction(outputs, winners if outputs.shape[1] > 1 else None)

    @property
    def hidden_layers(self) -> tuple[str, ...]:
        return tuple(self.layers)

    def hidden(self, state: State, data: Patterns, layer: str) -> Floats:
        return layered.outputs_of(
            self.hidden_layers.index(layer) + 1, state, data.inputs, self.transfers.hidden
        )

    def loss(self, state: State, data: Patterns) -> float:
        nothing = np.empty((0, 0), np.float32), np.empty(0, np.int32)
        return self._respond(state, data.inputs, data.targets, *nothing) / len(data)

    def review(self, state: State, data: Patterns) -> Review:
        return Review(notices=self.transfers.notices(bool(self.params.hidden)))

    def advice(self, data: Patterns) -> str:
        momentum = " or the momentum" if self.params.momentum else ""
        rate = self.params.learning_rate
        return f"Lower the learning rate ({rate:g}){momentum}, or scale the inputs and targets."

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
        return float(f"{rate * (1 - self.momentum):.2g}")

    def packed(self, state: State) -> tuple[layered.Layout, layered.Network]:
        """The network as kernels take it."""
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
        layout, net = self.packed(state)
        activity = layout.activity(min(len(inputs), layered.CHUNK))
        given = algebra.read_only(inputs), algebra.read_only(targets)
        return layered.respond(net, activity, *given, self.transfers.loss, outputs, winners)


@hookimpl
def hebblab_rules() -> list[type[Mlp]]:
    return [Mlp]
