"""Looking back into a run: its arithmetic, and its weights at an earlier epoch."""

from typing import Any

from apiflask.schemas import FileSchema
from flask import Response
from pydantic import Field

from hebblab.store import runs
from hebblab.training.arithmetic import Excerpt
from hebblab.training.spec import RunSpec
from hebblab.validation import Input

from .. import replaying
from ..auth import guarded_routes, me
from ..lab import lab
from ..submitting import Checker
from ..views import View

routes = guarded_routes("replaying")

_SHARE = 0.9
"""Of the pool's time. A replay that gives up by itself can say why, and keeps its process."""


class UpdateView(View):
    epoch: int
    update: int
    row: int | None
    values: dict[str, Any]
    changes: dict[str, Any]
    weights: dict[str, Any]


class ArithmeticView(View):
    weights: dict[str, Any]
    updates: list[UpdateView]


class Moment(Input):
    epoch: int = Field(ge=0, le=10**9)
    """The epoch at whose end the weights are taken. With 0, they are the initial ones."""


@routes.get("/runs/<run_id>/arithmetic")
@routes.input(Excerpt, location="query", arg_name="excerpt")
@routes.output(ArithmeticView)
def get_arithmetic(run_id: str, excerpt: Excerpt) -> Response:
    """Replay a run, and get the working of a stretch of its updates.

    You must be able to read the run's datasets, and any run that it continues.
    """
    sheet = lab().pool.call(me().id, replaying.arithmetic_json, _stored(run_id), excerpt)
    return Response(sheet, mimetype="application/json")


@routes.get("/runs/<run_id>/replay/weights")
@routes.input(Moment, location="query", arg_name="moment")
@routes.output(FileSchema(), content_type="application/octet-stream")
def get_earlier_weights(run_id: str, moment: Moment) -> Response:
    """Replay a run, and download its weights at an epoch, as an `.npz` of named arrays.

    You must be able to read the run's datasets, and any run that it continues.
    """
    weights = lab().pool.call(me().id, replaying.weights_npz, _stored(run_id), moment.epoch)
    headers = {"Content-Disposition": f'attachment; filename="{run_id}-{moment.epoch}.npz"'}
    return Response(weights, mimetype="application/octet-stream", headers=headers)


def _stored(run_id: str) -> replaying.Stored:
    here, settings = lab(), lab().settings
    run = runs.get(here.db, me(), run_id)
    spec = RunSpec.model_validate(run.spec.body)
    # Even weights alone need this: early ones can be rows, as a prototype's are.
    Checker(here, me()).plan(spec)
    where, seconds = (
        (settings.database_url, settings.plugins_dir),
        _SHARE * settings.predict_seconds,
    )
    return replaying.Stored(*where, run.id, spec, run.provenance, seconds)
