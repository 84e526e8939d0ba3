"""Training a bundle's runs again, and saying how well the results agree."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from hebblab.data.dataset import Dataset
from hebblab.errors import NotFound, Refusal
from hebblab.studies.local import LocalResults, LocalRun
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.local import Result, trained
from hebblab.training.plan import plan_run
from hebblab.training.spec import RunSpec

CLOSE = 0.01
"""Scores agree within this, or within this share of a score above 1."""


class Verdict(NamedTuple):
    id: str
    condition: str | None
    seed: int
    verdict: Literal["identical", "close", "different", "unverified", "skipped"]
    detail: str


def verify(bundle: LocalResults) -> Iterator[Verdict]:
    @cache
    def dataset(name: str) -> Dataset:
        if not (stored := bundle.selection.dataset(name)):
            raise NotFound(f"The dataset {name} is not in the bundle: its maker could not read it.")
        return Dataset.from_bytes(stored)

    for run in bundle.runs:
        place = (run.id, run.condition, run.seed)
        if run.status not in ("succeeded", "diverged"):
            yield Verdict(*place, "skipped", f"It is {run.status}, and has no result to check.")
            continue
        try:
            spec, parent = RunSpec.model_validate(run.spec), None
            if spec.from_run:
                if not (stored := bundle.selection.checkpoint(spec.from_run)):
                    raise NotFound("The run that it continues is not in the bundle.")
                parent = Checkpoint.from_bytes(stored)
            # The clock cannot be repeated, so a run that it stopped is taken to the same epoch.
            spec.stop.seconds, until = None, run.epoch if run.stop_reason == "seconds" else None
            plan = plan_run(spec, bundle.registry, dataset, parent)
            yield Verdict(*place, *_agreement(run, trained(plan, bundle.registry, until=until)))
        except Refusal as refusal:
            yield Verdict(*place, "unverified", str(refusal))


def _agreement(
    run: LocalRun, again: Result
) -> tuple[Literal["identical", "close", "different"], str]:
    stored: list[Mapping[str, Any]] = [run.weights, run.metrics, run.summary]
    made: list[Mapping[str, Any]] = [again.weights, again.metrics, again.summary]
    if run.status == again.status and all(
        old.keys() == new.keys()
        and all(np.array_equal(old[k], new[k], equal_nan=True) for k in old)
        for old, new in zip(stored, made, strict=True)
    ):
        return "identical", ""
    changed = [
        k
        for k in ("cpu", "source_hash", "libraries")
        if run.provenance.get(k) != again.provenance[k]
    ]
    if not changed:  # then nothing excuses the smallest difference
        return "different", "The same code on the same kind of processor gave other results."
    cause = f"It has another {' and '.join(changed)} here."
    if run.status != again.status:
        return "different", f"It {again.status} here. {cause}"
    for name, old in run.summary.items() if run.status == "succeeded" else ():
        new = again.summary.get(name, math.nan)
        both_nan = math.isnan(old) and math.isnan(new)
        if not (both_nan or math.isclose(old, new, rel_tol=CLOSE, abs_tol=CLOSE)):
            return "different", f"{name} was {old:.4g}, and is {new:.4g}. {cause}"
    return "close", cause
