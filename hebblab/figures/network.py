"""A drawing of a network: its units in layers, and a line for each weight."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hebblab.errors import listing
from hebblab.figures.scene import RunScene
from hebblab.figures.weights import unit_names
from hebblab.plugin import Chart, Figure, charts

_UNITS, _IN_RING, _MATRICES = 32, 16, 8
_WIDTH = 400

Places = dict[str, list[tuple[float, float]]]
"""Each layer's units, across and down, from 0 to 1."""


class Link(NamedTuple):
    matrix: str
    source: str
    to: str


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    if links := _links(scene):
        yield "network", Figure("Network", partial(_network, scene, links))


def _links(scene: RunScene) -> list[Link]:
    """The first matrix between each two layers. One that leads nowhere holds no connections."""
    found: dict[tuple[str, ...], Link] = {}
    for name, axes in scene.rule.weights.items():
        if len(axes) == 2 and scene.state[name].size:
            found.setdefault(axes, Link(name, axes[1], axes[0]))
    onward = {"outputs", *(link.source for link in found.values())}
    links = [link for link in found.values() if link.source == "inputs" or link.to in onward]
    return sorted(links, key=lambda link: link.source != "inputs")[:_MATRICES]


def _network(scene: RunScene, links: list[Link]) -> Chart:
    ring = all(link.source == link.to for link in links) and len(links) == 1
    if not ring:  # a layer that feeds itself is drawn twice, as Elman did
        links = [
            link._replace(source=f"{link.to}, a step ago") if link.source == link.to else link
            for link in links
        ]
    sizes: dict[str, int] = {}
    for link in links:
        rows, columns = scene.state[link.matrix].shape
        sizes |= {link.source: columns, link.to: rows}
    most = _IN_RING if ring else _UNITS
    shown = {layer: min(size, most) for layer, size in sizes.items()}
    places, height = _ring(shown) if ring else _columns(shown, links)
    named = {"inputs": -1, "outputs": 1} if not ring else {}
    names = {layer: unit_names(scene, layer, size)[:_UNITS] for layer, size in sizes.items()}

    edges, largest = _edges(scene, links, places, most)
    units = [
        {"x": place[0], "y": place[1], "unit": name, "layer": layer, "bias": bias}
        for layer in shown
        for place, name, bias in zip(
            places[layer], names[layer], _biases(scene, layer), strict=False
        )
    ]
    step = height / max(shown.values())
    circles = {
        "data": {"values": units},
        "mark": {"type": "circle", "style": ["blank", "outlined"], "opacity": 1, "aria": False}
        | {"size": 110 if ring else min(0.75 * step, 22) ** 2},
        "encoding": {"tooltip": [{"field": "layer"}, {"field": "unit"}, _number("bias")]},
    }
    words = [
        _words([unit for unit in units if unit["layer"] == layer], "unit")
        | {"mark": _beside(side, step)}
        for layer, side in named.items()
        if layer in shown
    ]
    above = {"type": "text", "style": "faint", "dy": -min(step, 30) / 2 - 8, "fontSize": 12}
    note = f"A line's width shows a weight's size, of which the largest is {largest:.3g}."
    note += f" It shows the first {most} units of a layer." * (max(sizes.values()) > most)
    drawn, rule = {link.matrix for link in links}, scene.rule
    rest = [name for name in rule.connections if len(rule.weights[name]) == 2 and name not in drawn]
    rest = [name for name in rest if scene.state[name].size]
    note += f" It leaves out {listing(rest)}." * bool(rest)
    note += " Layers that are not fully connected are left out." * any(
        len(axes) > 2 for axes in scene.rule.weights.values()
    )
    return {
        "description": note,
        "width": height if ring else _WIDTH,
        "height": height,
        "encoding": {"x": charts.axis("x", None, (0, 1)), "y": charts.axis("y", None, (1, 0))},
        "layer": [
            edges,
            circles,
            *words,
            _words([*_headings(places, sizes)], "layer") | {"mark": above},
        ],
    }


