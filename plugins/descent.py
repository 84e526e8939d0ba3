"""The settings and the course of gradient descent, for the rules that learn by it."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import Epochs, Floats, Params, algebra, chance, primitive, schedules

BatchSize = Annotated[int, Field(ge=1, le=10**9)] | Literal["all"]
HIGHEST_RATE = 1e12


class DescentParams(Params):
    learning_rate: float | None = Field(None, gt=0, le=HIGHEST_RATE)
    """The size of a step, in the first epoch. By default it is chosen to suit the data."""
    schedule: schedules.Schedule | None = None
    """How the rate falls from epoch to epoch. By default, a rate that you give stays constant."""
    decay_to: float = Field(0.01, gt=0, le=1)
    """The fraction of the rate that a falling schedule leaves in the last epoch."""
    weight_decay: float = Field(0.0, ge=0, le=1e6)
    """Add this times each weight to its gradient. Biases are spared, and the loss leaves it out."""
    shuffle: bool = True
    """Present the patterns, or whole sequences, in a new random order in each epoch."""
    bias: bool = True
    """Learn the biases. Otherwise they stay at 0, or as typed in."""


class Course(NamedTuple):
    """All that a kernel needs to know about the epochs that it trains."""

    rate: float
    schedule: int
    decay_to: float
    weight_decay: float
    momentum: float
    shuffle: bool
    bias: bool
    first: int
    horizon: int
    seed: int


def course(p: DescentParams, epochs: Epochs, momentum: float = 0.0) -> Course:
    """The course of these epochs, once the rule has chosen its rate."""
    assert p.learning_rate
    assert p.schedule
    rates = float(p.learning_rate), schedules.code(p.schedule), p.decay_to, p.weight_decay, momentum
    return Course(*rates, p.shuffle, p.bias, epochs.first, epochs.horizon, epochs.seed)


def patterns_in_batch(batch_size: BatchSize, patterns: int) -> int:
    """How many patterns a full batch has."""
    return patterns if batch_size == "all" else min(batch_size, patterns)


def squared_lengths(rows: Floats) -> NDArray[np.float64]:
    """‖x‖² for each row."""
    return np.asarray(np.einsum("pi,pi->p", rows, rows, dtype=np.float64))


@primitive(inline=True)
def begin_epoch(course: Course, epoch: int, order: algebra.Places) -> algebra.Step:
    """Shuffle `order` if need be, and give the step. `epoch` counts from the course's first."""
    index = course.first + epoch
    if course.shuffle:
        chance.permute(order, course.seed, index)
    rate = course.rate * schedules.factor(course.schedule, index, course.horizon, course.decay_to)
    return algebra.Step(rate, rate * course.weight_decay, course.momentum)
