"""Studies: making one from a run, watching it, and reading its results."""

import secrets
from itertools import islice
from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import BadInput, Refusal
from hebblab.schemas import literal
from hebblab.store import runs, studies
from hebblab.store.filters import Filters
from hebblab.store.paging import Paging
from hebblab.store.tables import UNFINISHED, Run
from hebblab.studies import comparison, figures, tables
from hebblab.studies.spec import Extension, StudySpec

from .. import live, studying, submitting
from ..auth import me
from ..lab import lab
from ..overlaying import selected
from ..routes import exports
from ..routes.compare import ComparingSome
from . import choosing, labels, visitor, wording
from .fields import Field, complaints, fields_of, stated
from .listing import asked
from .new_run import request_key

pages = visitor.blueprint("studies")
pages.add_url_rule("/export/<file>", "export", exports.export)

_VARIED, _MOST_CELLS, _MOST_ROWS, _MOST_SCORES = 3, 1000, 200, 40
_VALUES = "Such as `2, 4, 8`. Put each list in brackets: `[8], [8, 4]`."
_SEEDS = Field("seeds", label="seeds", hint="Each condition is trained once with each seed.")


@pages.app_template_global()
def exported(query: dict[str, str]) -> dict[str, str]:
    """The parameters of a page of results that apply to its exports."""
    return {name: text for name, text in query.items() if name != "curve"}


@pages.get("/studies")
def listed() -> str:
    page = studies.listed(lab().db, me(), Paging.model_validate({"limit": 50, **asked()}))
    views = studying.views(page.items)
    if any(view.status == "running" for view in views):
        live.follow([view.counts for view in views], pause=4)
    return render_template("studies.html", studies=views, next=page.next)


def _variable(run: Run) -> dict[str, Field]:
    """The settings that a study of this run can vary, by path."""
    entry, data = lab().registry[run.rule], run.spec.body["data"]
    typed = {f"data.{name}": str(data[name]) for name in ("dataset", "world") if name in data}
    found = [one for part in choosing.rule_fields(entry) for one in part]
    found += [one for part in choosing.run_fields(entry) for one in part]
    found += choosing.data_fields(choosing.source_of(typed), typed) if typed else []
    found += [Field("rule", {"type": "string"}, "rule")]
    return {one.name: one for one in found if one.name != "seed" and not one.lines}


def _values(one: Field, text: str) -> list[Any]:
    """Each is read as it would be in the form for a run."""
    cells, depth = [""], 0
    for letter in text:
        depth += (letter in "[{") - (letter in "]}")
        if letter in ",;" and not depth:
            cells.append("")
        else:
            cells[-1] += letter
    return [one.value(cell.strip()) for cell in cells if cell.strip()]


@pages.route("/runs/<run_id>/study", methods=["GET", "POST"])
def new(run_id: str) -> ResponseReturnValue:
    run = runs.get(lab().db, me(), run_id)
    variable, named, errors = _variable(run), labels.fields(), {}
    menu = {name: one.label for name, one in variable.items()}
    pairs = [
        (
            Field(f"vary{n}", label="and" if n else "vary", choices=menu),
            Field(f"values{n}", label="over these values", hint="" if n else _VALUES),
        )
        for n in range(_VARIED)
    ]
    folds = fields_of(StudySpec)["folds"].but(hint="For cross-validation, such as 5.")
    plain = [_SEEDS, folds, named["name"], named["group"]]
    title = labels.titles([run])[run.id]
    first = {"vary0": next(iter(variable)), "seeds": "10", "name": title[:200]}
    typed = request.form.to_dict() or first | {"group": labels.group_of(run)}
    if request.method == "POST":
        base = {k: v for k, v in runs.as_stated(run).items() if k not in ("seed", "name", "tags")}
        if typed.get("folds"):
            base["data"] = {
                k: v for k, v in base["data"].items() if k not in ("test", "folds", "fold")
            }
        try:
            spec = stated(plain, typed) | {"base": base, "grid": _grid(pairs, variable, typed)}
            with lab().heavy(me()):
                checked = StudySpec.model_validate(spec)
                study_id = submitting.submit_study(lab(), me(), checked, request_key(spec))
            return redirect(url_for(".study", study_id=study_id), 303)
        except Refusal as refusal:
            errors = complaints(refusal, [one.name for part in (plain, *pairs) for one in part])
            for path, values in pairs:
                if typed.get(path.name) and typed[path.name] in errors.get("", "").split(": ")[0]:
                    errors[values.name] = errors.pop("").partition(": ")[2]
    context = {"pairs": pairs, "plain": plain, "nonce": secrets.token_urlsafe(12)}
    context |= {"title": title, "chosen": labels.chosen(run)}
    return render_template("new_study.html", run=run, typed=typed, errors=errors, **context)


