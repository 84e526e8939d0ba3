"""One rule on one task: a study for each of its candidate settings, and each seed's best run."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import manifold, metrics

from hebblab.bench.tasks import TASKS, Exercise, Part
from hebblab.errors import BadInput
from hebblab.plugin import AnyRule, Task
from hebblab.registry import installed
from hebblab.studies.local import LocalRun, study
from hebblab.studies.records import Record
from hebblab.validation import parse

CANDIDATES = 3
"""The most sets of settings that a rule may try on a task, its defaults among them."""
EPOCHS = 50
"""The most epochs in a run."""
METRIC = "test_score"

MEASURES = {
    "accuracy": "accuracy",
    "r2": "R²",
    "ami": "adjusted mutual information",
    "neighbours": "trustworthiness of the first two outputs",
    "bits": "share of bits recalled",
    "symbols": "next-symbol accuracy",
    "forecast": "R² of the next step",
}
_FROM_PREDICTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "ami": lambda truth, units: metrics.adjusted_mutual_info_score(
        truth, [-1 if unit is None else unit for unit in units]
    ),
    "neighbours": lambda rows, places: manifold.trustworthiness(rows, np.array(places)[:, :2]),
    "bits": lambda truth, recalled: np.mean((truth > 0) == (np.array(recalled, float) > 0)),
    "symbols": lambda truth, symbols: np.mean(np.array(truth, object) == _steps(symbols)),
    "forecast": lambda truth, rows: metrics.r2_score(truth, _steps(rows)),
}


@dataclass(frozen=True)
class Entry:
    """How a rule did on a task. The costs are totals over all the runs."""

    rule: str
    task: str
    chosen: list[Record]
    """For each seed, the run that did best on validation data, with its test score."""
    runs: int = 0
    failures: tuple[str, ...] = ()
    seconds: float = 0
    presentations: int = 0
    refusal: str | None = None


def enter(name: str, kind: Task, task: str, seeds: int, plugins_dir: Path | None) -> Entry:
    rule, exercise = installed(plugins_dir)[name].rule, TASKS[kind][task]
    data, epochs = exercise.data() | {"task": kind}, min(rule.epochs, EPOCHS)

    def trained(params: Mapping[str, Any]) -> list[LocalRun]:
        spec = {
            "base": {"rule": name, "params": params, "data": data, "epochs": epochs},
            "seeds": seeds,
        }
        return study(spec, plugins_dir=plugins_dir).runs

    try:
        studies = [trained({})]
    except BadInput as refusal:
        return Entry(name, task, [], refusal=str(refusal).partition(" (In the condition")[0])
    # Only a run that has trained knows the defaults that the rule takes from the data.
    known = [run.spec["params"] for run in studies[0] if run.status != "failed"]
    for params in candidates(rule, known[0] if known else rule.Params().model_dump(mode="json")):
        if len(studies) == CANDIDATES:
            break
        try:
            studies.append(trained(params))
        except BadInput:
            continue  # These settings do not suit this task, so they spend none of the budget.
    runs = [run for own in studies for run in own]
    scored = [[_scored(run, exercise, name) for run in seed] for seed in zip(*studies, strict=True)]
    lost = [run for seed in scored for run in seed if run.status != "succeeded"]
    return Entry(
        name,
        task,
        # Each seed chooses for itself, since one seed's validation rows are another's test rows.
        [
            max(seed, key=lambda run: run.summary.get("validation_score", -math.inf))
            for seed in scored
        ],
        len(runs),
        tuple(run.error or run.status for run in lost),
        sum(run.train_seconds for run in runs),
        sum(run.presentations for run in runs),
    )


def candidates(rule: type[AnyRule], defaults: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """What to try beside the defaults: the rule's `tuning`, other rates, then its `variants`."""
    rate, tried = defaults.get("learning_rate"), [dict(defaults)]
    factors = (4, 1 / 4, 1 / 16, 16) if isinstance(rate, float) else ()
    rates = [{"learning_rate": float(f"{rate * factor:.3g}")} for factor in factors if rate]
    for params in (*rule.tuning, *rates, *rule.variants):
        try:
            given = parse(rule.Params, params).model_dump(mode="json", exclude_unset=True)
        except BadInput:
            continue
        if (whole := tried[0] | given) not in tried:
            tried.append(whole)
            yield params


def _scored(run: LocalRun, exercise: Exercise, name: str) -> Record:
    """The run with the benchmark's scores alone. One that cannot be scored has failed."""
    record = Record(**{field.name: getattr(run, field.name) for field in fields(Record)})
    record = replace(record, condition=name, summary={})
    if run.status != "succeeded":
        return record
    try:
        parts: tuple[Part, ...] = ("validation", "test")
        scores = {f"{part}_score": _score(run, exercise, part) for part in parts}
    except Exception as error:
        return replace(record, status="failed", error=f"{type(error).__name__}: {error}")
    if not all(map(math.isfinite, scores.values())):
        return replace(record, status="failed", error="its outputs were not finite")
    return replace(record, summary=scores)


def _score(run: LocalRun, exercise: Exercise, part: Part) -> float:
    if not exercise.draw:
        return run.summary[f"{part}_{exercise.measure}"]
    inputs, truth = exercise.held_out(part, run.seed)
    return float(_FROM_PREDICTIONS[exercise.measure](truth, run.predict(inputs)["predictions"]))


def _steps(sequences: list[list[Any]]) -> list[Any]:
    return [step for sequence in sequences for step in sequence]
