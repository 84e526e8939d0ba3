"""A run's pages: how it is going, what it learnt, and its arithmetic."""

import re
import threading
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from flask import render_template, request
from jinja2.utils import htmlsafe_json_dumps

from hebblab import strict_json, worksheets
from hebblab.analyses.replays import Wanted
from hebblab.errors import Refusal
from hebblab.figures.learning import curves_chart
from hebblab.store import metrics, runs
from hebblab.store.tables import UNFINISHED, Analysis, Run
from hebblab.studies.comparison import headline
from hebblab.training.arithmetic import Excerpt

from .. import errands, live, probing, replaying, trying
from ..auth import me
from ..following import analysis_view, run_view
from ..lab import lab
from ..routes import figures
from ..routes import runs as api
from . import labels, visitor
from .fields import complaints, fields_of, stated

pages = visitor.blueprint("run")
pages.add_url_rule("/runs/<run_id>/figures/<figure>", "figure", figures.get_figure)
pages.add_url_rule("/runs/<run_id>/weights", "weights", api.get_weights)

_POINTS, _STOPS = 400, 40
_EPOCHS_READ_A_SECOND = 200_000
"""A page asks less often as its curves grow, so that reading them stays a small load."""
_MOVING = ("animation", "boundary", "fit", "error_surface", "prototypes", "components", "errors")
"""The figures that are most worth watching as a network learns, best first."""
_MOST_UPDATES, _SIDE = 100, 16


def framed(run: Run) -> dict[str, Any]:
    """What the heading of each of a run's pages needs."""
    return {"run": run, "title": labels.titles([run])[run.id], "own": run.owner_id == me().id}


@pages.get("/runs/<run_id>")
def run(run_id: str) -> str:
    found = runs.get(lab().db, me(), run_id)
    view = run_view(lab(), found)
    if found.status in UNFINISHED:
        state = found.status, found.epoch, view.place, view.waiting_for
        live.follow(*state, pause=max(1, found.epoch / _EPOCHS_READ_A_SECOND))
    finite = [name for name, value in found.summary.items() if not isinstance(value, str)]
    first = re.sub("^(test|validation|train)_", "", headline(finite) or "-")
    return render_template(
        "run.html",
        view=view,
        curves=_curves(found) if found.epoch > 1 else None,
        leading=[n for n in finite if first in (n, n.partition("_")[2])],
        chosen=labels.chosen(found),
        **framed(found),
    )


# A whole class may be watching one run. A run that starts again has spent other seconds.
@cached(
    LRUCache(64),
    key=lambda run: (run.id, run.epoch, run.best_epoch, run.train_seconds),
    condition=threading.Condition(),
)
def _curves(run: Run) -> str | None:
    if not (found := metrics.read(lab().db, run.id)):
        return None
    chart = curves_chart(found, run.loss, run.best_epoch or 0, _POINTS)
    return htmlsafe_json_dumps(chart, lambda value: strict_json.dumps(value).decode())


@pages.get("/runs/<run_id>/insides")
def insides(run_id: str) -> str:
    found = runs.get(lab().db, me(), run_id)
    withheld = probing.withheld(lab(), me(), [found])
    listed, pad = errands.send(lab(), me(), trying.overview, run_id)
    titles = {one["name"]: one["title"] for one in listed if not (one["rows"] and withheld)}
    last = found.best_epoch or found.epoch
    moving = [name for name in titles if name == "network"]
    moving += [name for name in _MOVING if name in titles][:1]
    entry = lab().registry.rules.get(found.rule)
    # Weights move most at first. A network that grows may have nothing to draw before it starts.
    stops = np.geomspace(1, max(last, 1), _STOPS).round() if last > _STOPS else range(last + 1)
    return render_template(
        "insides.html",
        run=found,
        titles=titles,
        moving=moving if last > 1 and not (withheld or found.status in UNFINISHED) else [],
        stops=sorted({0, *map(int, stops)} - ({0} if entry and entry.rule.growing else set())),
        withheld=withheld and len(titles) < len(listed),
        pad=pad,
    )


@pages.post("/runs/<run_id>/try")
def try_input(run_id: str) -> str:
    runs.require_visible(lab().db, me(), [run_id])
    try:
        trial = errands.send(lab(), me(), trying.tried, run_id, request.form.to_dict())
    except Refusal as refusal:
        trial = {"error": getattr(refusal, "message", str(refusal))}
    return render_template("trial.html", trial=trial)


@pages.get("/runs/<run_id>/arithmetic")
def arithmetic(run_id: str) -> str:
    found, fields = runs.get(lab().db, me(), run_id), fields_of(Excerpt).values()
    context: dict[str, Any] = {}
    try:
        excerpt = Excerpt.model_validate(stated(fields, request.args))
        context = _worked(run_id, excerpt)
    except Refusal as refusal:
        context["errors"] = complaints(refusal, [one.name for one in fields])
    equation = lab().registry.rules.get(found.rule)
    about = equation.described()["description"] if equation else ""
    return render_template(
        "arithmetic.html", fields=fields, about=about, **context, **framed(found)
    )


def _worked(run_id: str, excerpt: Excerpt) -> dict[str, Any]:
    count = min(excerpt.count, _MOST_UPDATES)
    # One more than is shown tells where the next page starts.
    asked = excerpt.model_copy(update={"count": count + 1})
    made = replaying.replayed(lab(), me(), Wanted(run=run_id, epoch=asked.epoch, excerpt=asked))
    if isinstance(made, Analysis):
        live.follow(made.status, made.progress, pause=2)
        return {"replay": analysis_view(lab(), made)}
    sheet = strict_json.loads(made.content)
    following = sheet["updates"].pop() if len(sheet["updates"]) > count else None
    if worksheets.one_unit(sheet):
        return {"following": following, "lines": worksheets.lines(sheet, 4)}
    blocks = {
        title: [(name, *_corner(array)) for name, array in arrays]
        for title, arrays in worksheets.blocks(sheet).items()
    }
    return {"following": following, "blocks": blocks}


def _corner(array: Any) -> tuple[list[str], str]:
    """The first rows and columns of an array as lines, and its shape if that is not all of it."""
    whole = np.atleast_2d(np.array(array, float))
    part = whole.reshape(len(whole), -1 if whole.size else 0)[:_SIDE, :_SIDE]
    shape = " × ".join(map(str, np.shape(array)))
    return worksheets.aligned(part, 4, "  "), shape if part.size < whole.size else ""
