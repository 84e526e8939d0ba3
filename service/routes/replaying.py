"""Looking back into a run: its arithmetic, and its weights at an earlier epoch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from apiflask.schemas import FileSchema
from flask import Response
from pydantic import Field

from hebblab.store import datasets, metrics, runs
from hebblab.training.arithmetic import Excerpt
from hebblab.training.replaying import History
from hebblab.training.spec import RunSpec
from hebblab.validation import Input

from .. import sandboxed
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
    return Response(_replayed(run_id, sandboxed.arithmetic, excerpt), mimetype="application/json")


@routes.get("/runs/<run_id>/replay/weights")
@routes.input(Moment, location="query", arg_name="moment")
@routes.output(FileSchema(), content_type="application/octet-stream")
def get_earlier_weights(run_id: str, moment: Moment) -> Response:
    """Replay a run, and download its weights at an epoch, as an `.npz` of named arrays.

    You must be able to read the run's datasets, and any run that it continues.
    """
    weights = _replayed(run_id, sandboxed.weights_at, moment)
    headers = {"Content-Disposition": f'attachment; filename="{run_id}-{moment.epoch}.npz"'}
    return Response(weights, mimetype="application/octet-stream", headers=headers)


def _replayed(run_id: str, function: Callable[..., bytes], asked: Excerpt | Moment) -> bytes:
    here, user = lab(), me()
    run = runs.get(here.db, user, run_id)
    spec, checker = RunSpec.model_validate(run.spec.body), Checker(here, user)
    with here.heavy(user):
        checker.plan(spec)  # Early weights can be rows too, as a prototype's are.
        losses = metrics.read(here.db, run.id).get("train_loss", np.empty(0))
        history = History(losses, run.provenance)
        history.require(asked.epoch)
        stored = sandboxed.StoredRun(
            spec,
            {name: datasets.stored(here.db, name) for name in checker.needed.datasets},
            runs.checkpoint(here.db, spec.from_run) if spec.from_run else None,
            history,
        )
        seconds = _SHARE * here.settings.predict_seconds
        wanted = asked if isinstance(asked, Excerpt) else asked.epoch
        return here.pool.call(user.id, function, here.settings.plugins_dir, stored, wanted, seconds)
