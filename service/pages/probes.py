"""Starting a probe of a run or a study, and reading its report."""

import secrets
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import NotFound, Refusal
from hebblab.probes.catalogue import PROBES
from hebblab.store import analyses, datasets
from hebblab.store.tables import UNFINISHED, Analysis

from .. import errands, live, probing
from ..auth import me
from ..following import analysis_view
from ..lab import lab
from ..routes import analyses as api
from . import keeping, visitor, wording
from .fields import Field, complaints, fields_of, stated
from .new_run import request_key

pages = visitor.blueprint("probes")
pages.add_url_rule("/probes/<analysis_id>/<file>", "export", api.export_result)

_MOST_ROWS, _MOST_COLUMNS = 100, 30


def _fields(name: str) -> list[Field]:
    """Those of the probe's own come first. New data are chosen from a menu."""
    fields = dict(fields_of(PROBES[name].settings))
    if "data" in fields:
        names = datasets.names(lab().db, me()) | {one: one for one in lab().registry.datasets}
        fields["data"] = Field("data.dataset", {"type": "string"}, "new data", "", names, True)
    return [
        fields[n] for n in sorted(fields, key=lambda n: n in ("seed", "metric", "part", "params"))
    ]


@pages.route(f"{keeping.WORK}/probes", methods=["GET", "POST"])
def offered(kind: str, key: str) -> ResponseReturnValue:
    work, of_run = keeping.found(kind, key), kind == "runs"
    name, errors = request.args.get("probe", ""), {}
    fields = _fields(name) if name in PROBES else []
    if request.method == "POST":
        try:
            settings = stated(fields, request.form)
            about = {"run_id" if of_run else "study_id": key, "key": request_key(settings)}
            made = probing.submit(lab(), me(), name, settings, **about)
            return redirect(url_for(".report", analysis_id=made), 303)
        except Refusal as refusal:
            errors = complaints(refusal, [one.name for one in fields])
    suited = probing.available(lab(), me(), key) if of_run else []
    asked = analyses.Choice.model_validate({"kind": "probe", "run" if of_run else "study": key})
    return render_template(
        "probes.html",
        probes=PROBES,
        lacks={one["name"]: one["lacks"] for one in suited},
        unavailable=suited[0]["unavailable"] if suited else None,
        chosen=name if fields else None,
        fields=fields,
        errors=errors,
        nonce=secrets.token_urlsafe(12),
        earlier=analyses.listed(lab().db, me(), asked).items,
        **keeping.framed(kind, work),
    )


def _probe(analysis_id: str) -> Analysis:
    analysis = analyses.get(lab().db, me(), analysis_id)
    if analysis.kind != "probe":
        raise NotFound(f"{analysis.id} is not a probe.")
    return analysis


def _about(analysis: Analysis) -> dict[str, Any]:
    kind = "runs" if analysis.run_id else "studies"
    return {"kind": kind, "key": analysis.run_id or analysis.study_id}


@pages.get("/probes/<analysis_id>")
def report(analysis_id: str) -> str:
    analysis, found = _probe(analysis_id), {}
    view, about = analysis_view(lab(), analysis), _about(analysis)
    if view.status in UNFINISHED:
        live.follow(view.status, view.progress, view.waiting_for)
    elif view.status == "succeeded":
        found = errands.send(lab(), me(), errands.abridged, analysis.id, _MOST_ROWS, _MOST_COLUMNS)
    return render_template(
        "probe.html",
        probe=view,
        heading=PROBES[view.name].title,
        report=found,
        tables={n: (_worded(rows), *size) for n, (rows, *size) in found.get("tables", {}).items()},
        **keeping.framed(about["kind"], keeping.found(**about)),
    )


def _worded(rows: list[list[Any]]) -> list[list[str]]:
    def cell(value: Any) -> str:
        return wording.number(value) if isinstance(value, float) else wording.setting(value)

    return [rows[0], *([*map(cell, row)] for row in rows[1:])]


@pages.post("/probes/<analysis_id>/delete")
def delete(analysis_id: str) -> ResponseReturnValue:
    about = _about(_probe(analysis_id))
    analyses.remove(lab().db, me(), analysis_id)
    flash("The probe is deleted.")
    return redirect(url_for(".offered", **about), 303)
