"""Taking an experiment through its stages, wherever its studies are trained."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from hebblab import strict_json
from hebblab.errors import Conflict
from hebblab.experiments.definition import (
    Experiment,
    Files,
    Findings,
    Options,
    Sheet,
    Spec,
    Steps,
    Study,
)
from hebblab.experiments.report import Part, Report
from hebblab.journal import Journal
from hebblab.sources import each_dataset

Train = Callable[[list[Spec]], list[Study]]
"""Gives a stage's studies once they have ended. It may raise, to leave off until they have."""


def conducted(
    experiment: Experiment,
    options: Options,
    files: Files,
    keep: Callable[[Sheet], Any],
    train: Train,
    journal: Journal | None = None,
) -> Report:
    """`keep` makes a dataset of a sheet, and returns what a spec calls it."""
    course, parts = experiment.conduct(options, files), list[Part]()
    journal, numbers = journal or Journal(), count()
    studies: Any = None
    while True:
        try:
            with np.errstate(all="ignore"):
                stage = course.send(studies)
                while isinstance(stage, Steps):
                    key = f"steps {next(numbers)}"
                    stage.found = journal.step(key, partial(stage.work, journal))
                    stage = course.send([])
        except StopIteration as end:
            return _reported(experiment, options, end.value, parts)
        specs = [_ordinary(experiment, spec, keep) for spec in stage]
        studies = train(specs)
        for spec, study in zip(specs, studies, strict=True):
            _require_whole(spec["name"], study)
            parts.append(Part(name=spec["name"], id=study.id, runs=len(study.runs), spec=spec))


def first_specs(
    experiment: Experiment, options: Options, files: Files, keep: Callable[[Sheet], Any]
) -> list[Spec]:
    """The studies that depend on no result. Finding them trains nothing."""
    stage = next(experiment.conduct(options, files))
    return [] if isinstance(stage, Steps) else [_ordinary(experiment, one, keep) for one in stage]


def _reported(
    experiment: Experiment, options: Options, found: Findings, parts: list[Part]
) -> Report:
    about = experiment.described()
    tables = {
        title: [dict(zip(head, row, strict=True)) for row in rows]
        for title, (head, *rows) in found.tables.items()
        if rows
    }
    fields = {name: about[name] for name in ("title", "question", "method")} | vars(found)
    fields |= {
        "experiment": experiment.name,
        "options": options,
        "tables": tables,
        "studies": parts,
    }
    # Through JSON, as on a server, so that both give the same values and no NumPy ones.
    return Report.model_validate(strict_json.loads(strict_json.dumps(fields)))


def _ordinary(experiment: Experiment, spec: Spec, keep: Callable[[Sheet], Any]) -> Spec:
    kept: Spec = each_dataset(spec, lambda data: keep(data) if isinstance(data, Sheet) else data)
    name = ": ".join(filter(None, [experiment.name, spec.get("name")]))
    return {"name": name} | kept | {"name": name}


def _require_whole(name: str, study: Study) -> None:
    """A report on the runs that happen to be left would be one on chosen seeds."""
    for run in study.runs:
        if run.status not in ("succeeded", "diverged"):
            fault = f"A run of {name!r} ({run.condition}, seed {run.seed}) is {run.status}."
            raise Conflict(f"{fault} {run.error or 'Start the experiment again.'}")
    if len(study.runs) < sum(study.selection.planned.values()):
        raise Conflict(f"Runs of {name!r} have been deleted. Start the experiment again.")
