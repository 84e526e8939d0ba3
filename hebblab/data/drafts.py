"""What is settled about a run's data before anything is fitted, whatever form they came in."""

from dataclasses import dataclass, field

from hebblab.data.columns import Column
from hebblab.data.parts import Selection
from hebblab.data.spec import DataSpec
from hebblab.data.splits import Split
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Problem, Task

SUPERVISED: tuple[Task, ...] = ("classification", "regression")
UNSUPERVISED: tuple[Task, ...] = ("clustering", "memory")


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