def _grid(
    pairs: list[tuple[Field, Field]], variable: dict[str, Field], typed: dict[str, str]
) -> dict[str, list[Any]]:
    grid = {}
    for menu, values in pairs:
        path, text = typed.get(menu.name, ""), typed.get(values.name, "").strip()
        if path in grid or (text and path not in variable):
            raise BadInput(menu.name, "choose a setting that is not varied already.")
        if path and not text:
            raise BadInput(values.name, "give the values to try, or vary nothing.")
        if path:
            grid[path] = _values(variable[path], text)
    return grid


@pages.get("/studies/<study_id>")
def study(study_id: str) -> str:
    found = studies.get(lab().db, me(), study_id)
    [view] = studying.views([found])
    if view.status == "running":
        live.follow(view.counts, pause=2)
    total, grid = sum(view.counts.values()), {name: list[Any]() for name in found.conditions}
    for cell in studies.cells(lab().db, found) if total <= _MOST_CELLS else ():
        grid[cell.condition].append(cell)
    return render_template(
        "study.html",
        study=found,
        view=view,
        own=found.owner_id == me().id,
        total=total,
        done=total - sum(view.counts[status] for status in UNFINISHED),
        grid=grid if total <= _MOST_CELLS else {},
        query=asked() | {"study": found.id},
    )


@pages.post("/studies/<study_id>/retry")
def retry(study_id: str) -> ResponseReturnValue:
    studying.retry(studies.get(lab().db, me(), study_id), cancelled=True)
    return redirect(url_for(".study", study_id=study_id), 303)


@pages.post("/studies/<study_id>/extend")
def extend(study_id: str) -> ResponseReturnValue:
    more = Extension.model_validate({"seeds": literal(request.form.get("seeds", ""))})
    studying.extend(studies.get(lab().db, me(), study_id), more)
    return redirect(url_for(".study", study_id=study_id), 303)


@pages.get("/compare/conditions")
def conditions() -> str:
    return render_template("conditions.html", query=asked())


@pages.get("/results")
def results() -> str:
    """The statistics of a study's runs, or of any that pass some filters."""
    query = asked()
    curve, errors = query.pop("curve", "train_loss"), {}
    filters = {name: text for name, text in query.items() if name in Filters.model_fields}
    with lab().heavy(me()):
        selection = selected(Filters.model_validate(filters))
        try:
            compared = comparison.compare(selection, ComparingSome.model_validate(query))
        except BadInput as refusal:
            errors, query = complaints(refusal, ("metric", "baseline", "criterion")), filters
            compared = comparison.compare(selection, comparison.Comparing())
        # Runs go seed by seed, so the first have every condition's kinds of score.
        some = [run for run in islice(selection.records(), _MOST_ROWS) if run.summary]
        ids = list({run.settings["rule"]: run.id for run in some}.values())
        curves = {name for _, found in selection.metrics(ids) for name in found}
    scores = {name for run in some for name in run.summary}
    names = [row["name"] for row in compared["conditions"][:_MOST_ROWS]]

    rows, chart = len(compared["conditions"]), None
    if rows <= _MOST_SCORES:
        chart = figures.scores_figure(compared) | {"height": max(28 * rows, min(60 * rows, 320))}

    def menu(name: str, label: str, choices: set[str]) -> Field:
        return Field(name, label=label, choices={n: wording.label(n) for n in sorted(choices)})

    return render_template(
        "results.html",
        any_ended=any(row["n"] for row in compared["conditions"]),
        tables=[table[: _MOST_ROWS + 1] for table in tables.tables(compared)],
        cut=max(len(compared["pairs"]), len(compared["conditions"])) > _MOST_ROWS,
        remarks=tables.remarks(compared),
        scores=chart,
        with_curves=len(compared["conditions"]) <= figures.MOST_CURVES,
        menus=[menu("curve", "Curve", curves), menu("metric", "Score", scores)],
        baseline=Field("baseline", label="Test against", choices={name: name for name in names}),
        criterion=Field("criterion", label="Count epochs until"),
        typed=asked() | {"curve": curve, "metric": compared["metric"]},
        errors=errors,
        filters=filters,
        query=query,
    )
