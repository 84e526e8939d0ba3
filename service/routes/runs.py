"""Submitting, following and using runs."""

from functools import partial
from typing import Any

from apiflask.schemas import FileSchema
from flask import Response, jsonify, url_for
from pydantic import ConfigDict, Field

from hebblab.comparing import thinned
from hebblab.store import finding, metrics, runs
from hebblab.studies.spec import merged
from hebblab.training.checkpoint import Checkpoint, npz
from hebblab.training.spec import RunSpec
from hebblab.validation import Input, Name, Notes, Tags

from .. import submitting
from ..auth import guarded_routes, me
from ..following import run_view
from ..lab import lab
from ..streaming import streamed
from ..views import ConfusionView, Items, MetricsView, RunView

routes = guarded_routes("runs")


class Waiting(Input):
    wait: float = Field(default=0, ge=0)
    """Answer when it has ended, or else after this many seconds (300 at most)."""


class Stretch(Input):
    points: int | None = Field(default=None, ge=2, le=10**9)
    """Thin the curves to at most this many epochs. Their ends and spikes are kept."""
    after: int = Field(default=0, ge=0, le=10**9)
    """Only the epochs after this one, for following a run."""


class Labels(Input):
    """Only the fields that are given change."""

    name: Name | None = None
    notes: Notes | None = None
    tags: Tags = Field(default_factory=list)
    group: Name | None = None
    """The group to submit it to, or null to withdraw it."""

    def columns(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True)
        if "group" in fields:
            fields["group_id"] = submitting.group_id(lab(), me(), fields.pop("group"))
        return fields


class SpecChanges(Input):
    """Fields of a run spec, merged over the run's key by key. A null restores a default."""

    model_config = ConfigDict(extra="allow")


class RunList(Items[RunView]):
    pass


@routes.post("/runs")
@routes.input(RunSpec, arg_name="spec")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(RunView, status_code=201)
def submit(spec: RunSpec, waiting: Waiting) -> Response:
    """Check a spec, and queue its run.

    A request that is sent again with the same `Idempotency-Key` header gets the same run.
    """
    return _submitted(spec, waiting)


@routes.post("/runs/<run_id>/clone")
@routes.input(SpecChanges, arg_name="changes")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(RunView, status_code=201)
def clone(run_id: str, changes: SpecChanges, waiting: Waiting) -> Response:
    """Queue a run's spec again, as it was written and with its seed, with changes."""
    spec = runs.as_stated(runs.get(lab().db, me(), run_id))
    return _submitted(RunSpec.model_validate(merged(spec, dict(changes))), waiting)


@routes.post("/runs/<run_id>/continue")
@routes.input(SpecChanges, arg_name="changes")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(RunView, status_code=201)
def continue_run(run_id: str, changes: SpecChanges, waiting: Waiting) -> Response:
    """Queue a run that starts from this one's weights, with more `epochs` or new `data`."""
    onward = runs.continued(runs.get(lab().db, me(), run_id))
    return _submitted(RunSpec.model_validate(merged(onward, dict(changes))), waiting)


def _submitted(spec: RunSpec, waiting: Waiting) -> Response:
    run_id = submitting.submit(lab(), me(), spec)
    response = _after_waiting(run_id, waiting.wait)
    response.status_code, response.location = 201, url_for(".get_run", run_id=run_id)
    return response


@routes.get("/runs")
@routes.input(finding.Search, location="query", arg_name="search")
@routes.output(RunList)
def list_runs(search: finding.Search) -> Response:
    """List runs, by default newest first."""
    return jsonify(RunList.model_validate(finding.find(lab().db, me(), search)))


@routes.get("/runs/<run_id>")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(RunView)
def get_run(run_id: str, waiting: Waiting) -> Response:
    """Get a run."""
    if waiting.wait:
        runs.get(lab().db, me(), run_id)
    return _after_waiting(run_id, waiting.wait)


@routes.patch("/runs/<run_id>")
@routes.input(Labels, arg_name="labels")
@routes.output(RunView)
def change_run(run_id: str, labels: Labels) -> Response:
    """Change your run's name, notes or tags, or submit it to a group."""
    runs.change(lab().db, me(), run_id, labels.columns())
    return _after_waiting(run_id, 0)


@routes.get("/runs/<run_id>/metrics")
@routes.input(Stretch, location="query", arg_name="stretch")
@routes.output(MetricsView)
def get_metrics(run_id: str, stretch: Stretch) -> Response:
    """Get the metrics of each saved epoch, during the run or after."""
    runs.get(lab().db, me(), run_id)
    curves = metrics.read(lab().db, run_id, stretch.after)
    kept = thinned(list(curves.values()), stretch.points)
    values = {name: curve[kept] for name, curve in curves.items()}
    return streamed({"epoch": kept + stretch.after + 1, "metrics": values}, len(kept))


@routes.get("/runs/<run_id>/confusion")
@routes.output(ConfusionView)
def get_confusion(run_id: str) -> Response:
    """Get a classifier's confusion matrices, for its held-out data or else its training data."""
    return jsonify(runs.confusion(lab().db, runs.get(lab().db, me(), run_id)))


@routes.get("/runs/<run_id>/weights")
@routes.output(FileSchema(), content_type="application/octet-stream")
def get_weights(run_id: str) -> Response:
    """Download the weights, as an `.npz` of named arrays."""
    run = runs.get(lab().db, me(), run_id)
    weights = Checkpoint.from_bytes(runs.checkpoint(lab().db, run.id)).weights
    headers = {"Content-Disposition": f'attachment; filename="{run.id}.npz"'}
    return Response(npz(weights), mimetype="application/octet-stream", headers=headers)


@routes.post("/runs/<run_id>/cancel")
@routes.output(RunView)
def cancel(run_id: str) -> Response:
    """Cancel a queued or running run. Its epochs so far are kept."""
    runs.cancel(lab().db, me(), run_id, lab().settings.grace_seconds)
    return _after_waiting(run_id, 2)


@routes.delete("/runs/<run_id>")
@routes.output({}, status_code=204)
def delete_run(run_id: str) -> Response:
    """Delete a run with its metrics and weights, stopping it if need be."""
    runs.remove(lab().db, me(), run_id)
    return Response(status=204)


def _after_waiting(run_id: str, seconds: float) -> Response:
    here = lab()
    here.wait(me(), partial(runs.unfinished, here.db, run_id), seconds)
    return jsonify(run_view(here, runs.get(here.db, me(), run_id)))
