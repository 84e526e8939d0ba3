"""The figures of a self-organising map, with each unit at its true place."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Chart, Figure, Scene, charts, prototypes

if TYPE_CHECKING:
    from .som import Som

_PLANES, _PLANE_CELLS, _STRIP = 12, 40_000, 20
# Tiles of side 2. A hexagon stands on a corner, and reaches 2/√3 from its centre.
_TILES = {
    "rectangular": "M-1,-1H1V1H-1Z",
    "hexagonal": "M0,-1.1547L1,-0.57735V0.57735L0,1.1547L-1,0.57735V-0.57735Z",
}


def figures(som: Som, scene: Scene) -> Mapping[str, Figure]:
    found = {
        "prototypes": Figure("The map over the data", partial(_net, som, scene), rows=True),
        "u_matrix": Figure("U-matrix", partial(_u_matrix, som, scene)),
        "hits": Figure("Hits", partial(_hits, som, scene), rows=True),
        "components": Figure("Component planes", partial(_components, som, scene)),
    }
    if scene.classes:
        found["labels"] = Figure("Labels", partial(_labels, som, scene), rows=True)
    if scene.picture and som.params.cols <= 12:
        found["weight_images"] = Figure("Prototypes as pictures", partial(_images, som, scene))
    return found


def _neighbours(som: Som) -> NDArray[np.intp]:
    """Each pair of units that lie 1 apart."""
    units, cols = len(som.places), som.params.cols
    steps = sorted({1, cols - 1, cols, cols + 1} - {0})
    pairs = np.array([(a, a + step) for step in steps for a in range(units - step)], np.intp)
    pairs = pairs.reshape(-1, 2)
    apart = np.linalg.norm(som.places[pairs[:, 0]] - som.places[pairs[:, 1]], axis=1)
    return pairs.compress(np.isclose(apart, 1), axis=0)


def _net(som: Som, scene: Scene) -> Chart:
    W, note = scene.state["W"], "Lines join the prototypes of units that are neighbours on the map."
    return charts.scatter(scene, note, prototypes=W, lines=W[_neighbours(som)])


def _images(som: Som, scene: Scene) -> Chart:
    images = [charts.folded(w, scene.picture) for w in scene.inputs.unscaled(scene.state["W"])]
    captions, note = [f"unit {k}" for k in range(len(images))], "The units, in the map's rows."
    return charts.pictures(images, captions, note, columns=som.params.cols)


def _map(som: Som, colour: Chart, side: int = 440, **columns: Any) -> Chart:
    """A tile for each unit. Both axes have the same scale, and a column `text` is written in."""
    x, y = som.places.T
    half = 1 / np.sqrt(3) if som.params.topology == "hexagonal" else 0.5
    wide, tall = x.max() + 1, y.max() + 2 * half
    step = min(side // 7, max(1, int(side / max(wide, tall))))
    width, height = round(wide * step), round(tall * step)
    shape = _TILES[som.params.topology]
    if min(som.params.rows, som.params.cols) == 1 and step < _STRIP:  # a long line is a thick strip
        x, y, half = np.arange(len(x), dtype=np.float64), np.zeros(len(x)), _STRIP / step / 2
        width, height, shape = len(x) * step, _STRIP, f"M-1,{-2 * half}H1V{2 * half}H-1Z"
    tile = {"type": "point", "shape": shape, "size": step**2, "filled": True}
    tile |= {"aria": False} | ({"style": "tile"} if step > 6 else {})
    tips = [{"field": name} for name in ("unit", *columns) if name != "text"]
    layers: list[Chart] = [{"mark": tile, "encoding": {**colour, "tooltip": tips}}]
    if "text" in columns and step >= 20:
        mark = {"type": "text", "limit": step - 3, "fontSize": min(12, max(8, step // 5))}
        layers.append({"mark": mark, "encoding": {"text": {"field": "text"}}})
    return {
        "data": charts.records(unit=range(len(x)), x=x, y=y, **columns),
        "width": width,
        "height": height,
        "encoding": {
            "x": charts.axis("x", None, (-0.5, width / step - 0.5)),
            "y": charts.axis("y", None, (height / step - half, -half)),
        },
        "layer": layers,
    }


def _heat(field: str, title: str | None, **legend: Any) -> Chart:
    scale = {"range": "heatmap", "zero": False, "nice": True}
    guide = {"title": title, "format": ".6~g", **legend}
    return {"color": {"field": field, "type": "quantitative", "scale": scale, "legend": guide}}


def _u_matrix(som: Som, scene: Scene) -> Chart:
    W, pairs = scene.state["W"], _neighbours(som)
    gaps = np.repeat([np.linalg.norm(W[a] - W[b]) for a, b in pairs], 2)
    sums, counts = (np.bincount(pairs.ravel(), w, len(W)) for w in (gaps, None))
    note = "The mean distance from a unit's prototype to its neighbours'. Ridges part clusters."
    distances = sums / np.maximum(counts, 1)
    return {"description": note} | _map(som, _heat("distance", "distance"), distance=distances)


def _winners(scene: Scene) -> NDArray[Any]:
    return prototypes.nearest(scene.train.data.inputs, scene.state["W"])[0][:, 0]


def _hits(som: Som, scene: Scene) -> Chart:
    winners = _winners(scene)
    hits = np.bincount(winners, minlength=len(som.places))
    note = "The training rows that each unit wins." + charts.sampled(
        len(winners), scene.train.total
    )
    shade = {"field": "hits", "type": "quantitative", "legend": {"title": "rows", "format": "d"}}
    colour = {"fillOpacity": shade | {"scale": {"zero": True, "range": [0.05, 0.7]}}}
    chart = _map(som, colour, hits=hits, text=[str(count or "") for count in hits])
    return {"description": note} | chart


def _labels(som: Som, scene: Scene) -> Chart:
    winners, given = _winners(scene), np.array(scene.train.labels)
    labels = [""] * len(som.places)
    for unit in np.unique(winners):
        kinds, counts = np.unique(given[winners == unit], return_counts=True)
        labels[unit] = str(kinds[counts.argmax()])
    known = dict.fromkeys([*scene.classes, *filter(None, labels)])
    colour = {"color": charts.colours("label", None, known)}
    if len(known) > charts.MOST_CLASSES:
        colour = {}
    chart = _map(som, {**colour, "fillOpacity": {"value": 0.45}}, label=labels, text=labels)
    tiles = chart["layer"][0]
    chart["layer"].insert(0, {"mark": tiles["mark"] | {"style": "blank"}})
    tiles["transform"] = [{"filter": {"field": "label", "gt": ""}}]
    note = "The commonest label among the rows that each unit wins. A blank unit wins none."
    return {"description": note + charts.sampled(len(winners), scene.train.total)} | chart


def _components(som: Som, scene: Scene) -> Chart:
    W, names = scene.state["W"], scene.inputs.names
    W = scene.inputs.unscaled(np.where(abs(W) < 1e-30, 0, W))  # or rounding would fill the scale
    count = min(len(names), _PLANES, _PLANE_CELLS // len(W))
    note = "One input's value in each prototype, in your own units."
    note += f" It shows the first {count} of {len(names):,} inputs." * (count < len(names))
    colour = _heat("value", None, gradientLength=90, gradientThickness=10)
    return {
        "description": note,
        "columns": 2 if count == 4 else 3,
        "concat": [
            _map(som, colour, 190, value=W[:, k])
            | {"title": {"text": names[k], "fontSize": 12, "offset": 4, "limit": 240}}
            for k in range(count)
        ],
        "resolve": {"scale": {"color": "independent"}},
    }
