"""The list of runs, and the comparison of those that are ticked."""

from collections import Counter
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal
from hebblab.figures.overlay import Line, overlaid
from hebblab.figures.scene import legible
from hebblab.store import finding
from hebblab.store.filters import Filters
from hebblab.store.paging import Page
from hebblab.store.tables import UNFINISHED, Run
from hebblab.studies.comparison import headline
from hebblab.studies.conditions import is_loss

from .. import live
from ..auth import me
from ..lab import lab
from ..overlaying import Choice, Overlay, overlay
from . import labels, visitor, wording
from .fields import Field, complaints, fields_of
from .new_run import EXAMPLES

pages = visitor.blueprint("listing")

_PAGE, _MOST_COMPARED = 50, 200
_POINTS = 15_000
"""Of all the curves together. More would be slow to draw, and look the same."""


def asked() -> dict[str, str]:
    """The address's parameters, less the blanks that a form leaves in it."""
    return {name: text for name, text in request.args.items() if text}


def _filters() -> dict[str, Field]:
    fields = dict(fields_of(finding.Search))
    day = {"type": "string", "format": "date"}
    changes: dict[str, dict[str, Any]] = {
        "name": {"hint": ""},
        "in_study": {"label": "studies' runs", "hint": ""}
        | {"choices": {"false": "hidden", "true": "only those"}},
        "rule": {"choices": {name: name for name in sorted(lab().registry.rules)}},
        "group": {"choices": {name: name for name in labels.own_groups()}, "hint": ""},
        "since": {"schema": day, "hint": "From this day, in UTC."},
        "until": {"schema": day, "hint": "Before this day."},
        "sort": {"hint": "Such as `params.momentum`, or `-summary.test_mse` for highest first."},
        "limit": {"label": "runs on a page", "schema": {"default": _PAGE}},
    }
    return {name: one.but(**changes.get(name, {})) for name, one in fields.items()}


@pages.get("/runs")
def runs() -> str:
    fields, errors, page = _filters(), {}, Page[Run]([], None)
    try:
        search = finding.Search.model_validate({"limit": _PAGE, **asked()})
        page = finding.find(lab().db, me(), search)
    except Refusal as refusal:
        errors = complaints(refusal, fields.keys() - {"cursor", "runs"})
    if any(run.status in UNFINISHED for run in page.items):
        live.follow([(run.id, run.status, run.epoch) for run in page.items], pause=4)
    sort = request.args.get("sort") or "-created"
    kind, _, name = sort.lstrip("-").partition(".")
    usual = Counter(filter(None, (headline(run.summary) for run in page.items))).most_common(1)
    return render_template(
        "runs.html",
        page=page,
        fields=fields,
        errors=errors,
        filters={name: text for name, text in asked().items() if name in Filters.model_fields},
        sort=sort,
        sorted_score=name if kind == "summary" else None,
        usual_score=usual[0][0] if usual else "test_accuracy",
        titles=labels.titles(page.items),
        chosen=labels.chosen,
        examples=EXAMPLES,
    )


@pages.post("/compare")
def ticked() -> ResponseReturnValue:
    if not 1 <= len(ids := request.form.getlist("run")) <= _MOST_COMPARED:
        flash(f"Tick the runs to compare, up to {_MOST_COMPARED}.")
        return redirect(url_for(".runs") + f"?{request.query_string.decode()}", 303)
    return redirect(url_for(".compare", runs=",".join(ids)), 303)


@pages.get("/compare")
def compare() -> str:
    choice = Choice.model_validate(asked())
    count = len(Filters(runs=choice.runs).ids())
    choice.points = min(max(_POINTS // count, 20), 400)
    with lab().heavy(me()):
        found = overlay(choice)
    if any(run.status in UNFINISHED for run in found.runs):
        live.follow([(run.status, run.epoch) for run in found.runs], pause=4)
    titles, scores = labels.titles(found.runs), {n for run in found.runs for n in run.summary}
    first = sorted({headline(run.summary) or "" for run in found.runs} & scores)
    # Rules have different settings. Listing them all would bury those that can be compared.
    differences = {
        path: values
        for path, values in found.differences.items()
        if None not in values
        or len({*map(repr, values)}) > 2
        or any(path in run.spec.stated for run in found.runs)
        or not path.startswith("params.")
    }
    lines = _lines(found, choice.metric, titles, differences)
    return render_template(
        "compare.html",
        found=found,
        titles=titles,
        differences=differences,
        unshared=len(found.differences) - len(differences),
        first=first,
        scores=sorted(scores - {*first}),
        chart=overlaid(lines) if lines else None,
        metric=Field("metric", label="Curve", choices={n: wording.label(n) for n in found.metrics}),
        typed={"metric": choice.metric},
    )


def _lines(
    found: Overlay, metric: str, titles: dict[str, str], differences: dict[str, list[Any]]
) -> list[Line]:
    stated = {path for run in found.runs for path in run.spec.stated}
    telling = [p for p in differences if p in stated and p not in ("seed", "rule", "data.dataset")]
    lines, apart = [], len({*titles.values()}) > 1
    for at, run in enumerate(found.runs):
        settings = [
            f"{wording.label(path)} {wording.setting(differences[path][at])}"
            for path in telling[:3]
            if differences[path][at] is not None
        ]
        [kind] = legible([", ".join([titles[run.id]] * (apart or not settings) + settings)])
        measure = f"loss ({run.loss})" if is_loss(metric) else wording.label(metric)
        if len((curve := found.curves[run.id])["epoch"]):
            lines.append(Line(f"{at + 1}. {kind}", kind, measure, curve["epoch"], curve["values"]))
    return lines
