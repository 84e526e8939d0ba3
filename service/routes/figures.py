"""A run's figures."""

from flask import Response, jsonify
from pydantic import Field

from hebblab import drawing
from hebblab.analyses.replays import Wanted
from hebblab.store import runs

from .. import errands, probing
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, View
from .analyses import Look
from .replaying import queued_if_far, replayed
from .runs import Waiting

routes = guarded_routes("figures")


class FigureView(View):
    name: str
    title: str
    rows: bool
    """It shows rows of the data, so it needs access to the run's datasets too."""
    unavailable: str | None
    """Why you cannot have it, if you cannot."""


class FigureList(Items[FigureView]):
    pass


class Sitting(Look, Waiting):
    epoch: int | None = Field(default=None, ge=0, le=10**9)
    """Replay the run, and draw it as it was at the end of this epoch."""


@routes.get("/runs/<run_id>/figures")
@routes.output(FigureList)
def list_figures(run_id: str) -> Response:
    """List a run's figures. It has none until it has saved weights."""
    withheld = probing.withheld(lab(), me(), [runs.get(lab().db, me(), run_id)])
    found = errands.send(lab(), me(), errands.figures_of, run_id)
    items = [one | {"unavailable": withheld if one["rows"] else None} for one in found]
    return jsonify({"items": items, "next": None})


@routes.get("/runs/<run_id>/figures/<figure>")
@routes.input(Sitting, location="query", arg_name="look")
@routes.output({}, content_type="*/*")
@queued_if_far
def get_figure(run_id: str, figure: str, look: Sitting) -> Response:
    """Get a figure's Vega-Lite spec or, with `.svg`, `.png` or `.pdf` after its name, a picture."""
    runs.require_visible(lab().db, me(), [run_id])
    name, dot, _ = figure.partition(".")
    kind = drawing.kind_of(figure, "figure") if dot else "json"
    if look.epoch is not None:
        then = Wanted(run=run_id, epoch=look.epoch, figure=name, file_kind=kind, theme=look.theme)
        return replayed(then, look.wait)
    content = errands.send(lab(), me(), errands.figure, run_id, name, kind, look.theme)
    return Response(content, mimetype=drawing.MEDIA_TYPES[kind])
