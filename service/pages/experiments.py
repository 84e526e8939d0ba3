"""The gallery of classic experiments, the form that starts one, and its report."""

import secrets
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab import strict_json
from hebblab.analyses.experiments import KIND
from hebblab.errors import BadInput, NotFound, Refusal
from hebblab.experiments import catalogue
from hebblab.experiments.definition import Experiment
from hebblab.experiments.report import Report, yaml_text
from hebblab.store import analyses, datasets, offshoots
from hebblab.store.tables import UNFINISHED, Analysis

from .. import experimenting, live, shelving, studying, uploads
from ..auth import me
from ..following import analysis_view
from ..lab import lab
from ..routes.analyses import export_result, get_result
from . import labels, visitor
from .fields import Field, complaints, fields_of, stated
from .listing import asked
from .new_run import request_key

pages = visitor.blueprint("experiments")
pages.add_url_rule("/reports/<analysis_id>/report.json", "result", get_result)
pages.add_url_rule("/reports/<analysis_id>/export/<file>", "export", export_result)

_LONGEST_SPEC = 6000


@pages.get("/experiments")
def gallery() -> str:
    topics = {topic: [*map(catalogue.described, own)] for topic, own in catalogue.TOPICS.items()}
    choice = analyses.Choice.model_validate({"limit": 5, **asked(), "kind": KIND})
    page = analyses.listed(lab().db, me(), choice)
    if any(one.status in UNFINISHED for one in page.items):
        live.follow([one.status for one in page.items], pause=3)
    titles = {one["name"]: one["title"] for own in topics.values() for one in own}
    return render_template("experiments.html", topics=topics, page=page, titles=titles)


@pages.route("/experiments/<name>", methods=["GET", "POST"])
@visitor.roomy(uploads.allow_a_large_file)
def experiment(name: str) -> ResponseReturnValue:
    chosen, group, errors = catalogue.named(name), labels.fields()["group"], {}
    options = [*fields_of(chosen.options, "options.").values(), *[group] * bool(group.choices)]
    typed = request.form.to_dict()
    if request.method == "POST":
        try:
            typed |= _uploaded(chosen)
            given = stated([*options, *_menus(chosen).values()], typed)
            spec = experimenting.ExperimentSpec.model_validate(given)
            queued = experimenting.submit(lab(), me(), name, spec, request_key(given | {"": name}))
            return redirect(url_for(".report", analysis_id=queued), 303)
        except Refusal as refusal:
            errors = complaints(refusal, [one.name for one in (*options, *_menus(chosen).values())])
    return render_template(
        "experiment.html",
        about=catalogue.described(name),
        options=options,
        menus=_menus(chosen),
        typed=typed,
        errors=errors,
        nonce=secrets.token_urlsafe(12),
    )


def _menus(chosen: Experiment) -> dict[str, Field]:
    """For each of its files, a menu of the latest datasets."""
    choices = datasets.names(lab().db, me()) if chosen.files else {}
    label = "or choose one that is uploaded already"
    return {
        name: Field(f"files.{name}", {"type": "string"}, label, choices=choices)
        for name in chosen.files
    }


def _uploaded(chosen: Experiment) -> dict[str, str]:
    ids = {}
    for name, wanted in chosen.files.items():
        if file := request.files.get(f"upload.{name}"):
            form = {**wanted.reading, "file": file, "reuse": True}
            try:
                ids[f"files.{name}"] = shelving.upload(shelving.NewDataset.model_validate(form)).id
            except BadInput as refusal:
                raise BadInput(f"files.{name}", refusal.message) from None
    return ids


@pages.get("/reports/<analysis_id>")
def report(analysis_id: str) -> str:
    analysis = _found(analysis_id)
    studies = studying.views(offshoots.of(lab().db, analysis))
    context: dict[str, Any] = {"report": None, "specs": {}}
    if analysis.status in UNFINISHED:
        live.follow(analysis.status, [study.counts for study in studies])
    elif analysis.status == "succeeded":
        found = Report.model_validate(strict_json.loads(analyses.stored(lab().db, analysis.id)))
        short = [one for one in found.studies if len(strict_json.dumps(one.spec)) < _LONGEST_SPEC]
        context = {"report": found, "specs": {one.id: yaml_text(one.spec) for one in short}}
    about, view = catalogue.described(analysis.name), analysis_view(lab(), analysis)
    return render_template("report.html", analysis=view, about=about, studies=studies, **context)


@pages.post("/reports/<analysis_id>/cancel")
def cancel(analysis_id: str) -> ResponseReturnValue:
    experimenting.cancel(lab(), me(), _found(analysis_id).id)
    return redirect(url_for(".report", analysis_id=analysis_id), 303)


@pages.post("/reports/<analysis_id>/delete")
def delete(analysis_id: str) -> ResponseReturnValue:
    experimenting.remove(lab(), me(), _found(analysis_id).id, with_studies=True)
    return redirect(url_for(".gallery"), 303)


def _found(analysis_id: str) -> Analysis:
    if (analysis := analyses.get(lab().db, me(), analysis_id)).kind != KIND:
        raise NotFound(f"{analysis_id} is a {analysis.kind}, and not an experiment.")
    return analysis
