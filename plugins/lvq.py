"""Learning vector quantisation."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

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
    prototypes,
)

from . import codebook, descent, labelled, pace, prototype_figures


class LvqParams(pace.PaceParams):
    learning_rate: float | None = Field(None, gt=0, le=1)
    """The part of the way that a prototype moves, in the first epoch. By default 0.03."""
    units: int | None = Field(None, ge=2, le=codebook.MOST_UNITS)
    """The number of prototypes, which the classes share out. By default up to 16 for each."""
    learning: Literal["lvq1", "lvq2.1", "lvq3"] = "lvq1"
    """Move the nearest prototype, or the nearest two when a pattern lies between them."""
    window: float = Field(0.3, gt=0, le=1)
    """For LVQ2.1 and LVQ3: the relative width of the zone round the border that counts."""
    epsilon: float = Field(0.2, ge=0, le=1)
    """For LVQ3: the share of the rate at which two prototypes that are both right move."""


class Lvq(Rule[LvqParams, Patterns]):
    """Prototypes with classes, which learn from labels (Kohonen, 1990).

    A pattern x gets the class of the nearest prototype, and of equally near ones the first wins.
    A prototype w is right if it has x's class. One that moves does so by

        Δw = +rate (x − w) if it is right        Δw = −rate (x − w) if it is wrong

    LVQ1 moves the nearest. LVQ2.1 moves the nearest two, at distances d₁ ≤ d₂, if just one is right
    and d₁ / d₂ > (1 − window) / (1 + window). LVQ3 does the same and, wherever x lies, also moves
    two that are both right, at ε times the rate.

    The units are dealt to the classes in blocks, as `W_class` records, and start at k-means centres
    of their class. `train_loss` is the fraction of patterns whose nearest prototype was wrong.
    """

    name = "lvq"
    removable = ("units",)
    Params = LvqParams
    figures = prototype_figures.lvq
    target_kinds = ("classes",)
    epochs = 40

    def __init__(self, params: LvqParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.choose(schedule=pace.usual_schedule(params), learning_rate=0.03)

    def suit(self, sizes: Sizes) -> None:
        each = min(16, max(2, round((sizes.patterns / sizes.outputs) ** 0.5)))
        self.choose(units=min(each * sizes.outputs, codebook.MOST_UNITS))
        if (units := self.layers["units"]) < sizes.outputs:
            raise BadInput(
                "params.units",
                f"{units:,} prototypes are too few for {sizes.outputs:,} classes. Give each one.",
            )

    @property
    def loss_name(self) -> str:
        return "error_rate"

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.params.units or 2}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("units", "inputs"), "W_class": ("outputs", "units")}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        # The start copies the patterns of one class at a time.
        return 4 * (3 * (self.layers["units"] + 64) * (inputs + outputs) + patterns * (inputs + 8))

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        units, outputs = self.layers["units"], data.targets.shape[1]
        classes, labels = np.arange(units) * outputs // units, data.targets.argmax(axis=1)
        blocks = []
        for label, count in enumerate(np.bincount(classes)):
            # A run that continues another may lack a class.
            own = data.inputs[labels == label] if label in labels else data.inputs[:1]
            blocks.append(codebook.k_means(own, prototypes.spread(own, int(count), rng), 5))
        return {"W": np.vstack(blocks), "W_class": labelled.matrix(classes, outputs)}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p, W, errors = self.params, prototypes.pack(state["W"]), np.zeros(epochs.count)
        ratio = (1 - p.window) / (1 + p.window)
        _train(
            W,
            labelled.classes(state),
            algebra.read_only(data.inputs),
            algebra.read_only(data.targets),
            np.arange(len(data), dtype=np.int32),
            pace.course(p, epochs),
            Variant(p.learning != "lvq1", ratio**2, p.epsilon * (p.learning == "lvq3")),
            algebra.padded_zeros(len(state["W"])),
            errors,
        )
        prototypes.unpack(W, state["W"])
        return Report({"train_loss": errors / len(data)})

    def predict(self, state: State, data: Patterns) -> Prediction:
        units, squared = prototypes.nearest(data.inputs, state["W"])
        return labelled.prediction(state, units[:, 0], distance=np.sqrt(squared[:, 0]))

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, NDArray[Any]]:
        return {**codebook.nearness(state["W"], pattern), **super().workings(state, pattern)}

    def loss(self, state: State, data: Patterns) -> float:
        return float((self.predict(state, data).outputs != data.targets).any(axis=1).mean())


class Variant(NamedTuple):
    """The settings, as the kernel takes them. The window is a least ratio of squared distances."""

    pairs: bool
    window: float
    epsilon: float


@primitive(inline=True)
def _shares(how: Variant, right: bool, next_right: bool, ratio: float) -> tuple[float, float]:
    """The shares of the rate at which the nearest two prototypes move."""
    if right and next_right:
        return how.epsilon, how.epsilon
    if right != next_right and ratio > how.window:
        return (1.0, -1.0) if right else (-1.0, 1.0)
    return 0.0, 0.0


@kernel
def _train(
    W: Floats,
    classes: NDArray[np.int64],
    inputs: Floats,
    targets: Floats,
    order: algebra.Places,
    course: descent.Course,
    how: Variant,
    squared: Floats,
    errors: NDArray[np.float64],
) -> None:
    for epoch in range(len(errors)):
        rate = descent.begin_epoch(course, epoch, order).rate
        prototypes.measure(W, inputs[order[0]], squared)
        for step in range(len(order)):
            algebra.prefetch(inputs, targets, order, step)
            p, coming = order[step], inputs[order[min(step + 1, len(order) - 1)]]
            first = second = prototypes.least(squared)
            least, right = squared[first], targets[p, classes[first]] > 0
            errors[epoch] += not right if least < np.inf else np.nan
            shares = (1.0 if right else -1.0), 0.0
            if how.pairs:
                squared[first] = np.nan
                second = prototypes.least(squared)
                next_right = targets[p, classes[second]] > 0
                shares = _shares(how, right, next_right, least / squared[second])
            for rank in range(2 if shares[1] else 1):
                unit = second if rank else first
                prototypes.move(W, unit, rate * shares[rank], inputs[p], coming, squared)


@hookimpl
def hebblab_rules() -> list[type[Lvq]]:
    return [Lvq]
