"""Several runs' curves on the same axes."""

from collections.abc import Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.drawing import COLOURS, WHOLE_TICKS
from hebblab.figures.learning import value_axis
from hebblab.plugin import Chart, charts


class Line(NamedTuple):
    run: str
    kind: str
    """What the run has in common with those that differ from it only in seed."""
    measure: str
    """Lines that measure different things never share an axis."""
    epoch: NDArray[np.intp]
    values: NDArray[np.float64]


def overlaid(lines: Sequence[Line]) -> Chart:
    """Each run has its own colour while there are few, and otherwise each kind of run."""
    by = "run" if len(lines) <= 8 else "kind"
    colour = charts.colours(by, None, [getattr(line, by) for line in lines])
    if len(colour["scale"]["domain"]) > len(COLOURS):  # colours then repeat, and name nothing
        colour["legend"] = None
    panels: dict[str, list[Line]] = {}
    for line in lines:
        panels.setdefault(line.measure, []).append(line)
    height = 340 if len(panels) == 1 else 220
    return {"vconcat": [_panel(own, title, colour, height) for title, own in panels.items()]}


def _panel(lines: list[Line], title: str, colour: Chart, height: int) -> Chart:
    # A row for each run, unfolded by the browser, is a fraction of the size of one for each point.
    rows: list[dict[str, Any]] = [
        {"run": line.run, "kind": line.kind, "epoch": line.epoch.tolist()}
        | {"value": [float(f"{v:.7g}") if isfinite(v) else None for v in line.values.tolist()]}
        for line in lines
    ]
    x = charts.axis("epoch", "epoch")
    x["axis"] |= WHOLE_TICKS
    x["scale"]["nice"], few = False, len(lines) <= 8
    dots = min(len(line.epoch) for line in lines) == 1
    return {
        "data": {"values": rows},
        "transform": [{"flatten": ["epoch", "value"]}],
        "width": 640,
        "height": height,
        "mark": {"type": "line", "aria": False, "point": dots, "strokeJoin": "round"}
        | {"strokeWidth": 2 if few else 1.2, "opacity": 1 if few else 0.7},
        "encoding": {
            "x": x,
            "y": value_axis(np.concatenate([line.values for line in lines]), title),
            "color": colour,
            "detail": {"field": "run"},
            "tooltip": {"field": "run"},
        },
    }
