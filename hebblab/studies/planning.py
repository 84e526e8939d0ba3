"""Checking a study's runs before any is queued."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from hebblab.errors import BadInput
from hebblab.studies.spec import Cell, StudySpec
from hebblab.training.plan import Memo, Plan
from hebblab.training.spec import RunSpec

Planner = Callable[[RunSpec, Memo], Plan]


def at_cell(spec: dict[str, Any], cell: Cell, folds: int | None) -> dict[str, Any]:
    """A condition's spec, with one run's seed and fold."""
    if folds and isinstance(data := spec.get("data"), dict):
        spec = spec | {"data": data | {"folds": folds, "fold": cell.fold}}
    return spec | {"seed": cell.seed}


class Design:
    """A study, expanded. `cells` are its runs, in the order in which they are trained."""

    def __init__(self, spec: StudySpec) -> None:
        self.spec = spec
        self.conditions = spec.expanded()
        self.cells = spec.cells(list(self.conditions))

    def plans(self, planner: Planner, cells: Iterable[Cell]) -> Iterator[tuple[Cell, Plan]]:
        # Conditions that differ only in the rule's settings can share the work on their data.
        for _, matched in groupby(cells, key=lambda cell: cell[1:]):
            memo: Memo = {}
            for cell in matched:
                yield cell, self.plan(planner, cell, memo)

    def plan(self, planner: Planner, cell: Cell, memo: Memo) -> Plan:
        spec = at_cell(self.conditions[cell.condition], cell, self.spec.folds)
        try:
            return planner(RunSpec.model_validate(spec), memo)
        except BadInput as error:
            where = f"(In the condition {cell.condition!r}, with seed {cell.seed}.)"
            raise type(error)(error.field, f"{error.message} {where}") from None

    def first_plans(self, planner: Planner) -> Iterator[tuple[Cell, Plan]]:
        """One for each condition. Its other runs differ only in their seeds and folds."""
        return self.plans(planner, self.cells[: len(self.conditions)])

    def dry_run(self, planner: Planner, seconds: float) -> dict[str, Any]:
        """Check every condition, and then every run that there is time for."""
        deadline, checked, presentations = time.monotonic() + seconds, 0, 0
        notices: dict[str, None] = {}
        for checked, (_, plan) in enumerate(self.plans(planner, self.cells), 1):
            if checked <= len(self.conditions):
                presentations += plan.epochs * plan.data.rows["train"]
                notices |= dict.fromkeys(plan.data.notices)
            elif time.monotonic() > deadline:
                break
        return {
            "runs": len(self.cells),
            "checked": checked,
            "conditions": list(self.conditions),
            "presentations": presentations * len(self.cells) // len(self.conditions),
            "notices": list(notices),
        }
