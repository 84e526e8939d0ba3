"""Comparing runs, and the conditions that they fall into."""

from typing import Any

import numpy as np
from flask import Response, jsonify
from pydantic import Field

from hebblab.comparing import differences, thinned
from hebblab.errors import BadInput, TooLarge, choices
from hebblab.store import metrics, runs
from hebblab.store.filters import Filters
from hebblab.store.finding import PAGE_BYTES
from hebblab.store.selection import Stored
from hebblab.studies import comparison, curves
from hebblab.studies.comparison import Comparing
from hebblab.studies.conditions import cautions
from hebblab.studies.curves import Drawing
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..comparison_views import ComparisonView, ConditionsView, MeanCurvesView
from ..lab import lab
from ..streaming import streamed
from ..views import RunView

routes = guarded_routes("compare")

MOST_POINTS = 20_000_000


class Choice(Input):
    runs: str
    """Ids, with commas between."""
    metric: Name = "train_loss"
    points: int | None = Field(default=None, ge=2, le=10**9)
    """Thin each curve to at most this many epochs. Its ends and spikes are kept."""


class ComparingSome(Filters, Comparing):
    pass


class DrawingSome(Filters, Drawing):
    pass


def selected(chosen: Filters) -> Stored:
    return Stored(lab().db, lab().registry, me(), chosen)


@routes.get("/compare")
@routes.input(Choice, location="query", arg_name="choice")
@routes.output(ComparisonView)
def compare(choice: Choice) -> Response:
    """Put runs side by side: their scores, the settings that differ, and one metric's curves."""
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
    if names and choice.metric not in names:
        remedy = choices(choice.metric, sorted(names))
        raise BadInput("metric", f"none of these runs has {choice.metric!r} by epoch. {remedy}")
    answer = {
        "metric": choice.metric,
        "runs": [RunView.model_validate(run) for run in chosen],
        "differences": differences([run.spec.body for run in chosen]),
        "curves": drawn,
        "notices": list(cautions(chosen, choice.metric, paired=False)),
    }
    return streamed(answer, points)


def _curve(values: Any, choice: Choice) -> dict[str, Any]:
    kept = thinned([values], choice.points)
    points = {"epoch": kept + 1, "values": values[kept]}
    return points | curves.extremes(values, choice.metric)


@routes.get("/compare/conditions")
@routes.input(ComparingSome, location="query", arg_name="asked")
@routes.output(ConditionsView)
def compare_conditions(asked: ComparingSome) -> Response:
    """Compare any runs as a study's are. Those that differ only in seed are one condition."""
    return _conditions(asked, asked)


@routes.get("/compare/curves")
@routes.input(DrawingSome, location="query", arg_name="asked")
@routes.output(MeanCurvesView)
def compare_curves(asked: DrawingSome) -> Response:
    """Get the mean curves of any runs."""
    return _curves(asked, asked)


@routes.get("/studies/<study_id>/comparison")
@routes.input(Comparing, location="query", arg_name="asked")
@routes.output(ConditionsView)
def study_comparison(study_id: str, asked: Comparing) -> Response:
    """Compare a study's conditions: means, paired differences, and the best."""
    return _conditions(Filters.model_construct(study=study_id), asked)


@routes.get("/studies/<study_id>/curves")
@routes.input(Drawing, location="query", arg_name="asked")
@routes.output(MeanCurvesView)
def study_curves(study_id: str, asked: Drawing) -> Response:
    """Get each condition's mean curve, with its interval."""
    return _curves(Filters.model_construct(study=study_id), asked)


def _conditions(chosen: Filters, asked: Comparing) -> Response:
    with lab().heavy(me()):
        return jsonify(comparison.compare(selected(chosen), asked))


def _curves(chosen: Filters, asked: Drawing) -> Response:
    with lab().heavy(me()):
        return jsonify(curves.mean_curves(selected(chosen), asked))
