"""The error surface of a linear unit, with the path that its weights took."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hebblab.plugin import Chart, Figure, Scene, charts

if TYPE_CHECKING:
    from .widrow_hoff import WidrowHoff

_CELLS, _BANDS, _EPOCHS = 200, 12, 200


def figures(rule: WidrowHoff, scene: Scene) -> Mapping[str, Figure]:
    if scene.state["W"].shape not in ((1, 1), (1, 2)):
        return {}
    return {"error_surface": Figure("Error surface", partial(_surface, scene), rows=True)}


def _surface(scene: Scene) -> Chart:
    """Over the first two of the weights and the bias. A third stays at its last value."""
    data, history = scene.train.data, scene.history(_EPOCHS)
    path = np.array([[*s["W"][0], *s["b"]] for s in history.values() or [scene.state]], np.float64)
    X = np.column_stack([data.inputs, np.ones(len(data))]).astype(np.float64)
    X, t = X[:, :2], data.targets[:, 0] - X[:, 2:] @ path[-1, 2:]
    path, best = path[:, :2], np.linalg.lstsq(X, t)[0]
    low, high = np.minimum(path.min(axis=0), best), np.maximum(path.max(axis=0), best)
    reach = 0.8 * ((high - low).max() or 1.0)
    ranges = ((low + high) / 2)[:, None] + [-reach, reach]
    middles = (a + (np.arange(_CELLS) + 0.5) / _CELLS * (b - a) for a, b in ranges)
    away = np.stack(np.meshgrid(*middles), axis=-1) - best
    least = np.square(t - X @ best).mean() / 2
    rise = np.sqrt((away @ (X.T @ X / len(X)) * away).sum(axis=-1).clip(0) / 2)
    band = rise.max() / _BANDS or 1.0
    surface = charts.regions(least + (rise // band * band) ** 2, *ranges)
    surface["encoding"]["color"] = {"field": "value", "type": "quantitative"} | {
        "scale": {"type": "sqrt", "range": "heatmap", "zero": False},
        "legend": {"title": "loss", "format": ".6~g", "gradientOpacity": 0.7},
    }
    surface["mark"]["opacity"] = 0.7
    steps = {
        "data": charts.records(x=path[:, 0], y=path[:, 1], epoch=list(history) or [None]),
        "mark": {"type": "line", "style": "ink", "strokeWidth": 1.5}
        | {"point": {"style": "ink", "size": 16}},
        "encoding": {"order": {"field": "epoch", "type": "quantitative"}},
    }
    words = ["start", "least loss"][not history :]
    ends = np.array([path[0], best])[not history :]
    marks = charts.records(x=ends[:, 0], y=ends[:, 1], text=words)
    names = [*(f"weight from {name}" for name in scene.inputs.names), "bias"]
    note = "The line joins the weights from epoch to epoch." if history else "The dot is the end."
    note += " The path is left out, as no quick replay leads here." * (not history)
    note += " The surface is for the last bias." * (len(names) > 2 and bool(scene.state["b"][0]))
    note += " The weights are for scaled inputs." * bool((scene.inputs.spreads != 1).any())
    axes = zip("xy", names, ranges, strict=False)
    return {
        "description": note + charts.sampled(len(data), scene.train.total),
        "width": 400,
        "height": 400,
        "encoding": {field: charts.axis(field, name, span) for field, name, span in axes},
        "layer": [
            surface,
            steps,
            {"data": marks, "mark": {"type": "point", "style": "ink", "size": 180}},
            {
                "data": marks,
                "mark": {"type": "text", "dy": -16, "fontSize": 12},
                "encoding": {"text": {"field": "text"}},
            },
        ],
    }
