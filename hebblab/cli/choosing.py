"""How commands are told which runs to use: by ids, by filters, or from a bundle."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.errors import NotFound, Refusal
lazy from hebblab.client import Client, Run, Study
lazy from hebblab.client.work import Queued
lazy from hebblab.studies.results import Results

FILTERS = {
    "study": "A study's id.",
    "condition": None,
    "rule": None,
    "status": None,
    "owner": None,
    "group": "The group that they were submitted to.",
    "tag": None,
    "name": "Part of the name.",
    "since": "A date or a time, in UTC unless it has an offset.",
    "until": None,
    "where": "As 'params.momentum=0.9 and summary.test_accuracy>0.9'.",
}


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, meaning in reversed(FILTERS.items()):
        command = click.option(f"--{name}", help=meaning)(command)
    return command


def work_with(lab: Client, work_id: str) -> Run | Study:
    """The run or the study that has this id."""
    work: Run | Study = _first(work_id, "run or study", lab.run, lab.study)
    return work


def queued_with(lab: Client, work_id: str) -> Queued:
    """The run, the study or the analysis that has this id."""
    work: Queued = _first(work_id, "run, study or analysis", lab.run, lab.study, lab.analysis)
    return work


def _first(work_id: str, kinds: str, *getters: Callable[[str], Any]) -> Any:
    for get in getters:
        try:
            return get(work_id)
        except Refusal as refusal:
            if refusal.status != NotFound.status:
                raise
    raise NotFound(f"You can see no {kinds} {work_id!r}.")


def results_of(ids: tuple[str, ...], options: dict[str, Any]) -> Results:
    """A bundle, a study, or some runs. The filters are taken out of `options`."""
    filters = {name: value for name in FILTERS if (value := options.pop(name)) is not None}
    if len(ids) == 1 and (Path(ids[0]).is_file() or ids[0].endswith(".zip")):
        if filters:
            raise click.UsageError("Filters choose among a lab's runs, and not a bundle's.")
        return hebblab.open_bundle(ids[0])
    lab = hebblab.Client()
    if len(ids) == 1 and work_with(lab, ids[0]).route == "studies":
        return lab.choose(**filters | {"study": ids[0]})
    return lab.choose(ids or None, **filters)
