"""The figures that experiments have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hebblab import drawing
from hebblab.plugin import Chart, charts

_FIT = {"usermeta": {"fit": True}}
"""A page may stretch this chart to its own width."""


def titled(title: str, chart: Mapping[str, Any], note: str | None = None) -> Chart:
    """A whole figure from a chart, or another's figure under a new heading."""
    earlier = " ".join(chart.get("title", {}).get("subtitle", ())) or chart.get("description", "")
    return drawing.whole(title, earlier if note is None else note, chart)


def lines(
    title: str,
    note: str,
    axes: tuple[str, str],
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    log: str = "",
    percent: bool = False,
) -> Chart:
    """A line for each series of x and y. `log` names the axes that are logarithmic, as "xy"."""
    xs, ys = ([np.asarray(pair[k], float) for pair in series.values()] for k in (0, 1))
    names = np.repeat(list(series), [len(x) for x in xs])
    channels = {name: charts.axis(name, title) for name, title in zip("xy", axes, strict=True)}
    channels["x"]["scale"]["nice"] = False
    channels["x"]["axis"]["tickCount"] = 8
    for name in log:
        channels[name]["scale"] = {"type": "log", "nice": False}
    if percent:
        channels["y"]["axis"]["format"] = "%"
    if all((x % 1 == 0).all() for x in xs):
        channels["x"]["axis"] |= drawing.WHOLE_TICKS
    if len(series) > 1:
        channels["color"] = charts.colours("series", None, series)
    chart = {
        "data": charts.records(x=np.concatenate(xs), y=np.concatenate(ys), series=names),
        "width": 480,
        "height": 280,
        "mark": {"type": "line", "point": max(map(len, xs)) <= 30},
        "encoding": channels,
    }
    return titled(title, chart | _FIT, note)


def dots(
    title: str,
    note: str,
    axis: str,
    groups: Mapping[str, ArrayLike],
    marks: Mapping[str, Sequence[float | None]] | None = None,
    *,
    percent: bool = True,
) -> Chart:
    """A row for each group, with a dot for each value. `marks` give other values for each row."""
    values = [np.asarray(own, float) for own in groups.values()]
    marked = {"observed mean": [float(own.mean()) for own in values], **(marks or {})}
    x = charts.axis("value", axis)
    x["axis"] |= {"format": "%"} if percent else {}
    x["scale"]["nice"] = False
    rows: Chart = {"field": "group", "type": "nominal", "title": None, "axis": {"offset": 10}}
    rows["scale"] = {"domain": list(groups)}
    each = {
        "data": charts.records(
            group=np.repeat(list(groups), [*map(len, values)]), value=np.concatenate(values)
        ),
        "mark": {"type": "circle", "style": "faint", "opacity": 0.4, "size": 50},
    }
    ticks = {
        "data": charts.records(
            group=list(groups) * len(marked),
            value=[value for own in marked.values() for value in own],
            kind=np.repeat(list(marked), len(groups)),
        ),
        "mark": {"type": "tick", "thickness": 3, "size": 22, "opacity": 1},
        "encoding": {"color": charts.colours("kind", None, marked)},
    }
    chart = {"width": 420, "height": {"step": 32}, "encoding": {"x": x, "y": rows}}
    return titled(title, chart | _FIT | {"layer": [each, ticks]}, note)
