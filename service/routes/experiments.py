"""The classic experiments."""

from typing import Any

from flask import Response, jsonify

from hebblab.experiments import catalogue
from hebblab.store import offshoots

from .. import experimenting, studying
from ..auth import guarded_routes, me
from ..experimenting import ExperimentSpec
from ..lab import lab
from ..views import AnalysisView, Items, View
from .analyses import answer, ended
from .runs import Waiting
from .studies import StudyList

routes = guarded_routes("experiments")


class WantedView(View):
    about: str
    """What it must hold, and where to get it."""
    required: bool
    reading: dict[str, Any]
    """The options with which to upload it."""


class ExperimentView(View):
    name: str
    title: str
    topic: str
    blurb: str
    question: str
    method: str
    options: dict[str, Any]
    """Their JSON Schema."""
    files: dict[str, WantedView]


class ExperimentList(Items[ExperimentView]):
    pass


@routes.get("/experiments")
@routes.output(ExperimentList)
def list_experiments() -> Response:
    """List the classic experiments. `GET /analyses?kind=experiment` lists those you have run."""
    return jsonify({"items": [*map(catalogue.described, catalogue.NAMES)], "next": None})


@routes.get("/experiments/<experiment>")
@routes.output(ExperimentView)
def get_experiment(experiment: str) -> Response:
    """Get an experiment's question, options and files."""
    return jsonify(catalogue.described(experiment))


@routes.post("/experiments/<experiment>")
@routes.input(ExperimentSpec, arg_name="spec")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(AnalysisView, status_code=201)
def run_experiment(experiment: str, spec: ExperimentSpec, waiting: Waiting) -> Response:
    """Queue an experiment, as an analysis whose result is the report. It takes an
    `Idempotency-Key`."""
    return answer(ended(experimenting.submit(lab(), me(), experiment, spec), waiting.wait), 201)


@routes.get("/analyses/<analysis_id>/studies")
@routes.output(StudyList)
def list_its_studies(analysis_id: str) -> Response:
    """List the studies that an experiment has started so far, oldest first."""
    found = offshoots.of(lab().db, ended(analysis_id, 0))
    return jsonify(StudyList(items=studying.views(found), next=None))
