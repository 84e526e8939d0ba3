"""Probes of runs and studies."""

from typing import Any

from flask import Response, jsonify
from pydantic import Field

from hebblab.probes import catalogue
from hebblab.validation import Input, Name

from .. import probing
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import AnalysisView, Items, View
from .analyses import answer, ended
from .runs import Waiting

routes = guarded_routes("probes")


class ProbeView(View):
    name: str
    title: str
    description: str
    settings: dict[str, Any]
    """The JSON Schema of its settings."""


class SuitedView(View):
    name: str
    title: str
    lacks: str | None
    """Why it does not suit the run, if it does not."""
    unavailable: str | None
    """Why you cannot probe the run at all, if you cannot."""


class ProbeList(Items[ProbeView]):
    pass


class SuitedList(Items[SuitedView]):
    pass


class ProbeSpec(Input):
    probe: Name = Field(json_schema_extra={"enum": [*catalogue.PROBES]})
    settings: dict[str, Any] = Field(default_factory=dict)
    """As `GET /probes` describes them."""


@routes.get("/probes")
@routes.output(ProbeList)
def list_probes() -> Response:
    """List the probes, with their settings."""
    return jsonify({"items": [*map(catalogue.described, catalogue.PROBES)], "next": None})


@routes.get("/runs/<run_id>/probes")
@routes.output(SuitedList)
def list_suited(run_id: str) -> Response:
    """See which probes suit a run."""
    return jsonify({"items": probing.available(lab(), me(), run_id), "next": None})


@routes.post("/runs/<run_id>/probes")
@routes.input(ProbeSpec, arg_name="spec")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(AnalysisView, status_code=201)
def probe_run(run_id: str, spec: ProbeSpec, waiting: Waiting) -> Response:
    """Queue a probe, which starts when the run has ended. You must be able to read its datasets."""
    queued = probing.submit(lab(), me(), spec.probe, spec.settings, run_id=run_id)
    return answer(ended(queued, waiting.wait), 201)


@routes.post("/studies/<study_id>/probes")
@routes.input(ProbeSpec, arg_name="spec")
@routes.input(Waiting, location="query", arg_name="waiting")
@routes.output(AnalysisView, status_code=201)
def probe_study(study_id: str, spec: ProbeSpec, waiting: Waiting) -> Response:
    """Queue a probe of all of a study's runs, which starts when they have ended."""
    queued = probing.submit(lab(), me(), spec.probe, spec.settings, study_id=study_id)
    return answer(ended(queued, waiting.wait), 201)
