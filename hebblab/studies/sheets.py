"""Runs and curves as tidy rows, for CSV files and data frames."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from hebblab.spreadsheets import csv_text
from hebblab.studies.records import Selection

_RUN_FIELDS = (
    *("id", "name", "owner", "group", "study", "condition", "seed", "fold", "status"),
    *("stop_reason", "epoch", "best_epoch", "presentations", "train_seconds", "loss", "created"),
    *("tags", "notes", "error"),
)


def run_rows(selection: Selection, people: Iterable[str] = ()) -> Iterator[Sequence[Any]]:
    """A heading, a row for each run, and a row for each of `people` who has no run here."""
    settings: dict[str, None] = {}
    scores, absent = set[str](), dict.fromkeys(people)
    for run in selection.records():  # once for the columns, so that no pass holds all the runs
        settings |= dict.fromkeys(run.settings)
        scores |= run.summary.keys()
        absent.pop(run.owner or "", None)
    names = sorted(scores)
    yield (heading := [*_RUN_FIELDS, *settings, *(f"summary.{name}" for name in names)])
    for run in selection.records():
        values = [*(getattr(run, f) for f in _RUN_FIELDS), *map(run.settings.get, settings)]
        yield [*map(_cell, values), *map(run.summary.get, names)]
    for name in absent:
        yield [{"owner": name, "status": "nothing submitted"}.get(column) for column in heading]


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | bool):
        return json.dumps(value, ensure_ascii=False)
    return value


def curves_csv(selection: Selection, *, guarded: bool) -> Iterator[str]:
    """A heading, and a row for each metric of each epoch of each run."""
    yield from csv_text([("id", "condition", "seed", "fold", "metric", "epoch", "value")])
    records = selection.records()
    while some := {run.id: run for run in islice(records, 100)}:
        for run_id, metrics in selection.metrics(list(some)):
            run = some[run_id]
            for name, values in metrics.items():
                # There may be millions of rows, so what a curve's rows share is written only once.
                shared = (run.id, run.condition, run.seed, run.fold, name)
                start = "".join(csv_text([shared], guarded=guarded))[:-1]
                for first in range(0, len(values), 10_000):
                    stretch = enumerate(values[first : first + 10_000].tolist(), first + 1)
                    yield "".join([f"{start},{epoch},{value!r}\n" for epoch, value in stretch])
