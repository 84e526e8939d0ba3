"""What the rules of adaptive resonance have in common: units that are recruited as needed."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Epochs,
    Floats,
    Params,
    Patterns,
    Prediction,
    Report,
    Review,
    Rule,
    State,
    algebra,
)

from .codebook import MOST_UNITS

_BLOCK = 512
SLACK = 1e-6
"""A match that falls short of the vigilance by less than this is taken to be rounding."""


class ResonanceParams(Params):
    units: int = Field(5_000, ge=1, le=MOST_UNITS)
    """The most categories. Once all are in use, a pattern that fits none is not learnt."""
    shuffle: bool = True
    """Present the patterns in a new random order in each epoch."""


class ClusteringParams(ResonanceParams):
    reject: bool = False
    """Predict null for a pattern that resonates with no unit, and not the first choice."""


class Lesson(NamedTuple):
    """The patterns and the epochs, as kernels take them, and what the kernels count in each."""

    inputs: Floats
    order: NDArray[np.int32]
    shuffle: bool
    seed: int
    first: int
    changes: NDArray[np.float64]
    """The patterns that changed a weight. An epoch with none is the last."""
    units: NDArray[np.float64]

    def report(self, done: int, losses: NDArray[np.float64]) -> Report:
        """The report on the first `done` epochs, given a count of patterns for each one's loss."""
        metrics = {"train_loss": losses[:done] / len(self.order), "units": self.units[:done]}
        return Report(metrics, settled=not self.changes[done - 1])


class Search(NamedTuple):
    """For each pattern, the first choice of unit among those that resonate, or −1 if none does."""

    choices: Floats
    """Each unit's choice value."""
    winners: NDArray[np.int64]
    changing: NDArray[np.bool_]
    """Learning the pattern would change a weight."""

    @classmethod
    def blank(cls, patterns: int, units: int) -> Search:
        choices = np.empty((patterns, units), np.float32)
        return cls(choices, np.empty(patterns, np.int64), np.empty(patterns, np.bool_))

    def first_choices(self) -> NDArray[np.int64]:
        """The winners or, where none resonates, the units with the largest choice values."""
        winners, novel = self.winners.copy(), self.winners < 0
        if self.choices.size:
            winners[novel] = self.choices[novel].argmax(axis=1)
        return winners

    def clusters(self, inputs: Floats, centres: Floats, reject: bool) -> Prediction:
        """The prediction of a rule without a teacher, whose units stand for these centres."""
        chosen, details = self.first_choices(), {"resonates": self.winners >= 0}
        if len(centres):
            details["distance"] = np.linalg.norm(inputs - centres[chosen], axis=1)
        return Prediction(self.choices, self.winners if reject else chosen, details)


class Resonance[P: ResonanceParams](Rule[P, Patterns]):
    """Starts with no units, and ends with the first epoch in which no weight changes."""

    growing = ("units",)
    removable = ("units",)
    epochs = 20

    @property
    def loss_name(self) -> str:
        return "changing_patterns"

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.params.units}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        # Two weights for each input, as they are stored, packed and unpacked again.
        return 4 * (
            (self.params.units + 16) * (3 * 2 * inputs + 2 * outputs + _BLOCK) + 8 * patterns
        )

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        shapes = self.shapes(data.inputs.shape[1], data.targets.shape[1])
        return {
            name: np.zeros(np.where(np.equal(axes, "units"), 0, shapes[name]), np.float32)
            for name, axes in self.weights.items()
        }

    def search(self, state: State, inputs: Floats) -> Search:
        """Put the patterns to the units, and learn nothing."""
        raise NotImplementedError

    def searches(self, state: State, inputs: Floats) -> Iterator[Search]:
        """The same for a block of patterns at a time, since each has a value for every unit."""
        return (
            self.search(state, inputs[at : at + _BLOCK]) for at in range(0, len(inputs), _BLOCK)
        )

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, NDArray[Any]]:
        found = self.search(state, pattern.inputs)
        return {"choices": found.choices[0], "resonating": found.winners[0]}

    def loss(self, state: State, data: Patterns) -> float:
        changing = sum(int(found.changing.sum()) for found in self.searches(state, data.inputs))
        return changing / len(data)

    def review(self, state: State, data: Patterns) -> Review:
        name, axes = next(iter(self.weights.items()))
        units = state[name].shape[axes.index("units")]
        notice = (
            f"All {units:,} units are in use, so a pattern that fits none is not learnt. Lower "
            "params.vigilance, or raise params.units."
        )
        return Review({"units": units}, (notice,) if units == self.params.units else ())

    def lesson(self, data: Patterns, epochs: Epochs) -> Lesson:
        """What a kernel needs to train these epochs."""
        inputs, order = algebra.read_only(data.inputs), np.arange(len(data), dtype=np.int32)
        changes, units = np.zeros((2, epochs.count))
        return Lesson(inputs, order, self.params.shuffle, epochs.seed, epochs.first, changes, units)

    def room(self, units: int, data: Patterns, epochs: Epochs) -> int:
        """The most units that there can be after these epochs."""
        return min(self.params.units, units + len(data) * epochs.count)
