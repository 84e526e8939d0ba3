"""Sorting runs into conditions, and noticing what makes them hard to compare."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from hebblab.comparing import differing
from hebblab.errors import TooLarge, listing
from hebblab.studies.records import Record, Selection, brief
from hebblab.studies.spec import MOST_RUNS

_HIGHER = re.compile(r"accuracy|r2|purity|reward|fitness|score|stable|cosine")


def higher_is_better(metric: str) -> bool:
    return bool(_HIGHER.search(metric))


def is_loss(metric: str) -> bool:
    """Whether each rule means its own thing by this metric."""
    return metric.endswith("_loss")


@dataclass(frozen=True)
class Condition:
    """Runs that differ only in their seeds and folds."""

    name: str
    runs: list[Record]
    planned: int = 0
    repeats: Sequence[Record] = ()
    """Runs that are left out because another has the same seed and fold."""

    @cached_property
    def succeeded(self) -> list[Record]:
        return [run for run in self.runs if run.status == "succeeded"]

    def scores(self, metric: str) -> dict[tuple[int, int | None], float]:
        """By seed and fold, from the runs that succeeded with a finite value."""
        values = {(r.seed, r.fold): r.summary.get(metric, math.nan) for r in self.succeeded}
        return {cell: value for cell, value in values.items() if math.isfinite(value)}

    def lost(self) -> dict[str, int]:
        """The runs that are in no mean, by the reason."""
        counts = Counter(run.status for run in self.runs)
        return {status: counts[status] for status in ("diverged", "failed", "cancelled")} | {
            "unfinished": counts["queued"] + counts["running"],
            "deleted": max(0, self.planned - len(self.runs)),
        }

    def known(self, field: str) -> set[Any]:
        """The values of a field of provenance. A run that has not started may have none."""
        return {run.provenance.get(field) for run in self.runs} - {None}

    def overlap(self, metric: str) -> float:
        """Held-out rows for each training row if the split changes between runs, and else 0.

        A test score's split is fixed if its test rows are, even if the validation rows change.
        """
        split = "test_hash" if metric.startswith("test") else "split_hash"
        if len({run.provenance[split] for run in self.succeeded}) < 2:
            return 0
        parts = (
            ("validation", "test") if metric.startswith("validation") else ("test", "validation")
        )
        sizes = [run.provenance["rows"] for run in self.succeeded]
        part = next((part for part in parts if part in sizes[0]), None)
        return float(
            sum(rows.get(part, 0) for rows in sizes) / sum(rows["train"] for rows in sizes)
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        """A setting that the rule chose from each split is given as its range."""
        settings = dict(self.runs[0].settings) if self.runs else {}
        for name in self.runs[0].provenance.get("from_data", ()) if self.runs else ():
            values = [run.settings.get(f"params.{name}") for run in self.succeeded]
            if len(numbers := sorted({v for v in values if isinstance(v, int | float)})) > 1:
                settings[f"params.{name}"] = f"from data, {numbers[0]:g} to {numbers[-1]:g}"
        return settings

    def units(self, metric: str) -> str:
        """Scores can be set against each other only if this is the same."""
        if "quantization" in metric:
            return repr([self.settings.get(f"data.{name}") for name in ("scale", "features")])
        target = self.settings.get("data.target")
        return repr((self.loss, target) if is_loss(metric) else "mse" in metric and target)

    @property
    def loss(self) -> str | None:
        return self.runs[0].loss if self.runs else None


def _chosen(run: Record) -> dict[str, Any]:
    """What the user chose. A rate that the rule took from the data may change with the split."""
    from_data = {f"params.{name}": "from data" for name in run.provenance.get("from_data", ())}
    return dict(run.settings) | from_data


def conditions_of(selection: Selection) -> list[Condition]:
    """A study's own conditions, or else the sets of runs that have the same settings."""
    runs = list(islice(selection.records(), MOST_RUNS + 1))
    if len(runs) > MOST_RUNS:
        raise TooLarge("runs", f"over {MOST_RUNS:,} runs match. Narrow the choice.")
    studies = {run.study for run in runs}
    if selection.planned or (len(studies) == 1 and runs[0].condition):
        named: dict[str, list[Record]] = {name: [] for name in selection.planned}
        for run in runs:
            named.setdefault(run.condition or "", []).append(run)
        return [Condition(name, own, selection.planned.get(name, 0)) for name, own in named.items()]
    alike: dict[str, list[Record]] = {}
    for run in runs:
        alike.setdefault(repr(sorted(_chosen(run).items())), []).append(run)
    sets = list(alike.values())
    return [_without_repeats(name, own) for name, own in zip(_names(sets), sets, strict=True)]


