"""Comparing runs."""

from collections.abc import Iterator

import numpy as np
from flask import Response, jsonify
from pydantic import Field

from hebblab.comparing import differences, thinned
from hebblab.errors import BadInput, TooLarge, choices, listing
from hebblab.store import metrics, runs
from hebblab.store.tables import Run
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..lab import lab
from ..views import ComparisonView, RunView

routes = guarded_routes("compare")

MOST_RUNS = 1000
MOST_POINTS = 20_000_000


class Choice(Input):
    runs: str
    """Ids, with commas between."""
    metric: Name = "train_loss"
    points: int | None = Field(default=None, ge=2, le=10**9)
    """Thin each curve to at most this many epochs. Its ends and spikes are kept."""


@routes.get("/compare")
@routes.input(Choice, location="query", arg_name="choice")
@routes.output(ComparisonView)
def compare(choice: Choice) -> Response:
    """Put runs side by side: their scores, the settings that differ, and one metric's curves."""
    ids = [run_id.strip() for run_id in choice.runs.split(",") if run_id.strip()]
    if not 1 <= len(ids) <= MOST_RUNS:
        raise BadInput("runs", f"names {len(ids):,} runs. Give 1 to {MOST_RUNS:,} ids: runs=ID,ID")
    chosen = runs.get_all(lab().db, me(), ids)
    if sum(min(run.epoch, choice.points or run.epoch) for run in chosen) > MOST_POINTS:
        raise TooLarge("points", f"the curves pass {MOST_POINTS:,} points. Set it to, say, 1000.")
    curves, names = {}, set[str]()
    for run_id, found in metrics.each(lab().db, ids):
        names |= found.keys()
        values = found.get(choice.metric, np.empty(0))
        kept = thinned([values], choice.points)
        curves[run_id] = {"epoch": (kept + 1).tolist(), "values": values[kept].tolist()}
    if names and choice.metric not in names:
        remedy = choices(choice.metric, sorted(names))
        raise BadInput("metric", f"none of these runs has {choice.metric!r} by epoch. {remedy}")
    return jsonify(
        {
            "metric": choice.metric,
            "runs": [RunView.model_validate(run) for run in chosen],
            "differences": differences([run.spec.body for run in chosen]),
            "curves": {run_id: curves.get(run_id, {"epoch": [], "values": []}) for run_id in ids},
            "notices": list(_notices(chosen)),
        }
    )


def _notices(chosen: list[Run]) -> Iterator[str]:
    if len(losses := sorted({run.loss for run in chosen})) > 1:
        yield f"The runs measure different losses ({listing(losses)}). Compare their scores."
    if len({run.provenance["data_hash"] for run in chosen}) > 1:
        yield "The runs used different data."
    elif len({run.provenance["split_hash"] for run in chosen}) > 1:
        yield "The runs split the data differently. Runs with the same seed have the same split."
    versions = {(run.rule, run.provenance["source_hash"]) for run in chosen}
    if len(versions) > len({run.rule for run in chosen}):
        yield "Runs of the same rule were trained by different versions of its code."
