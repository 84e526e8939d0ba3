"""Figures of a network among its patterns: boundaries, fits, prototypes and recall."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hebblab.figures.scene import RunScene
from hebblab.figures.weights import fed_by_inputs
from hebblab.plugin import Chart, Figure, Patterns, Rows, Sequences, charts

_POINTS, _TARGETS, _STEPS, _MEMORIES = 1500, 4, 300, 6


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    problem, (_, outputs) = scene.encoding.problem, scene.encoding.sizes
    if problem.task == "classification":
        kinds = len(scene.classes) or 2 ** min(outputs, 10)
        if kinds <= charts.MOST_CLASSES and not scene.encoding.bits:
            note = "The shading is the network's answer."
            draw = partial(charts.scatter, scene, note, regions=True)
            yield "boundary", Figure("Decision boundary", draw, rows=True)
    elif problem.task == "regression":
        yield "fit", Figure("Fit", partial(fit, scene), rows=True)
    elif problem.task == "clustering" and (name := fed_by_inputs(scene)):
        note = f"The diamonds are the rows of {name}."
        draw = partial(charts.scatter, scene, note, prototypes=scene.state[name])
        yield "prototypes", Figure("Prototypes over the data", draw, rows=True)
    elif problem.task == "memory" and scene.encoding.bits:
        yield "recall", Figure("Recall from noisy cues", partial(_recall, scene), rows=True)


def _values(scene: RunScene, data: Patterns | Sequences) -> NDArray[np.float64]:
    return scene.outputs.unscaled(np.vstack([p.outputs for _, p in scene.predictions(data)]))


def fit(scene: RunScene) -> Chart:
    """Against time for a series, against the input if there is one, or else against the truth."""
    encoding, names = scene.encoding, scene.outputs.names
    if encoding.problem.task == "sequence" or encoding.source.in_order:
        rows = scene.test or scene.train
        note = f"The first {'test' if scene.test else 'training'} steps, each predicted from the "
        note, panels = note + "true steps before it.", _over_time(scene, rows)
    else:
        note, panels = _against(scene)
    note += f" It shows {_TARGETS} of {len(names):,} targets." * (len(names) > _TARGETS)
    return {"description": note, "concat": panels, "columns": 2 if "layer" in panels[0] else 1}


def _over_time(scene: RunScene, rows: Rows) -> list[Chart]:
    true = scene.outputs.unscaled(rows.data.targets[:_STEPS])
    both, count = np.vstack([true, _values(scene, rows.data)[:_STEPS]]), len(true)
    lines, steps = ["true", "predicted"], np.tile(np.arange(count) + 1, 2)
    return [
        {
            "data": charts.records(step=steps, y=both[:, k], line=np.repeat(lines, count)),
            "width": 560,
            "height": 200,
            "mark": {"type": "line", "point": count < 30},
            "encoding": {
                "x": charts.axis("step", "step", (0, count + 1)),
                "y": charts.axis("y", name),
                "color": charts.colours("line", None, lines),
                "strokeWidth": {"field": "line", "scale": {"domain": lines, "range": [3.5, 1.5]}},
            },
        }
        for k, name in enumerate(scene.outputs.names[:_TARGETS])
    ]


def _against(scene: RunScene) -> tuple[str, list[Chart]]:
    parts = {"training": scene.train} | ({"test": scene.test} if scene.test else {})
    total, blocks, kinds = sum(rows.total for rows in parts.values()), [], []
    for kind, rows in parts.items():
        kept = charts.spaced(len(rows.data), max(1, _POINTS * rows.total // total))
        blocks.append((rows.data.inputs[kept], rows.data.targets[kept]))
        kinds += [kind] * len(kept)
    data = Patterns(*(np.vstack(arrays) for arrays in zip(*blocks, strict=True)))
    true, curve = scene.outputs.unscaled(data.targets), data.inputs.shape[1] == 1
    if curve:
        along = np.linspace(data.inputs.min(axis=0), data.inputs.max(axis=0), 300, dtype=np.float32)
        outputs = _values(scene, Patterns(along, along[:, :0]))
        note = "The line is the network's output."
    else:
        outputs, note = _values(scene, data), "A row on the line is predicted exactly."
    panels, side = [], 400 if true.shape[1] == 1 else 260
    for k, name in enumerate(scene.outputs.names[:_TARGETS]):
        if curve:
            titles = scene.inputs.names[0], name
            points = scene.inputs.unscaled(data.inputs)[:, 0], true[:, k]
            line = scene.inputs.unscaled(along)[:, 0], outputs[:, k]
        else:
            titles, points = (f"true {name}", f"predicted {name}"), (true[:, k], outputs[:, k])
            line = (np.array([np.nanmin(points), np.nanmax(points)]),) * 2
        dots = {
            "data": charts.records(x=points[0], y=points[1], rows=kinds),
            "mark": {"type": "circle", "size": 30, "opacity": 0.7, "aria": False},
            "encoding": {"color": charts.colours("rows", None, parts)},
        }
        ruled = {
            "data": charts.records(x=line[0], y=line[1]),
            "mark": {"type": "line", "style": "ink", "strokeWidth": 1.5},
        }
        axes = {field: charts.axis(field, title) for field, title in zip("xy", titles, strict=True)}
        panels.append({"width": side, "height": side, "encoding": axes, "layer": [dots, ruled]})
    return note + charts.sampled(len(kinds), total), panels


def _recall(scene: RunScene) -> Chart:
    rows, off = scene.train, -1 if scene.encoding.coding.inputs == "bipolar" else 0
    stored = rows.data.inputs[:_MEMORIES]
    cues = charts.corrupted(stored, off)
    [(_, prediction)] = scene.predictions(Patterns(cues, cues[:, :0]))
    on, images, captions = scene.encoding.switched_on, [], []
    for at, three in enumerate(zip(on(stored), on(cues), on(prediction.outputs), strict=True)):
        images += [charts.folded(bits, scene.picture) for bits in three]
        flipped, wrong = (np.count_nonzero(bits != three[0]) for bits in three[1:])
        name = rows.labels[at] if rows.labels else f"pattern {at + 1}"
        captions += [name, f"cue: {flipped} wrong", f"end: {wrong} wrong"]
    note = "Stored patterns, each with a cue and what the network recalls from it."
    note += charts.sampled(len(stored), rows.total)
    return charts.pictures(images, captions, note, columns=3 if len(stored) == 1 else 6)
