"""The figures that need only what a run recorded: its curves and its confusion matrix."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hebblab.comparing import thinned
from hebblab.figures.scene import RunScene, legible
from hebblab.plugin import Chart, Figure, charts
from hebblab.training.loop import Metrics

_POINTS, _PANELS = 1000, 6


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    if scene.header.progress.epoch > 1:
        yield "learning_curve", Figure("Learning curve", partial(_curves, scene))
    if scene.subject.confusion:
        yield "confusion", Figure("Confusion matrix", partial(_confusion, scene))


def _curves(scene: RunScene) -> Chart:
    subject, progress = scene.subject, scene.header.progress
    note = "The loss is the mean over the patterns, as they were presented."
    if scene.encoding.problem.task == "control":
        note = "The loss is that of each epoch's own episodes."
    note += f" The weights of epoch {progress.best_epoch:,} are served." * bool(progress.best_epoch)
    note += " The run diverged." * (progress.stop_reason == "diverged")
    return {
        "description": note,
        **curves_chart(subject.metrics(), subject.loss, progress.best_epoch),
    }


def curves_chart(metrics: Metrics, loss: str, best: int, points: int = _POINTS) -> Chart:
    """A panel for each kind of metric, so that `train_loss` and `validation_loss` share one."""
    panels: dict[str, Metrics] = {"loss": {}}
    for name, values in metrics.items():
        part, _, kind = name.partition("_")
        shared = kind and part.rstrip("0123456789") in ("train", "validation", "monitor")
        panels.setdefault(kind if shared else name, {})[part if shared else "train"] = values
    titles = {"loss": f"loss ({loss})"}
    parts = [part for curves in panels.values() for part in curves]
    return {
        "vconcat": [
            _panel(curves, titles.get(kind, kind), parts, best, points)
            | {"width": 480, "height": 260 if kind == "loss" else 120}
            for kind, curves in list(panels.items())[:_PANELS]
        ],
    }


def value_axis(values: NDArray[np.float64], title: str) -> Chart:
    finite, y = values[np.isfinite(values)], charts.axis("value", title)
    y["axis"]["format"] = ".6~g"
    # Losses fall by decades, which a linear axis would flatten into the floor.
    if len(finite) and finite.min() > 0 and finite.max() > 100 * finite.min():
        low, high = np.floor(np.log10(finite.min())), np.ceil(np.log10(finite.max()))
        y["scale"] = {"type": "log"}
        y["axis"]["values"] = (10 ** np.arange(low, high + 1, 1 + (high - low) // 9)).tolist()
    return y


def _panel(curves: Metrics, title: str, parts: list[str], best: int, points: int) -> Chart:
    kept = thinned(list(curves.values()), points)
    values = np.concatenate([curve[kept] for curve in curves.values()])
    x, y = charts.axis("epoch", "epoch"), value_axis(values, title)
    x["axis"] |= {"format": ",d"} | ({"values": (kept + 1).tolist()} if len(kept) < 12 else {})
    x["scale"]["nice"] = False
    colour = {"color": charts.colours("rows", None, parts)} if len({*parts}) > 1 else {}
    names = [part for part in curves for _ in kept]
    lines = {
        "data": charts.records(epoch=np.tile(kept + 1, len(curves)), value=values, rows=names),
        "mark": {"type": "line", "point": len(kept) <= 20},
        "encoding": {"x": x, "y": y, **colour},
    }
    served = {
        "data": charts.records(epoch=[best]),
        "mark": {"type": "rule", "style": "faint", "strokeDash": [4, 4], "strokeWidth": 1},
        "encoding": {"x": x},
    }
    return {"layer": [lines, served] if best else [lines]}


def _confusion(scene: RunScene) -> Chart:
    tables = scene.subject.confusion
    part = next(name for name in ("test", "validation", "train") if name in tables)
    labels, counts = legible(tables[part]["labels"]), np.array(tables[part]["counts"])
    true, taken = np.nonzero(counts)
    step = int(np.clip(440 // len(labels), 12, 64))

    def side(field: str, **more: object) -> Chart:
        guide = {"title": f"{field} class", "ticks": False, "domain": False, "labelPadding": 6}
        guide |= {"labelLimit": 160, "labelFontSize": min(12, step - 2), **more}
        return {"field": field, "type": "nominal", "scale": {"domain": labels}, "axis": guide}

    angle = 0 if 7 * max(map(len, labels)) < step else -45 if step > 20 else -90
    shade = {"field": "share", "type": "quantitative", "legend": None}
    cells = {
        "mark": {"type": "rect", "style": "tile"},
        "encoding": {"fillOpacity": shade | {"scale": {"domain": [0, 1], "range": [0.08, 0.62]}}},
    }
    numbers = {
        "mark": {"type": "text", "fontSize": min(13, step // 2)},
        "encoding": {"text": {"field": "count", "type": "quantitative"}},
    }
    rows = "training" if part == "train" else part
    return {
        "description": f"{np.trace(counts):,} of {counts.sum():,} {rows} rows are right. "
        "Shading is the share of the true class.",
        "data": charts.records(
            true=[labels[at] for at in true],
            predicted=[labels[at] for at in taken],
            count=counts[true, taken],
            share=counts[true, taken] / counts.sum(axis=1)[true],
        ),
        "width": step * len(labels),
        "height": step * len(labels),
        "layer": [
            {"data": {"values": [{}]}, "mark": {"type": "rect", "style": "blank", "aria": False}},
            {"encoding": {"x": side("predicted", labelAngle=angle), "y": side("true")}}
            | {"layer": [cells, numbers]},
        ],
    }
