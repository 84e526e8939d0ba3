"""The Widrow–Hoff rule, also known as LMS, the delta rule and the Adaline."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import (
    Coding,
    Floats,
    Patterns,
    Problem,
    Review,
    State,
    algebra,
    hookimpl,
    kernel,
    primitive,
)

from . import descent, first_weights, single_layer, widrow_hoff_figures
from .descending import AdaptingParams, Descending
from .single_layer import Layer

_SMALLEST_SQUARE = 1e-12
"""Normalising divides by no less than this, so that an input of all zeros is harmless."""


class WidrowHoffParams(first_weights.FirstWeightsParams, AdaptingParams):
    batch_size: descent.BatchSize = 1
    """The patterns in each update: 1, a larger number, or `all`. A batch uses the mean change."""
    normalized: bool = False
    """Normalised LMS: divide each pattern's change by ‖x‖², so that rates below 2 are stable."""


class WidrowHoff(Descending[WidrowHoffParams, Patterns]):
    """Linear units that descend the squared error (Widrow and Hoff, 1960).

    For inputs x and targets t, from W = 0 and b = 0:

        e = t − W x − b        ΔW = rate e xᵀ        Δb = rate e        loss = ½ Σ e²

    Books that descend e² write the rate as 2α. Classes have targets of ±1: two classes share one
    unit, and with more the largest output wins.

    The largest stable rate is 2/λmax for whole batches, where λmax is the largest eigenvalue of
    the mean of x xᵀ, and 2/max‖x‖² otherwise. Here x includes the bias's input of 1. The default
    rate is half of the first, or a tenth of the second.

    The summary has that `largest_stable_rate`, for the scaled inputs. Normalising makes every ‖x‖
    1, and weight decay adds to the divisor. Momentum μ adds μ times the last change, and multiplies
    the bound by 1 + μ for whole batches, or else by 1 − μ. A run with a higher rate gets a notice.
    For whole batches it will diverge. For smaller ones the bound is cautious, and it may not.
    """

    name = "widrow_hoff"
    Params = WidrowHoffParams
    figures = widrow_hoff_figures.figures
    tasks = ("classification", "regression")

    def __init__(self, params: WidrowHoffParams, problem: Problem) -> None:
        super().__init__(params, problem)
        first_weights.check(params)
        self.choose(schedule="constant", momentum=0.0)

    @property
    def coding(self) -> Coding:
        return Coding(levels=(-1.0, 1.0), single_output=True)

    @property
    def loss_name(self) -> str:
        return "squared"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return single_layer.WEIGHTS

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        return 4 * (
            (5 + 3 * len(self.memories) + self.adapting_copies)
            * outputs
            * (algebra.width(inputs) + 1)
            + 400 * inputs
            + 8 * patterns
        )

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        if self.params.learning_rate is None:
            share = 0.5 if self._batch(data) == len(data) else 0.1
            rate = float(f"{share * self.stable_rate(data):.6g}")
            self.choose(learning_rate=min(rate, descent.HIGHEST_RATE))
        return self.with_memories(single_layer.start(self.params, self.params.bias, data, rng))

    def descend(
        self, state: State, data: Patterns, course: descent.Course, count: int
    ) -> NDArray[np.float64]:
        losses = np.empty(count)
        names = ["W", "b", *(["W_change", "b_change"] if course.momentum else [])]
        with algebra.working_copies(*(state[name] for name in names)) as (W, b, *changes):
            _train(
                Layer(W, b),
                Layer(*changes or (W, b)),
                Layer(algebra.padded_zeros(*W.shape), algebra.padded_zeros(*b.shape)),
                algebra.read_only(data.inputs),
                algebra.read_only(data.targets),
                course,
                self._batch(data),
                self.params.normalized,
                np.arange(len(data), dtype=np.int32),
                losses,
            )
        return losses

    def predict(self, state: State, data: Patterns) -> Floats:
        return single_layer.nets(state, data.inputs)

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        found = super().workings(state, pattern)
        return {"nets": found["outputs"], **found}

    def loss(self, state: State, data: Patterns) -> float:
        errors = data.targets - self.predict(state, data)
        return float(np.square(errors, dtype=np.float64).sum() / (2 * len(data)))

    def review(self, state: State, data: Patterns) -> Review:
        rate, limit = self.params.learning_rate or 0.0, self.stable_rate(data)
        notice = f"The learning rate {rate:g} is above {limit:.4g}, the largest stable rate."
        unstable = rate > limit and self.params.adaptation == "none"
        return Review({"largest_stable_rate": limit}, (notice,) if unstable else ())

    def advice(self, data: Patterns) -> str:
        return (
            f"Lower the learning rate to below {self.stable_rate(data):.4g}, or scale the inputs."
        )

    def stable_rate(self, data: Patterns) -> float:
        """The rate below which the weights cannot blow up."""
        p = self.params
        squares = descent.squared_lengths(data.inputs) + p.bias
        shares = 1 / np.maximum(squares, _SMALLEST_SQUARE) if p.normalized else np.ones(len(data))
        if whole := self._batch(data) == len(data):
            curvature = _largest_eigenvalue(data.inputs, shares / len(data), p.bias)
        else:
            curvature = float((shares * squares).max())
        reach = 2 * (1 + self.momentum if whole else 1 - self.momentum)
        return reach / (curvature + p.weight_decay) if curvature + p.weight_decay > 0 else np.inf

    def _batch(self, data: Patterns) -> int:
        return descent.patterns_in_batch(self.params.batch_size, len(data))


