"""Unsupervised Hebbian learning: Oja's and Sanger's rules, which find principal components."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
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

from . import descent, pace, weight_figures

vectors = algebra.vectors


class OjaParams(pace.PaceParams):
    components: int | None = Field(None, ge=1, le=20_000)
    """The number of output units, at most that of the inputs. By default 2, if there is room."""
    learning: Literal["sanger", "oja"] = "sanger"
    """Find the principal components in order, or any orthonormal basis of the space they span."""
    centre: bool = True
    """Take the training patterns' mean from every pattern, as principal components require."""


class Oja(Rule[OjaParams, Patterns]):
    """Hebbian learning that keeps each unit's weights at length 1 (Oja, 1982, 1989; Sanger, 1989).

    With x for a pattern less the `mean`, and wⱼ for row j of W:

        yⱼ = wⱼ · x        Δwⱼ = rate yⱼ (x − Σₖ yₖ wₖ)

    Sanger's rule sums over k ≤ j, and Oja's over all units. For one unit they are the same. The
    rows start as random vectors of length 1, and end with either sign. The loss is |x − Wᵀy|², the
    squared error of the pattern as rebuilt from y. The default rate is 0.5 / max |x|².

    Predictions are y. A table is standardised, so its components are those of its correlations;
    for covariances, set `data.scale` to `none`.
    """

    name = "oja"
    connections = ("W",)
    removable = ("components",)
    Params = OjaParams
    figures = weight_figures.components
    tasks = ("projection",)

    def __init__(self, params: OjaParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.choose(schedule=pace.usual_schedule(params))

    def suit(self, sizes: Sizes) -> None:
        self.choose(components=min(2, sizes.inputs))
        if (count := self.layers["components"]) > sizes.inputs:
            raise BadInput(
                "params.components",
                f"{sizes.inputs:,} inputs do not have {count:,} components. Ask for fewer.",
            )

    @property
    def loss_name(self) -> str:
        return "reconstruction_error"

    @property
    def layers(self) -> Mapping[str, int]:
        return {"components": self.params.components or 1}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("components", "inputs"), "mean": ("inputs",)}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        return 4 * (5 * (self.layers["components"] + 1) * algebra.width(inputs) + 2 * patterns)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        W = rng.normal(size=(self.layers["components"], data.inputs.shape[1]))
        W /= np.linalg.norm(W, axis=1, keepdims=True)
        mean = data.inputs.mean(axis=0, dtype=np.float64) * self.params.centre
        state = {"W": W.astype(np.float32), "mean": mean.astype(np.float32)}
        if self.params.learning_rate is None:
            self.choose(learning_rate=pace.usual_rate(0.5, _longest(data.inputs, mean)))
        return state

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        losses, course = np.empty(epochs.count), pace.course(self.params, epochs)
        order = np.arange(len(data), dtype=np.int32)
        with algebra.working_copies(state["W"]) as (W,):
            inputs, in_order = algebra.read_only(data.inputs), self.params.learning == "sanger"
            _train(W, *_room(state), inputs, order, course, in_order, losses)
        return Report({"train_loss": losses})

    def predict(self, state: State, data: Patterns) -> Prediction:
        W, errors = algebra.padded(state["W"]), np.empty(len(data), np.float32)
        outputs = np.empty((len(data), len(W)), np.float32)
        _project(W, *_room(state), algebra.read_only(data.inputs), outputs, errors)
        return Prediction(outputs, details={"squared_error": errors})

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        return {"centred": pattern.inputs[0] - state["mean"], **super().workings(state, pattern)}

    def loss(self, state: State, data: Patterns) -> float:
        return float(self.predict(state, data).details["squared_error"].mean(dtype=np.float64))


def _longest(inputs: Floats, mean: NDArray[np.float64]) -> float:
    """max |x − mean|², found a few rows at a time."""
    blocks = (inputs[first : first + 256] - mean for first in range(0, len(inputs), 256))
    return max(float(np.square(block).sum(axis=1).max()) for block in blocks)


def _room(state: State) -> tuple[Floats, Floats, Floats]:
    """The padded mean, and rows for x and y."""
    units, inputs = state["W"].shape
    return algebra.padded(state["mean"]), algebra.padded_zeros(inputs), algebra.padded_zeros(units)


@primitive(inline=True)
def _respond(W: Floats, mean: Floats, pattern: Floats, x: Floats, y: Floats) -> None:
    for at in range(0, len(x), vectors.LANES):
        part = vectors.load_first(pattern, at, len(pattern) - at)
        vectors.store(x, at, part - vectors.load(mean, at))
    algebra.matvec(y, W, x)


@kernel
def _train(
    W: Floats,
    mean: Floats,
    x: Floats,
    y: Floats,
    inputs: Floats,
    order: algebra.Places,
    course: descent.Course,
    in_order: bool,
    losses: NDArray[np.float64],
) -> None:
    for epoch in range(len(losses)):
        rate, loss = np.float32(descent.begin_epoch(course, epoch, order).rate), 0.0
        for position in range(len(order)):
            algebra.prefetch(inputs, inputs, order, position)
            _respond(W, mean, inputs[order[position]], x, y)
            squares = vectors.zeros(1)
            for at in range(0, len(x), vectors.LANES):
                rest = vectors.load(x, at)
                for k in range(0 if in_order else len(W)):
                    rest -= vectors.peek(y, k) * vectors.load(W, (k, at))
                for j in range(len(W)):
                    w, output = vectors.load(W, (j, at)), vectors.peek(y, j)
                    if in_order:
                        rest -= output * w
                    vectors.store(W, (j, at), w + (rate * output) * rest)
                squares += rest * rest
            loss += vectors.total(squares)
        losses[epoch] = loss / len(order)


@kernel
def _project(
    W: Floats, mean: Floats, x: Floats, y: Floats, inputs: Floats, outputs: Floats, errors: Floats
) -> None:
    for p in range(len(inputs)):
        _respond(W, mean, inputs[p], x, y)
        for j in range(len(W)):
            outputs[p, j] = y[j]
            algebra.add_scaled(x, -y[j], W[j])
        errors[p] = algebra.dot(x, x)


@hookimpl
def hebblab_rules() -> list[type[Oja]]:
    return [Oja]
