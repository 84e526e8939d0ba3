"""Following a stored study, and adding to it."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from hebblab.store import access, studies
from hebblab.store.tables import UNFINISHED, Study
from hebblab.studies.spec import Extension, StudySpec

from .auth import me
from .lab import lab
from .submitting import Checker
from .views import WorkView


class StudyView(WorkView):
    status: Literal["running", "finished"] = "running"
    counts: dict[str, int] = Field(default_factory=dict)
    """How many of its runs have each status."""
    conditions: list[str]


def extend(study: Study, more: Extension) -> None:
    checker = Checker(lab(), me())
    with lab().heavy(me()):
        checked = checker.study(_own_spec(study).extended(more))
        studies.extend(lab().db, me(), checker.limits, study, checked)
    lab().sweeper.nudge()


def retry(study: Study, *, cancelled: bool) -> None:
    checker = Checker(lab(), me())
    with lab().heavy(me()):
        needed = checker.study(_own_spec(study)).needed
        statuses = ["failed", "cancelled"] if cancelled else ["failed"]
        studies.retry(lab().db, me(), checker.limits, study, needed, statuses)
    lab().sweeper.nudge()


def _own_spec(study: Study) -> StudySpec:
    access.require_owner(me(), study)
    return StudySpec.model_validate(studies.spec(lab().db, study))


def views(found: Sequence[Study]) -> list[StudyView]:
    made, counts = [*map(StudyView.model_validate, found)], studies.counts(lab().db, found)
    for view in made:
        view.counts = counts[view.id]
        view.status = "running" if any(view.counts[s] for s in UNFINISHED) else "finished"
    return made
