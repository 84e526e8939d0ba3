"""What comparisons answer with, for the OpenAPI document."""

from typing import Any

from .views import Number, RunView, View

Interval = tuple[Number, Number] | None


class Point(View):
    epoch: int
    value: Number


class Extremes(View):
    last: Point | None
    best: Point | None


class Curve(Extremes):
    epoch: list[int]
    values: list[Number]


class ComparisonView(View):
    metric: str
    runs: list[RunView]
    differences: dict[str, list[Any]]
    curves: dict[str, Curve]
    notices: list[str]


class Counted(View):
    name: str
    n: int
    """The runs in the mean. All the others are counted in the fields that follow."""
    diverged: int
    failed: int
    cancelled: int
    unfinished: int
    deleted: int
    loss: str | None


class Reached(View):
    reached: int
    never: int
    share_never: float | None
    median: float | None
    """Of the epochs that those took which reached it."""
    mean: float | None
    ci: Interval


class Mean(View):
    mean: Number | None
    sd: Number | None
    ci: Interval


class ConditionView(Mean, Counted):
    unscored: int
    """Runs that succeeded with no finite value of this score."""
    epoch: float | None
    presentations: float | None
    train_seconds: float | None
    criterion: Reached | None = None


class PairView(View):
    a: str
    b: str
    n: int
    lost: int
    """The seeds and folds on which only one succeeded, or neither."""
    difference: Number | None
    ci: Interval
    effect_size: Number | None
    p: float | None
    p_adjusted: float | None
    verdict: str


class BestView(Mean):
    name: str
    tied_with: list[str]
    chosen_on: str
    validation: Number
    metric: str
    """The test score that `mean`, `sd` and `ci` are of."""
    nested: bool
    """The test rows change with the seed, so each seed's score is that of its own best."""
    n: int


class ConditionsView(View):
    metric: str
    method: str
    conditions: list[ConditionView]
    pairs: list[PairView]
    best: BestView | None
    differences: dict[str, list[Any]]
    notices: list[str]


class MeanCurve(Extremes, Counted):
    epoch: list[int]
    mean: list[Number]
    low: list[Number] | None
    high: list[Number] | None
    training: list[int]


class MeanCurvesView(View):
    metric: str
    method: str
    conditions: list[MeanCurve]
    notices: list[str]
