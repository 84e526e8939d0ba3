"""Queueing a classic experiment, and ending one together with its studies."""

from contextlib import suppress
from typing import Any

from pydantic import Field

from hebblab.analyses import experiments
from hebblab.experiments import catalogue
from hebblab.store import analyses, offshoots, studies
from hebblab.store.analyses import Asked
from hebblab.store.tables import UNFINISHED, User
from hebblab.validation import Input, Name

from . import errands, submitting
from .lab import Lab
from .pool import PluginFault


class ExperimentSpec(Input):
    options: dict[str, Any] = Field(default_factory=dict)
    """As `GET /experiments` describes them."""
    files: dict[Name, Name] = Field(default_factory=dict)
    """A dataset's id for each file that it takes. Upload each with the file's `reading` options."""
    group: Name | None = None
    """A group of yours, whose leaders may see and cancel its studies."""


def submit(lab: Lab, user: User, name: str, spec: ExperimentSpec, key: str | None = None) -> str:
    """Check an experiment's options and files, and queue it. Returns the id of its analysis."""

    def checked() -> Asked:
        catalogue.named(name).checked(spec.options, spec.files)
        for file, dataset in spec.files.items():
            submitting.Checker(lab, user).check_dataset(f"files.{file}", dataset)
        request = spec.model_dump() | {"experiment": name}
        request["group"] = submitting.group_id(lab, user, spec.group)
        if spec.files:
            with suppress(PluginFault):  # too slow for the pool, so the worker will check
                limits = lab.limits(user)
                errands.send(lab, user, errands.ordered, experiments.check, limits, request, 0)
        return Asked(experiments.KIND, name, request)

    return submitting.submit_analysis(lab, user, checked, key)


def cancel(lab: Lab, user: User, analysis_id: str) -> None:
    """Cancel any analysis, and the studies that it has started.

    Once it has ended they are their owner's, who may be extending them.
    """
    if analyses.get(lab.db, user, analysis_id).status not in UNFINISHED:
        return
    analyses.cancel(lab.db, user, analysis_id, lab.settings.grace_seconds)
    for study in offshoots.of(lab.db, analyses.get(lab.db, user, analysis_id)):
        studies.cancel(lab.db, user, study, lab.settings.grace_seconds)


def remove(lab: Lab, user: User, analysis_id: str, *, with_studies: bool) -> None:
    """Later studies go first, since they may continue the runs of earlier ones."""
    cancel(lab, user, analysis_id)
    if with_studies:
        for study in reversed(offshoots.of(lab.db, analyses.get(lab.db, user, analysis_id))):
            studies.remove(lab.db, user, study)
    analyses.remove(lab.db, user, analysis_id)