def _largest_eigenvalue(inputs: Floats, shares: NDArray[np.float64], bias: bool) -> float:
    """That of Σ share × x xᵀ, by Lanczos's method, which needs no square matrix of the inputs."""
    size = inputs.shape[1] + 1
    basis, images = np.empty((size, 0)), np.empty((size, 0))
    image = np.random.default_rng(0).normal(size=size)
    for _ in range(min(size, 32)):
        v = np.linalg.qr(np.column_stack([basis, image])).Q[:, -1]
        weighted = shares * (np.einsum("pi,i->p", inputs, v[:-1]) + bias * v[-1])
        image = np.append(np.einsum("pi,p->i", inputs, weighted), bias * weighted.sum())
        basis, images = np.column_stack([basis, v]), np.column_stack([images, image])
    return float(np.linalg.eigvalsh(basis.T @ images)[-1])


@kernel
def _train(
    layer: Layer,
    last: Layer,
    sums: Layer,
    inputs: Floats,
    targets: Floats,
    course: descent.Course,
    batch: int,
    normalized: bool,
    order: algebra.Places,
    losses: NDArray[np.float64],
) -> None:
    """Train an epoch for each of `losses`. A batch's changes wait in `sums` until it ends.

    With momentum, `last` holds the last change.
    """
    W, b = layer
    waiting = batch > 1 or course.weight_decay > 0 or course.momentum > 0
    dW, db = sums if waiting else layer
    for epoch in range(len(losses)):
        step = descent.begin_epoch(course, epoch, order)
        if len(W) == 1 and not waiting:
            losses[epoch] = _lone_unit(layer, inputs, targets, order, step, course.bias, normalized)
            continue
        loss, gathered = 0.0, 0
        for position in range(len(order)):
            algebra.prefetch(inputs, targets, order, position)
            x = inputs[order[position]]
            rate = _rate(step, x, course.bias, normalized)
            for j in range(len(W)):
                error = (targets[order[position], j] - b[j]) - algebra.dot(W[j], x)
                loss += np.float64(error) ** 2
                algebra.add_scaled(dW[j], rate * error, x)
                if course.bias:
                    db[j] += rate * error
            gathered += 1
            if waiting and (gathered == batch or position == len(order) - 1):
                _change(W, last.W, algebra.Step(1.0, step.decay, step.momentum), dW, gathered)
                _change(b, last.b, algebra.Step(1.0, 0.0, step.momentum), db, gathered)
                gathered = 0
        losses[epoch] = loss / (2 * len(order))


@primitive(inline=True)
def _lone_unit(
    layer: Layer,
    inputs: Floats,
    targets: Floats,
    order: algebra.Places,
    step: algebra.Step,
    bias: bool,
    normalized: bool,
) -> float:
    """An epoch of plain steps, in which the next pattern z need not wait for the new weights.

    After the step w + c x, its net input is w · z + c (x · z).
    """
    w, b, loss = layer.W[0], layer.b[0], 0.0
    x = inputs[order[0]]
    net = algebra.dot(w, x)
    for position in range(len(order)):
        algebra.prefetch(inputs, targets, order, position)
        following = inputs[order[min(position + 1, len(order) - 1)]]
        error = (targets[order[position], 0] - b) - net
        loss += np.float64(error) ** 2
        change = _rate(step, x, bias, normalized) * error
        net = algebra.dot(w, following) + change * algebra.dot(x, following)
        algebra.add_scaled(w, change, x)
        x = following
        if bias:
            b += change
    layer.b[0] = b
    return loss / (2 * len(order))


@primitive(inline=True)
def _rate(step: algebra.Step, x: Floats, bias: bool, normalized: bool) -> np.float32:
    if not normalized:
        return np.float32(step.rate)
    square = np.float64(algebra.dot(x, x)) + bias
    return np.float32(step.rate / np.maximum(square, _SMALLEST_SQUARE))


@primitive(inline=True)
def _change(w: Floats, last: Floats, step: algebra.Step, sums: Floats, patterns: int) -> None:
    """Make the mean of the changes that have waited in `sums`, and empty it."""
    algebra.momentum_step(w, last, step, sums, patterns)
    algebra.scale(sums, 0.0)


@hookimpl
def hebblab_rules() -> list[type[WidrowHoff]]:
    return [WidrowHoff]
