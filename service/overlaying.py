"""Putting stored runs side by side."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from hebblab.comparing import differences, require_recorded, thinned
from hebblab.errors import TooLarge
from hebblab.store import metrics, runs
from hebblab.store.filters import Filters
from hebblab.store.finding import PAGE_BYTES
from hebblab.store.selection import Stored
from hebblab.store.tables import Run
from hebblab.studies import curves
from hebblab.studies.conditions import cautions
from hebblab.validation import Input, Name

from .auth import me
from .lab import lab

MOST_POINTS = 20_000_000


class Choice(Input):
    runs: str
    """Ids, with commas between."""
    metric: Name = "train_loss"
    points: int | None = Field(default=None, ge=2, le=10**9)
    """Thin each curve to at most this many epochs. Its ends and spikes are kept."""


class Overlay(NamedTuple):
    runs: list[Run]
    differences: dict[str, list[Any]]
    curves: dict[str, dict[str, Any]]
    notices: list[str]
    metrics: list[str]
    """All that any of the runs has by epoch."""
    points: int


def selected(chosen: Filters) -> Stored:
    return Stored(lab().db, lab().registry, me(), chosen)


def overlay(choice: Choice) -> Overlay:
    ids = Filters(runs=choice.runs).ids()
    if runs.spec_bytes(lab().db, me(), ids) > 4 * PAGE_BYTES:
        raise TooLarge("runs", "their inline data are too large to send. Use /compare/conditions.")
    chosen = runs.get_all(lab().db, me(), ids)
    points = sum(min(run.epoch, choice.points or run.epoch) for run in chosen)
    if points > MOST_POINTS:
        raise TooLarge("points", f"the curves pass {MOST_POINTS:,} points. Set it to, say, 1000.")
    drawn, names = dict.fromkeys(ids, _curve(np.empty(0), choice)), set[str]()
    for run_id, found in metrics.each(lab().db, ids):
        names |= found.keys()
        drawn[run_id] = _curve(found.get(choice.metric, np.empty(0)), choice)
    require_recorded("metric", choice.metric, names)
    notices = list(cautions(chosen, choice.metric, paired=False))
    different = differences([run.spec.body for run in chosen])
    return Overlay(chosen, different, drawn, notices, sorted(names), points)


def _curve(values: Any, choice: Choice) -> dict[str, Any]:
    kept = thinned([values], choice.points)
    points = {"epoch": kept + 1, "values": values[kept]}
    return points | curves.extremes(values, choice.metric)
