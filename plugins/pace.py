"""The rate and the order of patterns, for rules that learn by pattern but descend no gradient."""

from pydantic import Field

from hebblab.plugin import Epochs, Params, schedules

from .descent import HIGHEST_RATE, Course


class PaceParams(Params):
    learning_rate: float | None = Field(None, gt=0, le=HIGHEST_RATE)
    """The size of a step, at first. By default it is chosen to suit the data."""
    schedule: schedules.Schedule | None = None
    """How the rate falls. A rate that you give stays constant, and the default rate falls."""
    decay_to: float = Field(0.01, gt=0, le=1)
    """The fraction of the rate that a falling schedule leaves at the end."""
    shuffle: bool = True
    """Present the patterns in a new random order in each epoch."""


def usual_schedule(p: PaceParams) -> schedules.Schedule:
    """The schedule for settings that leave it open."""
    return "constant" if p.learning_rate else "exponential"


def usual_rate(share: float, square: float) -> float:
    """share / square, where the square is that of a long pattern's length, to a few figures."""
    return min(float(f"{share / square:.3g}"), HIGHEST_RATE) if square else share


def course(p: PaceParams, epochs: Epochs) -> Course:
    """The course of these epochs, once the rule has chosen its rate."""
    assert p.learning_rate
    assert p.schedule
    return Course(
        rate=float(p.learning_rate),
        schedule=schedules.code(p.schedule),
        decay_to=p.decay_to,
        weight_decay=0.0,
        momentum=0.0,
        shuffle=p.shuffle,
        bias=True,
        first=epochs.first,
        horizon=epochs.horizon,
        seed=epochs.seed,
    )
