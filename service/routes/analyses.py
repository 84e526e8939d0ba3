"""Following queued work other than training, and taking its results."""

from functools import partial

from flask import Response, jsonify, url_for

from hebblab import drawing, reports
from hebblab.errors import Conflict
from hebblab.store import analyses
from hebblab.store.tables import Analysis
from hebblab.validation import Input

from .. import errands, experimenting
from ..auth import guarded_routes, me
from ..following import analysis_view
from ..lab import lab
from ..views import AnalysisView, Items
from .runs import Waiting

routes = guarded_routes("analyses")


class AnalysisList(Items[AnalysisView]):
    pass


class Look(Input):
    theme: drawing.Theme = "light"


class Removal(Input):
    studies: bool = False
    """Also delete the studies that an experiment started."""


@routes.get("/analyses")
@routes.input(analyses.Choice, location="query", arg_name="choice")
@routes.output(AnalysisList)
def list_analyses(choice: analyses.Choice) -> Response:
    """List your probes and other analyses, newest first."""
    return jsonify(AnalysisList.model_validate(analyses.listed(lab().db, me(), choice)))


@routes.get("/analyses/<analysis_id>")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(AnalysisView)
def get_analysis(analysis_id: str, waiting: Waiting) -> Response:
    """Get an analysis's status."""
    return answer(ended(analysis_id, waiting.wait))


@routes.get("/analyses/<analysis_id>/result")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output({}, content_type="*/*")
def get_result(analysis_id: str, waiting: Waiting) -> Response:
    """Get what an analysis made or, if it failed, its error.

    A probe's result has its `settings`, `tables`, `figures` and `notices`.
    """
    content, media_type = analyses.result(lab().db, ended(analysis_id, waiting.wait))
    return Response(content, mimetype=media_type)


@routes.get("/analyses/<analysis_id>/export/<file>")
@routes.input(Look, location="query", arg_name="look")
@routes.output({}, content_type="*/*")
def export_result(analysis_id: str, file: str, look: Look) -> Response:
    """Get a table as `NAME.csv`, or a figure as `NAME.svg`, `.png`, `.pdf` or `.json`."""
    analysis = ended(analysis_id, 0)
    analyses.require_result(analysis)
    if analysis.media_type != drawing.MEDIA_TYPES["json"]:
        raise Conflict(f"This {analysis.kind} has no tables or figures. Get its `result`.")
    content = errands.send(lab(), me(), errands.exported, analysis.id, file, look.theme)
    return Response(content, mimetype=reports.MEDIA_TYPES[file.rpartition(".")[2]])


@routes.post("/analyses/<analysis_id>/cancel")
@routes.output(AnalysisView)
def cancel_analysis(analysis_id: str) -> Response:
    """Cancel a queued or running analysis, with any studies that it has started."""
    experimenting.cancel(lab(), me(), analysis_id)
    return answer(ended(analysis_id, 2))


@routes.delete("/analyses/<analysis_id>")
@routes.input(Removal, location="query", arg_name="removal")
@routes.output({}, status_code=204)
def delete_analysis(analysis_id: str, removal: Removal) -> Response:
    """Delete an analysis with its result, stopping it if need be."""
    experimenting.remove(lab(), me(), analysis_id, with_studies=removal.studies)
    return Response(status=204)


def ended(analysis_id: str, seconds: float) -> Analysis:
    """The analysis once it has ended, or as it is after this long."""
    here = lab()
    if seconds:
        analyses.get(here.db, me(), analysis_id)
        here.wait(me(), partial(analyses.unfinished, here.db, analysis_id), seconds)
    return analyses.get(here.db, me(), analysis_id)


def answer(analysis: Analysis, status: int = 200) -> Response:
    response = jsonify(analysis_view(lab(), analysis))
    if status != 200:
        response.status_code = status
        response.location = url_for("analyses.get_analysis", analysis_id=analysis.id)
    return response
