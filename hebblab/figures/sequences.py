"""Figures of a network that reads sequences: its errors, and the path of its activation."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from hebblab.figures import patterns
from hebblab.figures.scene import RunScene
from hebblab.plugin import Chart, Figure, Rule, Sequences, Units, charts

_STEPS, _POSITIONS, _PATH, _CLOUD = 50, 200, 10, 400


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    if scene.encoding.problem.targets == "values":
        yield "fit", Figure("Fit", partial(patterns.fit, scene), rows=True)
    yield "errors", Figure("Error by position", partial(_errors, scene), rows=True)
    if type(scene.rule).step is not Rule.step:
        yield "trajectory", Figure("Hidden trajectory", partial(_trajectory, scene), rows=True)


def _errors(scene: RunScene) -> Chart:
    rows = scene.test or scene.train
    data, blocks = rows.data, []
    assert isinstance(data, Sequences)
    for some, prediction in scene.predictions(data):
        targets = data.targets[some]
        targets = scene.encoding.class_targets(targets) if targets.ndim == 1 else targets
        errors = (prediction.outputs - targets) * scene.outputs.spreads
        blocks.append(np.sqrt(np.square(errors).mean(axis=1)))
    errors, lengths = np.concatenate(blocks), np.diff(data.starts)
    which = np.repeat(np.arange(data.count), lengths)
    y, count = charts.axis("error", "root mean square error"), min(len(errors), _STEPS)
    y["scale"]["zero"] = True
    symbols = {"symbol": rows.labels[:count]} if rows.labels else {}
    layers: list[Chart] = [
        {"mark": {"type": "line", "point": {"size": 24}}, "encoding": {"detail": {"field": "of"}}}
    ]
    if rows.labels:
        long = max(map(len, rows.labels[:count])) > 2
        turned = {"angle": 270, "align": "left", "dx": 7, "limit": 70} if long else {"dy": -11}
        layers.append(
            {"mark": {"type": "text", **turned}, "encoding": {"text": {"field": "symbol"}}}
        )
        y["scale"] |= {"domain": [0, 1.25 * float(np.nanmax(errors[:count], initial=1e-9))]}
    first = {
        "data": charts.records(
            step=range(1, count + 1), error=errors[:count], of=which[:count], **symbols
        ),
        "encoding": {"x": _whole("step", "step", count), "y": y},
        "layer": layers,
    }
    panels: list[Chart] = [first]
    note = f"The first {'test' if scene.test else 'training'} steps"
    note += ", each marked with the symbol that was to be predicted." if symbols else "."
    if data.count > 1:
        position = np.arange(len(errors)) - data.starts[which]
        means = (np.bincount(position, errors) / np.bincount(position))[:_POSITIONS]
        mean = charts.axis("error", "mean over sequences") | {"scale": {"zero": True}}
        panels.append(
            {
                "data": charts.records(position=range(1, len(means) + 1), error=means),
                "mark": {"type": "line", "point": {"size": 24}},
                "encoding": {"x": _whole("position", "position", len(means)), "y": mean},
            }
        )
        note += f" Below, the mean at each position in {data.count:,} sequences."
    return {"description": note, "vconcat": [{"width": 640, "height": 200, **p} for p in panels]}


def _whole(field: str, title: str, last: int) -> Chart:
    channel = charts.axis(field, title, (0.5, last + 0.5))
    channel["axis"] |= {"format": "d", "tickCount": min(last, 10)}
    return channel


def _trajectory(scene: RunScene) -> Chart:
    data, states, symbols = scene.train.data, [], []
    assert isinstance(data, Sequences)
    starts = np.append(data.starts[data.starts < min(len(data), _CLOUD)], min(len(data), _CLOUD))
    head = Sequences(data.inputs[: starts[-1]], data.targets[: starts[-1]], starts, data.sizes)
    for index, _ in enumerate(pairwise(starts)):
        carried = None
        for row in head.rows(index)[0]:
            carried = scene.rule.step(scene.state, carried, row)[0]
            states.append(np.array(carried, np.float64).ravel())
            symbol = scene.inputs.names[row.argmax()] if scene.encoding.symbolic else None
            symbols.append(symbol or str(len(states)))
    hidden, size = np.array(states), len(states[0])
    units = Units([f"hidden unit {k}" for k in range(size)], np.zeros(size), np.ones(size))
    plane = charts.Plane.through(hidden, units)
    (x, y), count = plane.places(hidden).T, min(_PATH, int(starts[1]))
    path = charts.records(x=x[:count], y=y[:count], step=range(count), symbol=symbols[:count])
    axes = {f: charts.axis(f, name or None) for f, name in zip("xy", plane.axes.names, strict=True)}
    for channel in axes.values():
        channel["scale"]["padding"] = 24
    shade = {"field": "step", "type": "quantitative"}
    return {
        "description": f"The activation that is carried from step to step, at {len(x):,} steps. "
        f"The line joins the first {count}, from the diamond, each marked with its "
        + ("input." if scene.encoding.symbolic else "number."),
        "width": 440,
        "height": 440,
        "encoding": axes,
        "layer": [
            {
                "data": charts.records(x=x, y=y),
                "mark": {"type": "circle", "size": 24, "opacity": 0.25, "aria": False},
            },
            {
                "data": path,
                "mark": {"type": "line", "strokeWidth": 1.2, "point": {"size": 40}},
                "encoding": {"order": shade},
            },
            {
                "data": charts.records(x=x[:1], y=y[:1]),
                "mark": {"type": "point", "shape": "diamond", "style": "solid", "filled": True}
                | {"size": 160},
            },
            {
                "data": path,
                "mark": {"type": "text", "dy": -11, "fontSize": 12, "limit": 90},
                "encoding": {"text": {"field": "symbol"}},
            },
        ],
    }
