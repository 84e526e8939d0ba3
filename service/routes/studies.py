"""Submitting, following and changing studies."""

from functools import partial
from typing import Any

from flask import Response, jsonify, url_for

from hebblab.store import studies
from hebblab.store.paging import Paging
from hebblab.store.tables import Study
from hebblab.studies.planning import Design
from hebblab.studies.spec import Extension, StudySpec
from hebblab.validation import Input

from .. import studying, submitting
from ..auth import guarded_routes, me
from ..lab import lab
from ..studying import StudyView
from ..views import Items, View
from .runs import Labels, Waiting

routes = guarded_routes("studies")

DRY_RUN_SECONDS = 30


class WholeStudyView(StudyView):
    spec: dict[str, Any]


class StudyList(Items[StudyView]):
    pass


class DryRunView(View):
    runs: int
    checked: int
    """All of them, unless that would take over 30 s. One of each condition always is."""
    conditions: list[str]
    presentations: int
    """The patterns that would be presented if no run stopped early."""
    notices: list[str]


class Retry(Input):
    cancelled: bool = False
    """Also go on with the runs that were cancelled."""


@routes.post("/studies")
@routes.input(StudySpec, arg_name="spec")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(WholeStudyView, status_code=201)
def submit_study(spec: StudySpec, waiting: Waiting) -> Response:
    """Check each condition of a study, and queue all its runs. It takes an `Idempotency-Key`."""
    with lab().heavy(me()):
        study_id = submitting.submit_study(lab(), me(), spec)
    response = _after_waiting(study_id, waiting.wait)
    response.status_code, response.location = 201, url_for(".get_study", study_id=study_id)
    return response


@routes.post("/studies/dry-run")
@routes.input(StudySpec, arg_name="spec")
@routes.output(DryRunView)
def dry_run(spec: StudySpec) -> dict[str, Any]:
    """Check and count a study's runs, and queue nothing."""
    submitting.group_id(lab(), me(), spec.group)
    with lab().heavy(me()):
        return Design(spec).dry_run(submitting.Checker(lab(), me()).plan, DRY_RUN_SECONDS)


@routes.get("/studies")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(StudyList)
def list_studies(paging: Paging) -> Response:
    """List studies, newest first."""
    page = studies.listed(lab().db, me(), paging)
    return jsonify(StudyList(items=studying.views(page.items), next=page.next))


@routes.get("/studies/<study_id>")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(WholeStudyView)
def get_study(study_id: str, waiting: Waiting) -> Response:
    """Get a study. `GET /runs?study=ID` lists its runs."""
    return _after_waiting(_study(study_id).id, waiting.wait)


@routes.patch("/studies/<study_id>")
@routes.input(Labels, arg_name="labels")
@routes.output(WholeStudyView)
def change_study(study_id: str, labels: Labels) -> Response:
    """Change your study's name, notes or tags, or submit it to a group."""
    studies.change(lab().db, me(), _study(study_id), labels.columns())
    return _after_waiting(study_id, 0)


@routes.post("/studies/<study_id>/extend")
@routes.input(Extension, arg_name="more")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(WholeStudyView)
def extend_study(study_id: str, more: Extension, waiting: Waiting) -> Response:
    """Add seeds or conditions. Only the runs that the study lacks are trained."""
    studying.extend(_study(study_id), more)
    return _after_waiting(study_id, waiting.wait)


@routes.post("/studies/<study_id>/retry")
@routes.input(Retry, location="query", arg_name="retry")
@routes.output(WholeStudyView)
def retry_study(study_id: str, retry: Retry) -> Response:
    """Queue the failed runs again. Each goes on from its last checkpoint."""
    studying.retry(_study(study_id), cancelled=retry.cancelled)
    return _after_waiting(study_id, 0)


@routes.post("/studies/<study_id>/cancel")
@routes.output(WholeStudyView)
def cancel_study(study_id: str) -> Response:
    """Cancel the runs that have not ended."""
    studies.cancel(lab().db, me(), _study(study_id), lab().settings.grace_seconds)
    return _after_waiting(study_id, 2)


@routes.delete("/studies/<study_id>")
@routes.output({}, status_code=204)
def delete_study(study_id: str) -> Response:
    """Delete a study with all its runs."""
    studies.remove(lab().db, me(), _study(study_id))
    return Response(status=204)


def _study(study_id: str) -> Study:
    return studies.get(lab().db, me(), study_id)


def _after_waiting(study_id: str, seconds: float) -> Response:
    lab().wait(me(), partial(studies.unfinished, lab().db, study_id), seconds)
    study = _study(study_id)
    return jsonify(dict(studying.views([study])[0]) | {"spec": studies.spec(lab().db, study)})
