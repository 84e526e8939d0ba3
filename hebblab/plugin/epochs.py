"""The stretch of a run that a rule is asked to train, and what it reports back."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.kernels import chance, schedules
from hebblab.plugin.material import Patterns


@dataclass(frozen=True)
class Epoch:
    """One epoch. `index` counts from 0, and `horizon` is the run's planned number of epochs."""

    index: int
    horizon: int
    seed: int

    def order(self, count: int) -> NDArray[np.int32]:
        """This epoch's shuffled order of `count` patterns, the same for every rule."""
        order = np.zeros(count, np.int32)
        chance.permute(order, self.seed, self.index)
        return order

    def rng(self) -> np.random.Generator:
        """A generator for anything else that is random in this epoch. Ask for it once."""
        return chance.generator(self.seed, chance.Purpose.NOISE, self.index)

    def decay(self, schedule: schedules.Schedule, to: float) -> float:
        """A factor that falls from 1 in the run's first epoch `to` this value in its last."""
        uncompiled = inspect.unwrap(schedules.factor)
        return float(uncompiled(schedules.code(schedule), self.index, self.horizon, to))


@dataclass(frozen=True)
class Epochs:
    """`count` epochs from index `first`. Results must not depend on how a run is cut into these."""

    first: int
    count: int
    horizon: int
    seed: int

    def __iter__(self) -> Iterator[Epoch]:
        for index in range(self.first, self.first + self.count):
            yield Epoch(index, self.horizon, self.seed)


@dataclass(frozen=True)
class Report:
    """Each metric's value in every epoch trained. `train_loss` must be among them.

    A rule with nothing left to change stops after that epoch and says that it has `settled`.
    """

    metrics: Mapping[str, NDArray[np.float64]]
    settled: bool = False


class Update(NamedTuple):
    """One pattern's turn in an epoch. Calling `learn` makes its change to the state."""

    row: int | None
    """The pattern's place in the training data, or `None` if the rule made it up."""
    pattern: Patterns
    learn: Callable[[], object]
