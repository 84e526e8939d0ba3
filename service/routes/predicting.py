"""Putting new inputs to a run's network."""

import json
from typing import Any

from apiflask.schemas import FileSchema
from flask import Response, request, send_file

from hebblab.store import runs
from hebblab.training.predicting import Question

from .. import sandboxed, uploads
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import View

routes = guarded_routes("predicting")

_HEADER_BYTES = 3000
"""Proxies refuse an answer whose headers pass 4 kB."""


class AnswerView(View):
    predictions: list[Any]
    outputs: list[Any]
    details: dict[str, list[Any]]
    notices: list[str]
    generated: list[list[Any]] | None = None


@routes.post("/runs/<run_id>/predict")
@routes.input(Question, arg_name="question")
@routes.output(AnswerView)
def predict(run_id: str, question: Question) -> Response:
    """Put new inputs to a run's network."""
    here, user = lab(), me()
    stored = runs.checkpoint(here.db, runs.get(here.db, user, run_id).id)
    answer = here.pool.call(user.id, sandboxed.predict, here.settings.plugins_dir, stored, question)
    return Response(answer, mimetype="application/json")


@routes.before_request
def _allow_a_large_file() -> None:
    if request.endpoint == "predicting.predict_file":
        uploads.allow_a_large_file()


@routes.post("/runs/<run_id>/predict/file")
@routes.input(uploads.FileForm, location="form_and_files", arg_name="form")
@routes.output(FileSchema(), content_type="text/csv")
def predict_file(run_id: str, form: uploads.FileForm) -> Response:
    """Put a file's rows to a run's network, and get its table back with the predictions.

    The header `Hebblab-Notices` holds a JSON list of what was skipped or assumed.
    """
    run = runs.get(lab().db, me(), run_id)
    stored = runs.checkpoint(lab().db, run.id)
    with uploads.received(form) as upload:
        notices = uploads.sandboxed(sandboxed.predict_file, upload, stored)
        # An open file outlives its folder.
        response = send_file(upload.result, "text/csv", True, f"{run.id}-predictions.csv", False)
    more = 0
    while len(said := json.dumps(notices + [f"And {more} more."] * bool(more))) > _HEADER_BYTES:
        notices, more = notices[:-1], more + 1
    response.headers["Hebblab-Notices"] = said
    return response
