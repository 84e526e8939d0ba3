"""Putting new inputs to a run's network."""

from typing import Any

from flask import Response

from hebblab.store import runs
from hebblab.training.predicting import Question

from .. import sandboxed
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import View

routes = guarded_routes("predicting")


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
