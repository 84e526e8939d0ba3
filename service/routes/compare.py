"""Comparing runs, and the conditions that they fall into."""

from flask import Response, jsonify

from hebblab.store.filters import Filters
from hebblab.studies import comparison, curves
from hebblab.studies.comparison import Comparing
from hebblab.studies.curves import Drawing

from ..auth import guarded_routes, me
from ..comparison_views import ComparisonView, ConditionsView, MeanCurvesView
from ..lab import lab
from ..overlaying import Choice, overlay, selected
from ..streaming import streamed
from ..views import RunView

routes = guarded_routes("compare")


class ComparingSome(Filters, Comparing):
    pass


class DrawingSome(Filters, Drawing):
    pass


@routes.get("/compare")
@routes.input(Choice, location="query", arg_name="choice")
@routes.output(ComparisonView)
def compare(choice: Choice) -> Response:
    """Put runs side by side: their scores, the settings that differ, and one metric's curves."""
    found = overlay(choice)
    answer = {
        "metric": choice.metric,
        "runs": [RunView.model_validate(run) for run in found.runs],
        "differences": found.differences,
        "curves": found.curves,
        "notices": found.notices,
    }
    return streamed(answer, found.points)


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
