"""What is settled about a run's data before anything is fitted, whatever form they came in."""

from dataclasses import dataclass, field
from typing import Any

from hebblab.data.columns import Column, Numbers
from hebblab.data.encoding import Encoding
from hebblab.data.parts import Selection
from hebblab.data.series import Series
from hebblab.data.spec import DataSpec
from hebblab.data.splits import Split
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Problem, Task

SUPERVISED: tuple[Task, ...] = ("classification", "regression", "association")
UNSUPERVISED: tuple[Task, ...] = ("clustering", "projection", "memory")


@dataclass(frozen=True, eq=False)
class Draft:
    """The problem and the rows of each part. In `spec`, only `scale` may still be open."""

    spec: DataSpec
    problem: Problem
    selections: dict[str, Selection]
    hash: str
    notices: list[str] = field(default_factory=list)
    scalar: bool = True
    unused: list[str] = field(default_factory=list)
    split: Split | None = None
    series: Series | None = None
    reading: dict[str, Any] | None = None
    picture: list[int] | None = None


def among(tasks: tuple[Task, ...], wanted: tuple[Task, ...]) -> list[Task]:
    return [task for task in tasks if task in wanted]


def check_classes(target: Column, field: str) -> None:
    """Refuse a target that leaves nothing to tell apart."""
    labels = target.categories.labels
    if len(labels) < 2:
        raise BadInput(
            field,
            f"every row has the class {listing(map(shown, labels))}. Classification needs rows "
            "of at least two classes.",
        )


def unpaired(field: str) -> BadInput:
    return BadInput(
        field,
        "this rule stores pairs of binary patterns. Give each row of inputs a row of targets, such "
        "as [1, -1], or name a table's target columns. Use only 0 and 1, or only -1 and 1.",
    )


def problem_of_rows(
    targets: list[Numbers], tasks: tuple[Task, ...], earlier: Encoding | None, field: str
) -> Problem:
    """Several targets are on-off units if they can be, and otherwise values."""
    for task in among(tasks, ("classification", "association")):
        kept = earlier is not None and earlier.problem.targets == "units"
        for levels in [earlier.problem.levels] if earlier and kept else [(0.0, 1.0), (-1.0, 1.0)]:
            if all(len(t.distinct) <= 2 and {*t.distinct.tolist()} <= {*levels} for t in targets):
                return Problem(task, "units", levels)
    if tasks == ("association",):
        raise unpaired(field)
    if "regression" not in tasks:
        raise BadInput(
            field,
            "for classification, rows of targets hold only 0 and 1, or only -1 and 1, in the same "
            "way throughout. Give those, or one label for each row.",
        )
    return Problem("regression", "values")
