"""Drawing a probe's main table, for one run or for a study's conditions."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from hebblab.plugin import Chart, charts
from hebblab.probes.findings import Finding, Group, Plot, Sheets, pooled, titled
from hebblab.reports import Table

MOST_CONDITIONS = charts.MOST_CLASSES
_BARS, _PIXELS = 40, 26_000


def of_a_run(name: str, finding: Finding) -> Sheets:
    rows, plot = finding["rows"], finding["plot"]
    varied = any(row.get("least") != row.get("most") for row in rows)
    band = ("least", "most") if varied and not _as_picture(plot) else None
    note = plot["note"] + " The mean of the repeats is shown with their range." * bool(band)
    chart = _chart(rows, plot, band) | {"description": note}
    return Sheets({name: rows}, {name: titled(plot["title"], chart)})


def of_a_study(name: str, groups: Sequence[Group]) -> Sheets:
    """Conditions whose axes mean different things get a panel each."""
    panels: dict[tuple[Any, ...], tuple[Plot, Table]] = {}
    table, runs = [], []
    for at, group in enumerate(groups):
        first = group.members[0].finding
        plot, metric = first["plot"], first["settings"].get("metric")
        rows = [row | ({"metric": metric} if metric else {}) for row in pooled(group, plot)]
        table += rows
        if at < MOST_CONDITIONS:
            axes = plot["x_title"], plot["y_title"], plot["kind"], str(plot.get("picture"))
            panels.setdefault(axes, (plot, []))[1].extend(rows)
        runs += [
            {"condition": group.name, **member.place, **row}
            for member in group.members
            for row in member.finding["rows"]
        ]
    drawn = [_chart(rows, plot, ("low", "high")) for plot, rows in panels.values()]
    apart: Chart = {"vconcat": drawn, "resolve": {"scale": {"color": "independent"}}}
    chart = drawn[0] if len(drawn) == 1 else apart
    plot = groups[0].members[0].finding["plot"]
    note = f"{plot['note']} Means over each condition's runs"
    note += "." if _as_picture(plot) else ", with 95% intervals."
    note += f" It shows {MOST_CONDITIONS} of the conditions." * (len(groups) > MOST_CONDITIONS)
    figure = titled(plot["title"], chart | {"description": note})
    return Sheets({name: table, "runs": runs}, {name: figure})


def _as_picture(plot: Plot) -> bool:
    return 0 < prod(plot.get("picture") or [0]) <= _PIXELS


def _chart(rows: Table, plot: Plot, band: tuple[str, str] | None) -> Chart:
    """Users' text goes in only as data, under fixed names."""
    low, high = band or ("", "")
    points: Table = [
        {"x": row[plot["keys"][0]], "label": row[plot["keys"][-1]], "y": row[plot["value"]]}
        | {"low": row.get(low), "high": row.get(high)}
        | {"condition": row.get("condition"), "series": row.get(plot.get("series", ""))}
        for row in rows
    ]
    for point, end in product(points, ("low", "high")) if plot.get("fraction") else ():
        point[end] = point[end] and min(1, max(0, point[end]))
    if _as_picture(plot):
        return _pictures(points, plot)
    if plot["kind"] == "lines" or len({point["x"] for point in points}) > _BARS:
        return _lines(points, plot, bool(band))
    return _bars(points, plot, bool(band))


def _distinct(points: Table, field: str) -> list[Any]:
    return [value for value in dict.fromkeys(point[field] for point in points) if value is not None]


def _lines(points: Table, plot: Plot, banded: bool) -> Chart:
    conditions, series = _distinct(points, "condition"), _distinct(points, "series")
    xs, y = _distinct(points, "x"), charts.axis("y", plot["y_title"])
    x = charts.axis("x", plot["x_title"], (min(xs), max(xs)) if len(xs) > 1 else None)
    if all(isinstance(one, int) for one in xs):
        x["axis"] |= {"format": "d", "tickCount": min(10, max(1, max(xs) - min(xs)))}
    shared: Chart = {"x": x}
    line: Chart = {"mark": {"type": "line"}, "encoding": {"y": y}}
    if conditions or series:
        shared["color"] = charts.colours(
            "condition" if conditions else "series", None, conditions or series
        )
    if conditions and series:
        shared["detail"] = {"field": "series"}
        dashes = {"field": "series", "scale": {"domain": series}, "legend": {"title": None}}
        line["encoding"]["strokeDash"] = dashes
    band = {
        "mark": {"type": "area", "opacity": 0.2, "aria": False},
        "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}},
    }
    dots = {"mark": {"type": "circle", "size": 30, "opacity": 1}, "encoding": {"y": y}}
    joined = plot["kind"] != "bars"  # too many for bars, but in no order that a line could follow
    layers = [band] * banded + [line] * joined + [dots] * (len(xs) <= 30 or not joined)
    size = {"width": 520, "height": 300}
    return {"data": {"values": points}, **size, "encoding": shared, "layer": layers}


def _bars(points: Table, plot: Plot, banded: bool) -> Chart:
    conditions, labels = _distinct(points, "condition"), _distinct(points, "label")
    if plot["kind"] == "ranking":
        labels.sort(key=lambda label: -sum(p["y"] or 0 for p in points if p["label"] == label))
    names = {"field": "label", "type": "nominal", "scale": {"domain": labels}}
    shared: Chart = {"y": names | {"axis": {"title": plot["x_title"].removesuffix(" number")}}}
    x = charts.axis("y", plot["y_title"]) | {"scale": {"zero": True}, "stack": None}
    bars: Chart = {"mark": "bar", "encoding": {"x": x}}
    if conditions:
        bars["encoding"]["color"] = charts.colours("condition", None, conditions)
        shared["yOffset"] = {"field": "condition", "scale": {"domain": conditions}}
    ranges = {
        "mark": {"type": "rule", "style": "ink", "strokeWidth": 1.2, "aria": False},
        "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
    }
    return {
        "data": {"values": points},
        "width": 440,
        "height": len(labels) * (10 + 12 * max(1, len(conditions))),
        "encoding": shared,
        "layer": [bars] + [ranges] * banded,
    }


def _pictures(points: Table, plot: Plot) -> Chart:
    """A picture for each condition, as far as there is room."""
    tall, wide = plot["picture"] or (1, 1)
    conditions = _distinct(points, "condition")[: max(1, _PIXELS // (tall * wide))]
    size = max(abs(point["y"] or 0) for point in points) or 1.0
    scale = {"range": "diverging", "domain": [-size, size], "domainMid": 0}
    pixel, panels = max(2, (400 if len(conditions) < 2 else 200) // max(tall, wide)), []
    for condition in conditions or [None]:
        own = [point for point in points if point["condition"] == condition]
        row, column = np.divmod([point["x"] - 1 for point in own], wide)
        cells = charts.records(row=row, column=column, y=[point["y"] for point in own])
        shade = {"field": "y", "type": "quantitative", "scale": scale}
        panels.append(
            ({"title": {"text": condition, "fontSize": 12}} if condition else {})
            | {"data": cells, "width": wide * pixel, "height": tall * pixel}
            | {"mark": {"type": "rect", "aria": False}}
            | {
                "encoding": {
                    "x": {"field": "column", "type": "ordinal", "axis": None},
                    "y": {"field": "row", "type": "ordinal", "axis": None},
                    "color": shade | {"legend": {"title": plot["y_title"]}},
                }
            }
        )
    return {"concat": panels, "columns": 3}
