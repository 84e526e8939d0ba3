"""How a rate or a radius falls over a run.

A rule offers two settings: `schedule`, a `Schedule`, and `decay_to`, the fraction of the first
value that is left at the end. Its kernel takes `code(schedule)` and calls `factor`.
"""

from typing import Literal, get_args

from hebblab.kernels.compiling import primitive

Schedule = Literal["constant", "linear", "exponential", "inverse"]
CONSTANT, LINEAR, EXPONENTIAL, INVERSE = range(4)


def code(schedule: Schedule) -> int:
    """The number that stands for a schedule in a kernel."""
    return get_args(Schedule).index(schedule)


@primitive
def factor(schedule: int, position: int, horizon: int, decay_to: float) -> float:
    """What is left of the first value at step `position` of `horizon`, counting from 0.

    A step is an epoch or one update, as the rule likes. With p rising from 0 at the first step to 1
    at the last, and d = `decay_to` > 0, each falling schedule goes from 1 to d:

        linear  (1 − p) + p d        exponential  dᵖ        inverse  d / ((1 − p) d + p)
    """
    p = position / max(horizon - 1, 1)
    if schedule == LINEAR:
        return (1.0 - p) + p * decay_to
    if schedule == EXPONENTIAL:
        return float(decay_to**p)
    if schedule == INVERSE:
        return decay_to / ((1.0 - p) * decay_to + p)
    return 1.0
