"""Comparisons as Vega-Lite specs. Users' text goes in only as data, never as an expression."""

import math
from collections.abc import Mapping
from typing import Any

from hebblab.drawing import WHOLE_TICKS, figure
from hebblab.errors import BadInput
from hebblab.studies.conditions import is_loss

MOST_CURVES, MOST_ROWS = 20, 200


def _label(condition: Mapping[str, Any]) -> str:
    lost = [f"{condition[why]} {why}" for why in ("diverged", "failed") if condition[why]]
    counts = ", ".join([f"n = {condition['n']}", *lost])
    return f"{condition['name']} ({counts})"


def _conditions(result: Mapping[str, Any], most: int) -> list[Any]:
    conditions: list[Any] = result["conditions"]
    if len(conditions) > most:
        raise BadInput(
            "runs",
            f"{len(conditions):,} conditions are too many for one figure. Choose up to {most}, "
            "with a filter such as `where`.",
        )
    return conditions


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def curves_figure(curves: Mapping[str, Any]) -> dict[str, Any]:
    conditions, metric = _conditions(curves, MOST_CURVES), curves["metric"]
    losses = {one["loss"] for one in conditions if one["n"]} if is_loss(metric) else set()
    rows = [
        {
            "condition": _label(one),
            "loss": one["loss"],
            "epoch": epoch,
            "mean": _finite(one["mean"][at]),
            "low": _finite(one["low"] and one["low"][at]),
            "high": _finite(one["high"] and one["high"][at]),
        }
        for one in conditions
        for at, epoch in enumerate(one["epoch"])
    ]
    means = [row["mean"] for row in rows if row["mean"] is not None]
    # Losses fall by decades, which a linear axis would flatten into the floor.
    log = bool(means) and min(means) > 0 and max(means) > 100 * min(means)
    for row in rows:
        if log and row["low"] is not None:
            row["low"] = max(row["low"], min(means) / 2)
    y = {
        "type": "quantitative",
        "title": f"{metric} ({min(losses)})" if len(losses) == 1 else metric,
        "scale": {"type": "log", "nice": False} if log else {"zero": False},
    }
    labels = [*map(_label, conditions)]
    chart: dict[str, Any] = {
        "width": 520,
        "height": 320 if len(losses) < 2 else 200,
        "encoding": {
            "x": {"field": "epoch", "type": "quantitative", "axis": WHOLE_TICKS},
            "color": {"field": "condition", "title": None, "scale": {"domain": labels}},
        },
        "layer": [
            {
                "mark": {"type": "area", "opacity": 0.2},
                "encoding": {"y": {"field": "low", **y}, "y2": {"field": "high"}},
            },
            {
                "mark": {"type": "line", "point": any(len(c["epoch"]) == 1 for c in conditions)},
                "encoding": {"y": {"field": "mean", **y}},
            },
        ],
    }
    if len(losses) > 1:  # different losses never share an axis
        apart = {"scale": {"y": "independent"}}
        chart = {
            "facet": {"row": {"field": "loss", "title": None}},
            "spec": chart,
            "resolve": apart,
        }
    subtitle = "Bands are 95% intervals. A run that stopped early counts with its last value."
    return figure("Mean learning curves", subtitle, rows, chart)


def scores_figure(comparison: Mapping[str, Any]) -> dict[str, Any]:
    conditions = _conditions(comparison, MOST_ROWS)
    rows = [
        {"condition": _label(one), "mean": one["mean"]}
        | dict(zip(("low", "high"), one["ci"] or (None, None), strict=True))
        for one in conditions
    ]
    x = {"type": "quantitative", "title": comparison["metric"], "scale": {"zero": False}}
    order = {"domain": [row["condition"] for row in rows]}
    chart = {
        "width": 420,
        "height": {"step": 28},
        "encoding": {"y": {"field": "condition", "type": "nominal", "title": None, "scale": order}},
        "layer": [
            {"mark": "rule", "encoding": {"x": {"field": "low", **x}, "x2": {"field": "high"}}},
            {"mark": {"type": "point", "filled": True}, "encoding": {"x": {"field": "mean", **x}}},
        ],
    }
    return figure("Mean scores", "Lines are 95% intervals.", rows, chart)
