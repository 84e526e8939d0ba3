"""The categories of fuzzy ART and fuzzy ARTMAP, each of which is a box in the space of inputs.

Kernels work with a unit's excess, e = Σ max(w − I, 0), which is how far the pattern lies outside
its box. Then |I ∧ w| = |w| − e, and the choice value is 1 − (α + e) / (α + |w|). Unlike the choice
value itself, that last ratio tells nested boxes apart in float32.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epochs,
    Floats,
    Patterns,
    State,
    algebra,
    chance,
    kernel,
    primitive,
    prototypes,
)

from .resonance import SLACK, Lesson, Resonance, ResonanceParams, Search

vectors = algebra.vectors
LANES = vectors.LANES


class BoxParams(ResonanceParams):
    vigilance: float = Field(0.75, ge=0, le=1)
    """ρ: the least match. The mean side of a box cannot grow past 1 − ρ."""
    choice: float = Field(0.001, ge=1e-12, le=1e6)
    """α: the larger it is, the more a small box is preferred to one that needs no change."""
    learning_rate: float = Field(1.0, gt=0, le=1)
    """β: the part of the way that a box grows towards a pattern. 1 is fast learning."""


class Boxes(NamedTuple):
    """The weights, with room for more units, the settings, and room to work in."""

    W: Floats
    """Packed, with a unit in each lane of a vector."""
    sizes: Floats
    """|w|, which is NaN for a unit that is not in use."""
    most: int
    vigilance: float
    choice: float
    rate: float
    coded: Floats
    excess: Floats
    costs: Floats


class Teacher(NamedTuple):
    """The targets, which have no columns if there is none, and each unit's class."""

    targets: Floats
    classes: NDArray[np.int64]
    tracking: float
    errors: NDArray[np.float64]


