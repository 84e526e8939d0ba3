"""Intervals, paired tests and their correction.

Runs on one fixed split are independent, so a mean's variance is s²/n. Where the split changes, the
runs share most of their rows, and it is s² (1/n + n_test/n_train) (Nadeau and Bengio, 2003).
`overlap` is that ratio of rows, or 0 on a fixed split.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

lazy from scipy.special import stdtr, stdtrit


class Estimate(NamedTuple):
    """What cannot be worked out from so few values is `None`."""

    n: int
    mean: float | None = None
    sd: float | None = None
    ci: tuple[float, float] | None = None


class Paired(NamedTuple):
    n: int
    difference: float | None
    ci: tuple[float, float] | None
    p: float | None
    effect_size: float | None
    """Cohen's d_z: the mean difference over the differences' standard deviation."""


def margin(sd: Any, n: int, overlap: float) -> Any:
    """Half the width of a 95% t interval, for one standard deviation or an array of them."""
    return float(stdtrit(n - 1, 0.975)) * sd * math.sqrt(1 / n + overlap)


def estimate(values: Sequence[float], overlap: float = 0) -> Estimate:
    n = len(values)
    if n < 2:
        return Estimate(n, values[0] if values else None)
    mean = values[0] + math.fsum(value - values[0] for value in values) / n
    sd = math.hypot(*(value - mean for value in values)) / math.sqrt(n - 1)
    half = margin(sd, n, overlap)
    return Estimate(n, mean, sd, (mean - half, mean + half))


def paired(a: Sequence[float], b: Sequence[float], overlap: float = 0) -> Paired:
    """A two-sided paired t test on a − b. With no spread there is no test, unless all are equal."""
    n, mean, sd, ci = estimate([x - y for x, y in zip(a, b, strict=True)], overlap)
    if mean is None or sd is None:
        return Paired(n, mean, None, None, None)
    rounding = 1e-12 * max(map(abs, (*a, *b)))
    if sd <= rounding:
        equal = abs(mean) <= rounding
        return Paired(n, 0.0, (0.0, 0.0), 1.0, 0.0) if equal else Paired(n, mean, ci, None, None)
    t = mean / (sd * math.sqrt(1 / n + overlap))
    return Paired(n, mean, ci, float(2 * stdtr(n - 1, -abs(t))), mean / sd)


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down correction, over the tests that could be made."""
    adjusted: list[float | None] = [None] * len(ps)
    ranked, highest = sorted((p, at) for at, p in enumerate(ps) if p is not None), 0.0
    for rank, (p, at) in enumerate(ranked):
        adjusted[at] = highest = min(1.0, max(highest, (len(ranked) - rank) * p))
    return adjusted
