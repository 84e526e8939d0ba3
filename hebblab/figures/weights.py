"""Figures of the arrays that a rule declares as weights: Hinton diagrams and pictures."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.figures.scene import RunScene, legible
from hebblab.plugin import Chart, Figure, charts

_SIDE, _MATRICES = 64, 8


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    if any(scene.state[name].size for name in scene.rule.weights):
        yield "weights", Figure("Hinton diagram", partial(_hinton, scene))
    if scene.picture and (name := fed_by_inputs(scene)):
        yield "weight_images", Figure("Weights as pictures", partial(_images, scene, name))


def fed_by_inputs(scene: RunScene) -> str | None:
    """The first matrix that has a row for each unit of a layer, and a column for each input."""
    for name, axes in scene.rule.weights.items():
        if axes[1:] == ("inputs",) and axes[0] != "inputs" and len(scene.state[name]):
            return name
    return None


def unit_names(scene: RunScene, layer: str, count: int) -> Sequence[str]:
    known = {"inputs": scene.inputs.names, "outputs": scene.outputs.names}.get(layer, ())
    return known if len(known) == count else [*map(str, range(count))]


def _images(scene: RunScene, name: str) -> Chart:
    assert scene.picture
    W, layer = scene.state[name], scene.rule.weights[name][0]
    captions = unit_names(scene, layer, len(W))
    captions = captions if layer == "outputs" else [f"unit {number}" for number in captions]
    if prototypes := scene.encoding.problem.task == "clustering":
        W = scene.inputs.unscaled(W)
    note = f"Each row of {name}, in the shape of the inputs."
    return charts.pictures([*W.reshape(-1, *scene.picture)], captions, note, signed=not prototypes)


def _hinton(scene: RunScene) -> Chart:
    """A vector over the rows of the matrix before it, such as its biases, joins that matrix."""
    declared, groups = scene.rule.weights, list[list[str]]()
    for name, axes in declared.items():
        before = declared[groups[-1][0]] if groups else ()
        if len(axes) == 1 and len(before) > 1 and axes == before[:1]:
            groups[-1].append(name)
        elif scene.state[name].size:
            groups.append([name])
    note = "A square's area shows a weight's size."
    note += " The inputs are scaled." * (scene.encoding.scale != "none")
    note += f" It shows {_MATRICES} of {len(groups)} matrices." * (len(groups) > _MATRICES)
    return {
        "description": note,
        "vconcat": [_matrix(scene, *group) for group in groups[:_MATRICES]],
        "resolve": {"scale": {"size": "independent"}},
    }


def _matrix(scene: RunScene, name: str, *vectors: str) -> Chart:
    axes, array = scene.rule.weights[name], scene.state[name]
    to, source = (axes[0], " × ".join(axes[1:])) if len(axes) > 1 else ("", "".join(axes))
    whole: NDArray[Any] = array.reshape(len(array) if to else 1, -1)
    rows = list(unit_names(scene, to, len(whole))[:_SIDE]) if to else [name]
    columns = legible([*unit_names(scene, source, whole.shape[1])[:_SIDE], *vectors])
    shown = np.column_stack([whole[:_SIDE, :_SIDE], *(scene.state[v][:_SIDE] for v in vectors)])
    largest, step = float(np.abs(shown).max()), int(np.clip(640 // max(shown.shape), 11, 30))
    about = f"largest size {largest:.3g}"
    if max(whole.shape) > _SIDE:
        about += ", in the first {} × {} of {:,} × {:,}".format(
            *whole[:_SIDE, :_SIDE].shape, *whole.shape
        )

    def side(field: str, labels: list[str], title: str, **more: object) -> Chart:
        guide: Chart = {"title": title or None, "ticks": False, "domain": False, "labelPadding": 4}
        guide |= {"labelLimit": 160, "labelFontSize": min(12, step - 2), **more}
        return {"field": field, "type": "nominal", "scale": {"domain": labels}, "axis": guide}

    x, y = ("source", columns, source), ("to", rows, to)
    if len(rows) > max(12, 2 * len(columns)):  # a page has more room across
        x, y = y, x
    upright = 6 * max(map(len, x[1])) < step
    return {
        "title": {"text": f"{', '.join([name, *vectors])}: {about}", "fontSize": 12, "offset": 6},
        "data": charts.records(
            to=[row for row in rows for _ in columns],
            source=columns * len(rows),
            weight=shown.ravel(),
            size=np.abs(shown).ravel(),
            sign=np.where(shown < 0, "negative", "positive").ravel(),
        ),
        "width": step * len(x[1]),
        "height": step * len(y[1]),
        "view": {"style": "blank"},
        "mark": {"type": "square", "opacity": 1, "aria": False},
        "encoding": {
            "x": side(*x, labelAngle=0 if upright else -90),
            "y": side(*y),
            "size": {"field": "size", "type": "quantitative", "legend": None}
            | {"scale": {"domain": [0, largest or 1], "range": [0, (step - 2) ** 2]}},
            "color": charts.colours("sign", None, ["positive", "negative"]),
            "tooltip": {"field": "weight", "type": "quantitative", "format": ".4~g"},
        },
    }
