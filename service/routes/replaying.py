"""Looking back into a run: its arithmetic, and its weights at an earlier epoch."""

from typing import Any

from apiflask.schemas import FileSchema
from flask import Response
from pydantic import Field

from hebblab.analyses.replays import Wanted
from hebblab.store.tables import Analysis
from hebblab.training.arithmetic import Excerpt

from .. import replaying
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import View
from .analyses import answer
from .runs import Waiting

routes = guarded_routes("replaying")

_QUEUED: dict[str, Any] = {
    "description": "The replay is far, and so was queued. Ask again, with `wait`.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/AnalysisView"}}},
}
queued_if_far = routes.doc(responses=dict[Any, Any]({202: _QUEUED}))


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


class AwaitedExcerpt(Excerpt, Waiting):
    pass


class Moment(Waiting):
    epoch: int = Field(ge=0, le=10**9)
    """The epoch at whose end the weights are taken. With 0, they are the initial ones."""


@routes.get("/runs/<run_id>/arithmetic")
@routes.input(AwaitedExcerpt, location="query", arg_name="asked")
@routes.output(ArithmeticView)
@queued_if_far
def get_arithmetic(run_id: str, asked: AwaitedExcerpt) -> Response:
    """Replay a run, and get the working of a stretch of its updates.

    You must be able to read the run's datasets, and any run that it continues.
    """
    excerpt = Excerpt(**asked.model_dump(exclude={"wait"}))
    return replayed(Wanted(run=run_id, epoch=excerpt.epoch, excerpt=excerpt), asked.wait)


@routes.get("/runs/<run_id>/replay/weights")
@routes.input(Moment, location="query", arg_name="moment")
@routes.output(FileSchema(), content_type="application/octet-stream")
@queued_if_far
def get_earlier_weights(run_id: str, moment: Moment) -> Response:
    """Replay a run, and download its weights at an epoch, as an `.npz` of named arrays.

    You must be able to read the run's datasets, and any run that it continues.
    """
    response = replayed(Wanted(run=run_id, epoch=moment.epoch), moment.wait)
    if response.status_code == 200:
        file = f"{run_id}-{moment.epoch}.npz"
        response.headers["Content-Disposition"] = f'attachment; filename="{file}"'
    return response


def replayed(wanted: Wanted, wait: float) -> Response:
    found = replaying.replayed(lab(), me(), wanted, wait)
    if isinstance(found, Analysis):
        return answer(found, 202)
    return Response(found.content, mimetype=found.media_type)