def _edges(scene: RunScene, links: list[Link], places: Places, most: int) -> tuple[Chart, float]:
    """The lines, and the size of the largest weight among them."""
    lines = [
        (*places[source][j], *places[to][i], float(w), f"{matrix}[{i}, {j}]")
        for matrix, source, to in links
        for (i, j), w in np.ndenumerate(scene.state[matrix][:most, :most])
    ]
    lines.sort(key=lambda line: abs(line[4]))  # the strongest are drawn on top
    x, y, x2, y2, weight, between = zip(*lines, strict=True)
    largest = max(map(abs, weight))
    # An earlier epoch has the scale of the last, so that weights are seen to grow.
    final = scene.subject.final or scene.state
    scale = max(largest, *(np.abs(final[link.matrix][:most, :most]).max() for link in links))
    sized = {"field": "size", "type": "quantitative", "legend": None}
    domain = [0, float(scale) if 0 < scale < np.inf else 1]
    edges = {
        "data": charts.records(x=x, y=y, x2=x2, y2=y2, weight=weight, between=between),
        "transform": [
            {"calculate": "abs(datum.weight)", "as": "size"},
            {"calculate": "datum.weight < 0 ? 'negative' : 'positive'", "as": "sign"},
        ],
        "mark": {"type": "rule", "aria": False},
        "encoding": {
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "color": charts.colours("sign", None, ["positive", "negative"])
            | {"legend": {"title": None, "orient": "bottom", "symbolType": "stroke"}},
            "size": sized
            | {"scale": {"domain": domain, "range": [0.2, 7 if len(lines) < 60 else 2.5]}},
            "opacity": sized | {"scale": {"domain": domain, "range": [0.25, 1]}},
            "tooltip": [{"field": "between", "title": "entry"}, _number("weight")],
        },
    }
    return edges, largest


def _headings(places: Places, sizes: dict[str, int]) -> Iterator[dict[str, Any]]:
    """A column's first heading is level with the others, and so clear of the lines."""
    firsts = [units[0] for units in places.values()]
    for layer, ((x, y), *_) in places.items():
        below = any(across == x and down < y for across, down in firsts)
        y = y if below else min(down for _, down in firsts)
        yield {"x": x, "y": y, "layer": f"{layer} ({sizes[layer]:,})"}


def _number(field: str) -> Chart:
    return {"field": field, "type": "quantitative", "format": ".4~g"}


def _words(rows: list[dict[str, Any]], field: str) -> Chart:
    return {"data": {"values": rows}, "encoding": {"text": {"field": field}}}


def _beside(side: int, step: float) -> Chart:
    place = {"align": "left" if side > 0 else "right", "dx": side * (min(0.4 * step, 11) + 6)}
    return {"type": "text", "limit": 130, "fontSize": min(12, step - 1), **place}


def _biases(scene: RunScene, layer: str) -> list[float | None]:
    """A vector over a layer's units is taken for their biases if it is named as one is."""
    for name, axes in scene.rule.weights.items():
        if axes == (layer,) and name.startswith("b"):
            return [b if np.isfinite(b) else None for b in scene.state[name][:_UNITS].tolist()]
    return [None] * _UNITS


def _ring(shown: dict[str, int]) -> tuple[Places, int]:
    [(layer, count)] = shown.items()
    turns = 2 * np.pi * np.arange(count) / count
    x, y = (0.5 + 0.48 * np.sin(turns)).round(4), (0.5 - 0.48 * np.cos(turns)).round(4)
    return {layer: list(zip(x.tolist(), y.tolist(), strict=True))}, 360


def _columns(shown: dict[str, int], links: list[Link]) -> tuple[Places, int]:
    """A layer stands one column past those that feed it. Layers in one column are stacked."""
    depth = dict.fromkeys(shown, 0)
    for link in links:
        depth[link.to] = max(depth[link.to], depth[link.source] + 1)
    columns: dict[int, list[str]] = {}
    for layer in sorted(shown, key=depth.__getitem__):
        columns.setdefault(depth[layer], []).append(layer)
    gap, places = 3, {}
    slots = [sum(shown[layer] + gap for layer in own) - gap for own in columns.values()]
    height = int(np.clip(60 * max(slots), 240, max(380, 9 * max(slots))))
    for at, (own, count) in enumerate(zip(columns.values(), slots, strict=True)):
        step, first = min(1 / count, 70 / height), -(count - 1) / 2
        for layer in own:
            x = at / (len(columns) - 1)
            places[layer] = [(x, round(0.5 + (first + k) * step, 4)) for k in range(shown[layer])]
            first += shown[layer] + gap
    return places, height
