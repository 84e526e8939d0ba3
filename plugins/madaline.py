"""The Madaline: many Adalines under a fixed vote."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Coding,
    Epochs,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Report,
    Rule,
    Sizes,
    State,
    algebra,
    hookimpl,
    kernel,
    primitive,
)

from . import descent, first_weights, pace, single_layer, weight_figures
from .single_layer import Layer

vectors = algebra.vectors


class MadalineParams(first_weights.FirstWeightsParams, pace.PaceParams):
    hidden: int | None = Field(None, ge=1, le=10_000)
    """The number of Adalines, which the outputs share out equally. By default 5 for each."""
    vote: Literal["or", "and", "majority"] = "majority"
    """An output is on when any of its Adalines is, when all are, or when more than half are."""
    learning: Literal["mr1", "mr2"] = "mr1"
    """Madaline rule I, which knows whom to blame, or rule II, which finds out by trial."""


class Madaline(Rule[MadalineParams, Patterns]):
    """Adalines that vote, trained by Madaline rule I (Ridgway, 1962) or II (Winter, 1988).

    With sign(0) = +1, and `W_vote` and `b_vote` fixed:

        n = W x + b        z = sign(n)        a = sign(W_vote z + b_vote)

    Nothing changes while every output is right. Otherwise some Adalines are chosen to reverse,
    those with n nearest 0 first, and each takes a Widrow–Hoff step towards −z:

        Δw = rate (−z − n) x        Δb = rate (−z − n)

    Rule I chooses, for each wrong output, just enough of the Adalines that voted wrongly. Rule II
    tries reversing one at a time, then two that are next in order, then three, and keeps each trial
    that leaves fewer outputs wrong.

    Two classes share one output. With more, the largest vote wins, and then the largest W_vote n.
    `train_loss` is the fraction of patterns with a wrong output. An epoch with none ends the run.
    """

    name = "madaline"
    connections = ("W",)
    removable = hidden_layers = ("hidden",)
    Params = MadalineParams
    figures = weight_figures.adalines
    epochs = 200

    def __init__(self, params: MadalineParams, problem: Problem) -> None:
        super().__init__(params, problem)
        first_weights.check(params)
        self.choose(schedule=pace.usual_schedule(params))
        self.levels = problem.levels if problem.targets == "units" else (-1.0, 1.0)

    def suit(self, sizes: Sizes) -> None:
        self.choose(hidden=min(5, max(1, 10_000 // sizes.outputs)) * sizes.outputs)
        if (hidden := self.layers["hidden"]) % sizes.outputs:
            raise BadInput(
                "params.hidden",
                f"{sizes.outputs:,} outputs cannot share {hidden:,} Adalines equally. Give a "
                f"multiple of {sizes.outputs:,}.",
            )

    @property
    def coding(self) -> Coding:
        return Coding(levels=self.levels, single_output=True)

    @property
    def loss_name(self) -> str:
        return "error_rate"

    @property
    def layers(self) -> Mapping[str, int]:
        return {"hidden": self.params.hidden or 1}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        adalines = {"W": ("hidden", "inputs"), "b": ("hidden",)}
        return adalines | {"W_vote": ("outputs", "hidden"), "b_vote": ("outputs",)}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        return 4 * (4 * (self.layers["hidden"] + 16) * (inputs + outputs + 32) + 4 * patterns)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        hidden, outputs = self.layers["hidden"], data.targets.shape[1]
        squares = descent.squared_lengths(data.inputs) + 1
        self.choose(learning_rate=pace.usual_rate(1.0, squares.max()))
        each, limit = hidden // outputs, squares.mean() ** -0.5
        needed = {"or": 1, "and": each, "majority": each // 2 + 1}[self.params.vote]
        state = {
            "W": rng.uniform(-limit, limit, (hidden, data.inputs.shape[1])),
            "b": rng.uniform(-limit, limit, hidden),
            "W_vote": np.repeat(np.eye(outputs), each, axis=1),
            "b_vote": np.full(outputs, each + 1 - 2 * needed),
        }
        if self.params.init or self.params.init_range is not None:
            shape = (hidden, data.inputs.shape[1])
            state["W"], state["b"] = first_weights.drawn(self.params, rng, shape, data.inputs, True)
        return {name: array.astype(np.float32) for name, array in state.items()}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        errors = np.zeros(epochs.count)
        with algebra.working_copies(state["W"], state["b"]) as (W, b):
            done = _train(
                Layer(W, b),
                Layer(algebra.padded(state["W_vote"]), algebra.padded(state["b_vote"])),
                algebra.read_only(data.inputs),
                algebra.read_only(data.targets),
                np.arange(len(data), dtype=np.int32),
                pace.course(self.params, epochs),
                self.params.learning == "mr2",
                (*algebra.padded_zeros(2, len(W)), algebra.padded_zeros(len(state["b_vote"]))),
                np.empty(len(W), np.int32),
                errors,
            )
        return Report({"train_loss": errors[:done] / len(data)}, settled=not errors[done - 1])

    def predict(self, state: State, data: Patterns) -> Prediction:
        nets, vote = single_layer.nets(state, data.inputs), {"W": state["W_vote"]}
        vote["b"] = state["b_vote"]
        votes = single_layer.nets(vote, np.where(nets >= 0, np.float32(1), np.float32(-1)))
        outputs = np.where(votes >= 0, np.float32(self.levels[1]), np.float32(self.levels[0]))
        if votes.shape[1] == 1:
            return Prediction(outputs)
        leading = votes == votes.max(axis=1, keepdims=True)
        return Prediction(
            outputs, np.where(leading, single_layer.nets(vote, nets), -np.inf).argmax(axis=1)
        )

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        nets = single_layer.nets(state, pattern.inputs)[0]
        signs = np.where(nets >= 0, np.float32(1), np.float32(-1))
        votes = state["W_vote"] @ signs + state["b_vote"]
        adalines = {"hidden_nets": nets, "hidden_outputs": signs, "nets": votes}
        return {**adalines, **super().workings(state, pattern)}

    def hidden(self, state: State, data: Patterns, layer: str) -> Floats:
        return np.where(single_layer.nets(state, data.inputs) >= 0, np.float32(1), np.float32(-1))

    def loss(self, state: State, data: Patterns) -> float:
        return float((self.predict(state, data).outputs != data.targets).any(axis=1).mean())


@primitive(inline=True)
def _wrong(votes: Floats, targets: Floats) -> int:
    count = 0
    for k in range(len(targets)):
        count += (votes[k] >= 0) != (targets[k] > 0)
    return count


@primitive
def _reverse(j: int, z: Floats, V: Floats, votes: Floats) -> None:
    z[j] = -z[j]
    for k in range(len(V)):
        votes[k] += np.float32(2) * z[j] * V[k, j]


@primitive
def _rule_one(n: Floats, z: Floats, V: Floats, votes: Floats, targets: Floats) -> None:
    for k in range(len(V)):
        t = 1 if targets[k] > 0 else -1
        while (votes[k] >= 0) != (t > 0):
            chosen, least = -1, np.float32(np.inf)
            for j in range(len(n)):
                if t * V[k, j] * z[j] < 0 and abs(n[j]) < least:
                    chosen, least = j, abs(n[j])
            if chosen < 0:
                break
            _reverse(chosen, z, V, votes)


@primitive
def _rule_two(
    n: Floats, z: Floats, V: Floats, votes: Floats, targets: Floats, ranked: algebra.Places
) -> None:
    for j in range(len(n)):
        place = j
        while place and abs(n[ranked[place - 1]]) > abs(n[j]):
            ranked[place], place = ranked[place - 1], place - 1
        ranked[place] = j
    wrong = _wrong(votes, targets)
    for size in range(1, 4):
        for first in range(len(n) - size + 1):
            for place in range(first, first + size):
                _reverse(ranked[place], z, V, votes)
            left = _wrong(votes, targets)
            if not left:
                return
            for place in range(first, first + size if left >= wrong else first):
                _reverse(ranked[place], z, V, votes)
            wrong = min(wrong, left)


@kernel
def _train(
    adalines: Layer,
    vote: Layer,
    inputs: Floats,
    targets: Floats,
    order: algebra.Places,
    course: descent.Course,
    by_trial: bool,
    room: tuple[Floats, ...],
    ranked: algebra.Places,
    errors: NDArray[np.float64],
) -> int:
    """Count the errors in each epoch, up to the first with none. Returns the epochs trained."""
    (W, b), (nets, z, votes) = adalines, room
    n = nets[: len(W)]
    for epoch in range(len(errors)):
        rate = np.float32(descent.begin_epoch(course, epoch, order).rate)
        for position in range(len(order)):
            algebra.prefetch(inputs, targets, order, position)
            x, t = inputs[order[position]], targets[order[position]]
            single_layer.weigh(nets, W, x)
            for at in range(0, len(nets), vectors.LANES):
                net = vectors.load(nets, at) + vectors.load(b, at)
                vectors.store(nets, at, net)
                vectors.store(z, at, vectors.where(net >= 0.0, 1.0, -1.0))
            for k in range(len(t)):
                votes[k] = algebra.dot(vote.W[k], z) + vote.b[k]
            if not _wrong(votes, t):
                continue
            errors[epoch] += 1
            if by_trial:
                _rule_two(n, z, vote.W, votes, t, ranked)
            else:
                _rule_one(n, z, vote.W, votes, t)
            for j in range(len(W)):
                if (z[j] > 0) != (n[j] >= 0):
                    algebra.add_scaled(W[j], rate * (z[j] - n[j]), x)
                    b[j] += rate * (z[j] - n[j])
        if not errors[epoch]:
            return epoch + 1
    return len(errors)


@hookimpl
def hebblab_rules() -> list[type[Madaline]]:
    return [Madaline]