class FuzzyResonance[P: BoxParams](Resonance[P]):
    """Row j of `W` holds the lower corner of unit j's box, and then 1 − its upper corner."""

    @property
    def coding(self) -> Coding:
        return Coding(inputs="fraction", scale="minmax")

    def shapes(self, inputs: int, outputs: int) -> dict[str, tuple[int, ...]]:
        units = {"coded_inputs": 2 * inputs, "outputs": outputs, **self.layers}
        return {name: tuple(units[a] for a in axes) for name, axes in self.weights.items()}

    def learn(
        self,
        state: State,
        data: Patterns,
        epochs: Epochs,
        classes: NDArray[np.int64] | None = None,
        tracking: float = 0.0,
    ) -> tuple[Lesson, Teacher, int]:
        """Change `W`, and give what was counted and the number of epochs trained."""
        units, lesson = len(state["W"]), self.lesson(data, epochs)
        boxes = self._boxes(state["W"], self.room(units, data, epochs))
        known = np.zeros(boxes.most, np.int64)
        known[:units] = 0 if classes is None else classes
        teacher = Teacher(algebra.read_only(data.targets), known, tracking, np.zeros(epochs.count))
        done = _train(boxes, units, lesson, teacher)
        units = int(lesson.units[done - 1])
        state["W"] = np.empty((units, 2 * data.inputs.shape[1]), np.float32)
        prototypes.unpack(boxes.W[: algebra.width(units) // LANES], state["W"])
        return lesson, teacher, done

    def search(self, state: State, inputs: Floats) -> Search:
        found = Search.blank(len(inputs), len(state["W"]))
        _search(self._boxes(state["W"], len(state["W"])), algebra.read_only(inputs), found)
        return found

    def _boxes(self, W: Floats, room: int) -> Boxes:
        p, units = self.params, np.arange(len(W))
        packed = algebra.padded_zeros(algebra.width(room) // LANES, W.shape[1], LANES)
        packed[units // LANES, :, units % LANES] = W
        sizes, excess, costs = algebra.padded_zeros(3, room)
        # Summed in order, as in the kernel, so that a new call goes on with the very same sizes.
        sizes[:], sizes[: len(W)] = np.nan, _sizes(packed, len(W))
        settings = room, p.vigilance, p.choice, p.learning_rate
        return Boxes(packed, sizes, *settings, algebra.padded_zeros(W.shape[1]), excess, costs)


@primitive
def _size(W: Floats, unit: int) -> float:
    total = 0.0
    for i in range(W.shape[1]):
        total += W[unit // LANES, i, unit % LANES]
    return total


@kernel
def _sizes(W: Floats, units: int) -> Floats:
    sizes = np.empty(units, np.float32)
    for unit in range(units):
        sizes[unit] = _size(W, unit)
    return sizes


@primitive
def _present(boxes: Boxes, units: int, x: Floats) -> None:
    """Code x, and work out each unit's excess, and its cost, which is 1 − its choice value."""
    coded, count = boxes.coded, len(x)
    for i in range(count):
        coded[i], coded[count + i] = x[i], np.float32(1) - x[i]
    for block in range((units + LANES - 1) // LANES):
        a = b = c = d = vectors.zeros(1)
        for i in range(count):
            below = vectors.load(boxes.W, (block, i, 0)) - vectors.peek(coded, i)
            above = vectors.load(boxes.W, (block, count + i, 0)) - vectors.peek(coded, count + i)
            a, b = b, a + vectors.where(below > 0.0, below, 0.0)
            c, d = d, c + vectors.where(above > 0.0, above, 0.0)
        excess, at = (a + b) + (c + d), block * LANES
        vectors.store(boxes.excess, at, excess)
        cost = (boxes.choice + excess) / (boxes.choice + vectors.load(boxes.sizes, at))
        vectors.store(boxes.costs, at, cost)


@primitive
def _resonant(boxes: Boxes, units: int, needed: float) -> int:
    """The first choice among the units whose |I ∧ w| is as needed, or −1. The rest are reset."""
    for at in range(0, units, LANES):
        overlap = vectors.load(boxes.sizes, at) - vectors.load(boxes.excess, at)
        cost = vectors.where(overlap >= needed, vectors.load(boxes.costs, at), np.nan)
        vectors.store(boxes.costs, at, cost)
    unit = prototypes.least(algebra.window(boxes.costs, 0, (units,)))
    return unit if units and boxes.costs[unit] < np.inf else -1


@primitive
def _learn(boxes: Boxes, unit: int, new: bool) -> bool:
    """Grow a unit's box towards the pattern, and say if it changed."""
    changed, keep = new, np.float32(1 - boxes.rate)
    for i in range(boxes.W.shape[1]):
        w, x = boxes.W[unit // LANES, i, unit % LANES], boxes.coded[i]
        grown = x if new else min(w, x + keep * (w - x))
        boxes.W[unit // LANES, i, unit % LANES] = grown
        changed |= grown != w
    boxes.sizes[unit] = _size(boxes.W, unit)
    return changed


@kernel
def _train(boxes: Boxes, units: int, lesson: Lesson, teacher: Teacher) -> int:
    """Returns the number of epochs trained."""
    inputs, targets, classes = lesson.inputs, teacher.targets, teacher.classes
    count, taught = inputs.shape[1], targets.shape[1] > 0
    for epoch in range(len(lesson.changes)):
        if lesson.shuffle:
            chance.permute(lesson.order, lesson.seed, lesson.first + epoch)
        for step, p in enumerate(lesson.order):
            algebra.prefetch(inputs, targets, lesson.order, step)
            _present(boxes, units, inputs[p])
            needed = (boxes.vigilance - SLACK) * count
            unit = _resonant(boxes, units, needed)
            teacher.errors[epoch] += taught and (unit < 0 or not targets[p, classes[unit]])
            while taught and unit >= 0 and not targets[p, classes[unit]]:
                needed = boxes.sizes[unit] - boxes.excess[unit] + teacher.tracking * count
                boxes.costs[unit] = np.nan
                unit = _resonant(boxes, units, needed)
            new = unit < 0 and units < boxes.most and needed <= count
            if new:
                unit, units = units, units + 1
                for label in range(targets.shape[1]):
                    classes[unit] = label if targets[p, label] else classes[unit]
            if new or (unit >= 0 and boxes.excess[unit]):
                lesson.changes[epoch] += _learn(boxes, unit, new)
        lesson.units[epoch] = units
        if not lesson.changes[epoch]:
            return epoch + 1
    return len(lesson.changes)


@kernel
def _search(boxes: Boxes, inputs: Floats, found: Search) -> None:
    for p in range(len(inputs)):
        _present(boxes, boxes.most, inputs[p])
        for unit in range(boxes.most):
            found.choices[p, unit] = 1 - boxes.costs[unit]
        unit = _resonant(boxes, boxes.most, (boxes.vigilance - SLACK) * inputs.shape[1])
        found.winners[p], found.changing[p] = unit, unit < 0 or boxes.excess[unit] > 0
