"""Elman's simple recurrent network."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epoch,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Review,
    Sequences,
    State,
    activations,
    algebra,
    hookimpl,
)

from . import descent, recurrent
from .descending import AdaptingParams, Descending
from .transfers import TransferParams, Transfers

_WEIGHTS = {
    "W_in": ("hidden", "inputs"),
    "W_context": ("hidden", "hidden"),
    "b_hidden": ("hidden",),
    "W_out": ("outputs", "hidden"),
    "b_out": ("outputs",),
}


class ElmanParams(AdaptingParams, TransferParams):
    activation: activations.UnitName = "tanh"
    """The hidden units' transfer function."""
    hidden: int = Field(32, ge=1, le=10_000)
    """The number of hidden units, and so of context units."""
    bptt: int = Field(1, ge=1, le=100_000)
    """The steps in each update, through which errors go back in time. 1 is Elman's own rule."""


class Elman(Descending[ElmanParams, Sequences]):
    """A network whose hidden layer also sees a copy of its own last activation (Elman, 1990).

    At step t, with f and g for the hidden and output transfer functions:

        hₜ = f(W_in xₜ + W_context hₜ₋₁ + b_hidden)        yₜ = g(W_out hₜ + b_out)

    Each sequence starts from the context f(0): 0.5 for logistic units, and 0 for tanh. It is cut
    into windows of `bptt` steps. After each window the weights descend the sum of its losses, with
    the context that entered it held fixed. `train_loss` is the mean over steps. A symbol turns one
    unit on, and the output unit with the largest net input is the prediction.

    Windows do not overlap, and since their losses are summed, a longer one needs a lower rate.
    Weight decay λ multiplies the matrices by 1 − rate × λ for each step, and momentum repeats a
    share of the last window's change. With a rate for each weight, the windows' gradients are
    averaged over the epoch's steps. Those methods trust the gradient, so give them a long `bptt`.
    Symbols get `softmax` outputs and `cross_entropy`, and vectors get `linear` and `squared`, as in
    `mlp`.
    """

    name = "elman"
    Params = ElmanParams
    tasks = ("sequence",)
    epochs = 100
    variants = ({}, {"bptt": 2})

    def __init__(self, params: ElmanParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.transfers = Transfers(params, problem)
        self.choose(momentum=0.0, **self.transfers.chosen)

    @property
    def coding(self) -> Coding:
        return self.transfers.coding

    @property
    def loss_name(self) -> str:
        return self.transfers.loss_name

    @property
    def layers(self) -> Mapping[str, int]:
        return {"hidden": self.params.hidden}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return _WEIGHTS

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        width = algebra.width(self.params.hidden) + algebra.width(outputs)
        window = 3 * (min(self.params.bptt, patterns) + 1) * width
        weights = super().state_bytes(inputs, algebra.width(outputs), patterns) // 4
        return (4 + 3 * len(self.memories) + self.adapting_copies) * weights + 4 * window

    def start(self, data: Sequences, rng: np.random.Generator) -> State:
        self.transfers.check_targets(data.targets)
        (inputs, outputs), hidden = data.sizes, self.params.hidden
        squares = descent.squared_lengths(data.inputs) if data.inputs.ndim == 2 else np.ones(1)
        self.choose(learning_rate=self._usual_rate(len(data), float(squares.max())))
        square, rows = float(squares.mean()), data.inputs if data.inputs.ndim == 2 else None
        W_in, b_hidden = self.transfers.first_layer(rng, hidden, inputs, square, inputs=rows)
        W_context, _ = self.transfers.first_layer(rng, hidden, hidden, 4.0 * hidden)
        W_out, b_out = self.transfers.first_layer(rng, outputs, hidden, targets=data.targets)
        arrays = W_in, W_context, b_hidden, W_out, b_out
        return self.with_memories(dict(zip(_WEIGHTS, arrays, strict=True)))

    def descend(
        self, state: State, data: Sequences, course: descent.Course, count: int
    ) -> NDArray[np.float64]:
        changes = [state[f"{name}_change"] for name in _WEIGHTS if course.momentum]
        return self._learn(state, changes, data, course, count)

    def downhill(
        self, state: State, data: Sequences, course: descent.Course
    ) -> tuple[float, State]:
        """The windows' changes are added up, and not made."""
        sums = {name: np.zeros_like(state[name]) for name in _WEIGHTS}
        adding = course._replace(rate=1 / len(data), weight_decay=0.0, momentum=1.0, shuffle=False)
        loss = float(self._learn(state, [*sums.values()], data, adding, 1)[0])
        for name in ("W_in", "W_context", "W_out"):
            sums[name] -= course.weight_decay * state[name]
        return loss, sums

    def _learn(
        self,
        state: State,
        changes: list[Floats],
        data: Sequences,
        course: descent.Course,
        count: int,
    ) -> NDArray[np.float64]:
        lesson = recurrent.Lesson(
            _stream(data.inputs),
            _stream(data.targets),
            algebra.read_only(data.starts),
            np.arange(len(data.starts) - 1, dtype=np.int32),
            course,
            np.empty(count),
        )
        arrays = [*(state[name] for name in _WEIGHTS), *changes]
        with algebra.working_copies(*(array.T for array in arrays)) as copies:
            net = self._network(copies[: len(_WEIGHTS)], state.get("context"))
            steps = _steps(state, min(self.params.bptt, len(data)))
            if self.params.bptt == 1 and not changes:
                recurrent.by_step(net, steps, lesson)
            else:
                recurrent.by_window(net, self._network(copies[-len(_WEIGHTS) :]), steps, lesson)
        return lesson.losses

    @property
    def presentation(self) -> Literal["shuffled", "given"] | None:
        if self.params.bptt > 1 or self.rate_for_each_weight:
            return None
        return "shuffled" if self.params.shuffle else "given"

    def singles(
        self, state: State, data: Sequences, epoch: Epoch
    ) -> Iterator[tuple[int, Patterns, Sequences]]:
        """Each step is a sequence of its own, which starts from the state's `context`."""
        for s in epoch.order(data.count) if self.params.shuffle else range(data.count):
            state["context"] = self._rest(self.params.hidden)
            for t in range(data.starts[s], data.starts[s + 1]):
                one = _one_step(data.inputs[t : t + 1], data.targets[t : t + 1], data.sizes)
                pattern = Patterns(*one.rows(0))
                hidden, _ = self.step(state, state["context"], pattern.inputs[0])
                yield t, pattern, one
                state["context"] = hidden
        del state["context"]

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        (outputs, hidden), context = state["W_out"].shape, state["context"]
        one = _one_step(pattern.inputs, pattern.targets, (pattern.inputs.shape[1], outputs))
        prediction, _, steps = self._respond(state, one.inputs, one.starts, context=context)
        deltas = self.deltas(state, one)
        return {
            "context": context,
            "hidden_nets": steps.nets[0, :hidden],
            "hidden_outputs": steps.states[0, :hidden],
            "nets": steps.output_nets[0, :outputs],
            "outputs": prediction.outputs[0],
            "errors": pattern.targets[0] - prediction.outputs[0],
            "deltas": deltas["b_out"],
            "hidden_deltas": deltas["b_hidden"],
        }

    def predict(self, state: State, data: Sequences) -> Prediction:
        return self._respond(state, data.inputs, data.starts)[0]

    def step(self, state: State, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        inputs = np.ascontiguousarray(row, np.float32)[None]
        prediction, _, steps = self._respond(state, inputs, np.array([0, 1]), context=carried)
        return steps.states[0, : len(state["W_context"])], prediction.outputs[0]

    def hidden(self, state: State, data: Sequences, layer: str) -> Floats:
        W_in, W_context, f = state["W_in"], state["W_context"], self.transfers.hidden
        rows: Floats = W_in.T[data.inputs] if data.inputs.ndim == 1 else data.inputs @ W_in.T
        rows += state["b_hidden"]
        for first, end in pairwise(data.starts.tolist()):
            context = self._rest(len(W_context))
            for t in range(first, end):
                context = rows[t] = activations.evaluate(f, rows[t] + W_context @ context)
        return rows

    def loss(self, state: State, data: Sequences) -> float:
        return self._respond(state, data.inputs, data.starts, targets=data.targets)[1] / len(data)

    def review(self, state: State, data: Sequences) -> Review:
        return Review(notices=self.transfers.notices(hidden_layers=True))

    def advice(self, data: Sequences) -> str:
        window = " or bptt" if self.params.bptt > 1 else ""
        values = ", or scale the values" if data.inputs.ndim > 1 else ""
        return f"Lower the learning rate ({self.params.learning_rate:g}){window}{values}."

    def _usual_rate(self, steps: int, largest_square: float) -> float:
        window, load = min(self.params.bptt, steps), self.params.hidden + largest_square + 1
        if self.transfers.loss.cross_entropy:
            # Short data can afford bold steps, and need them.
            rate = min(4.0, max(0.4, 20 / steps**0.5)) / (load * max(1.0, window / 8) ** 0.5)
        else:
            rate = 2 * self.transfers.steepest_rate / (load * window)
        return float(f"{rate * (1 - self.momentum):.2g}")

    def _rest(self, units: int) -> Floats:
        return activations.evaluate(self.transfers.hidden, np.zeros(units))

    def _network(
        self, weights: tuple[Floats, ...], context: Floats | None = None
    ) -> recurrent.Network:
        W_in, W_context, b_hidden, W_out, b_out = weights
        t = self.transfers
        rest = algebra.padded(self._rest(len(W_context)) if context is None else context)
        return recurrent.Network(
            W_in, W_context, b_hidden, W_out, b_out, rest, t.hidden, t.output, t.loss
        )

    def _respond(
        self,
        state: State,
        inputs: NDArray[Any],
        starts: NDArray[np.int64],
        *,
        targets: NDArray[Any] | None = None,
        context: Floats | None = None,
    ) -> tuple[Prediction, float, recurrent.Steps]:
        """The prediction or, given targets, the summed loss; and the last step's activity."""
        net = self._network(tuple(algebra.padded(state[name].T) for name in _WEIGHTS), context)
        steps, rows = _steps(state, 1), len(inputs) if targets is None else 0
        outputs, winners = np.empty((rows, len(steps.target)), np.float32), np.empty(rows, np.int32)
        streams = _stream(inputs), _stream(outputs[:0] if targets is None else targets)
        loss = recurrent.respond(net, steps, *streams, algebra.read_only(starts), outputs, winners)
        prediction = Prediction(outputs, winners if outputs.shape[1] > 1 else None)
        return prediction, loss, steps


def _one_step(inputs: NDArray[Any], targets: NDArray[Any], sizes: tuple[int, int]) -> Sequences:
    return Sequences(inputs, targets, np.array([0, 1]), sizes)


def _stream(array: NDArray[Any]) -> recurrent.Stream:
    symbols = array if array.ndim == 1 else np.empty(0, np.int32)
    values = array if array.ndim == 2 else np.empty((0, 0), np.float32)
    return recurrent.Stream(algebra.read_only(symbols), algebra.read_only(values))


def _steps(state: State, count: int) -> recurrent.Steps:
    outputs, hidden = state["W_out"].shape
    states = algebra.padded_zeros(count + 1, hidden)
    nets, deltas = algebra.padded_zeros(2, count, hidden)
    n, a, output_deltas = algebra.padded_zeros(3, count, outputs)
    return recurrent.Steps(states, nets, deltas, n, a, output_deltas, np.zeros(outputs, np.float32))


@hookimpl
def hebblab_rules() -> list[type[Elman]]:
    return [Elman]