def _without_repeats(name: str, runs: list[Record]) -> Condition:
    """A repeat of a seed is no new evidence, so only the latest to succeed counts."""
    latest = {(r.seed, r.fold): r.id for r in sorted(runs, key=lambda r: r.status == "succeeded")}
    kept = set(latest.values())
    return Condition(
        name, [r for r in runs if r.id in kept], repeats=[r for r in runs if r.id not in kept]
    )


def notices_for(conditions: list[Condition], *metrics: str) -> list[str]:
    runs = [run for condition in conditions for run in (*condition.runs, *condition.repeats)]
    found = [notice for metric in metrics for notice in cautions(runs, metric)]
    for metric in metrics:
        if not is_loss(metric) and len({c.units(metric) for c in conditions if c.runs}) > 1:
            found.append(f"{metric} is in different units, because the targets or inputs differ.")
    if repeats := sum(len(condition.repeats) for condition in conditions):
        found.append(f"Left out {repeats:,} that a later run repeats, with its settings and seed.")
    return list(dict.fromkeys(found))


def _names(sets: list[list[Record]]) -> list[str]:
    """The runs' own names if those tell the sets apart, or else the fewest settings that do."""
    given = [{run.name for run in own} for own in sets]
    names = [name for one in given if len(one) == 1 and (name := next(iter(one)))]
    if len(set(names)) == len(sets):
        return names
    labels: list[tuple[str, ...]] = [()] * len(sets)
    settings = differing([_chosen(own[0]) for own in sets])
    for path in sorted(settings, key=lambda path: (path != "rule", path != "data.dataset")):
        short = path.removeprefix("params.").removeprefix("data.")
        parts = [() if value is None else (f"{short}={brief(value)}",) for value in settings[path]]
        longer = [label + part for label, part in zip(labels, parts, strict=True)]
        if len(set(longer)) > len(set(labels)):
            labels = longer
    return [
        ", ".join(label) or own[0].settings["rule"] for label, own in zip(labels, sets, strict=True)
    ]


def cautions(runs: Sequence[Any], metric: str, paired: bool = True) -> Iterator[str]:
    """Notices about differences between runs, stored or as records, that no setting shows.

    Runs that are `paired` by seed are meant to have a different split for each.
    """
    if is_loss(metric) and len(losses := sorted({run.loss for run in runs if run.loss})) > 1:
        yield f"The runs measure different losses ({listing(losses)}). Compare their scores."
    started = [run for run in runs if run.provenance.get("split_hash")]
    if len({run.provenance["data_hash"] for run in started}) > 1:
        yield "The runs used different data."
    else:
        splits = {(run.seed, run.fold, run.provenance["split_hash"]) for run in started}
        if len(splits) > len({(seed, fold) for seed, fold, _ in splits}):
            yield "Runs with the same seed split the data differently."
        elif not paired and len({split for *_, split in splits}) > 1:
            yield "The runs split the data differently. Give them one seed, for one split."
    versions = {(run.provenance["plugin"], run.provenance["source_hash"]) for run in started}
    if len(versions) > len({rule for rule, _ in versions}):
        yield "Runs of the same rule were trained by different versions of its code."
