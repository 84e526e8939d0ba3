"""A run's figures."""

from flask import Response, jsonify

from hebblab import drawing
from hebblab.errors import NotFound
from hebblab.figures.scene import datasets_shown
from hebblab.store import datasets, runs
from hebblab.training.spec import RunSpec
from hebblab.validation import Input

from .. import illustrating
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, View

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


class Look(Input):
    theme: drawing.Theme = "light"


@routes.get("/runs/<run_id>/figures")
@routes.output(FigureList)
def list_figures(run_id: str) -> Response:
    """List a run's figures. It has none until it has saved weights."""
    run = _stored(run_id)
    found = lab().pool.call(me().id, illustrating.listed, run)
    items = [one | {"unavailable": run.withheld if one["rows"] else None} for one in found]
    return jsonify({"items": items, "next": None})


@routes.get("/runs/<run_id>/figures/<figure>")
@routes.input(Look, location="query", arg_name="look")
@routes.output({}, content_type="*/*")
def get_figure(run_id: str, figure: str, look: Look) -> Response:
    """Get a figure's Vega-Lite spec or, with `.svg`, `.png` or `.pdf` after its name, a picture."""
    run, (name, dot, _) = _stored(run_id), figure.partition(".")
    kind = drawing.kind_of(figure, "figure") if dot else "json"
    content = lab().pool.call(me().id, illustrating.rendered, run, name, kind, look.theme)
    return Response(content, mimetype=drawing.MEDIA_TYPES[kind])


def _stored(run_id: str) -> illustrating.Stored:
    here, withheld = lab(), None
    run = runs.get(here.db, me(), run_id)
    spec = RunSpec.model_validate(run.spec.body)
    for name in datasets_shown(spec):
        try:
            if name not in here.registry.datasets:
                datasets.get(here.db, me(), name)
        except NotFound:
            withheld = (
                f"This figure shows rows of the dataset {name}, which has been deleted or is not "
                "shared with you. Ask its owner, or choose a figure that shows no rows."
            )
    return illustrating.Stored(
        here.settings.database_url,
        here.settings.plugins_dir,
        run.id,
        run.spec.body,
        run.loss or "",
        runs.confusion(here.db, run),
        withheld,
    )
