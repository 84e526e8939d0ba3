"""Figures of what some rules' weights mean: directions, thresholds, filters and pairs."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from hebblab.plugin import AnyRule, Chart, Figure, Patterns, Prediction, Scene, Units, charts

_PAIRS = 6


def components(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    W, mean = scene.state["W"], scene.state["mean"]

    def directions() -> Chart:
        spreads = ((scene.train.data.inputs - mean) @ W.T).std(axis=0)
        lines = mean + np.array([[-2], [2]]) * (spreads[:, None] * W)[:, None]
        note = "Each line runs along a unit's weights, for two deviations of its output each way."
        return charts.scatter(scene, note, lines=lines)

    def outputs() -> Chart:
        names = [*(f"output of unit {k}" for k in range(len(W))), ""][:2]
        axes = Units(names, np.zeros(2), np.ones(2))
        rows = np.vstack([W, np.zeros_like(mean)])[:2]
        return charts.scatter(scene, "", plane=charts.Plane(mean, rows, axes, whole=False))

    return {
        "components": Figure("Components over the data", directions, rows=True),
        "projection": Figure("The patterns, as the outputs see them", outputs, rows=True),
    }


def adalines(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    def draw() -> Chart:
        W, b, inputs = scene.state["W"], scene.state["b"], scene.train.data.inputs
        lengths, middle = np.linalg.norm(W, axis=1), inputs.mean(axis=0)
        W, b = (array[lengths > 0] for array in (W / lengths[:, None], b / lengths))
        feet = middle - (W @ middle + b)[:, None] * W
        along = 3 * np.linalg.norm(np.ptp(inputs, axis=0)) * W[:, ::-1] * [-1, 1]
        lines = np.stack([feet - along, feet + along], axis=1)
        note = "Each line is where an Adaline changes its vote. The shading is the result."
        return charts.scatter(scene, note, regions=True, lines=lines)

    flat = scene.state["W"].shape[1] == 2 and 0 < len(scene.classes) <= charts.MOST_CLASSES
    return {"boundary": Figure("Decision boundary", draw, rows=True)} if flat else {}


def filters(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    W = scene.state["W1"]
    captions, note = [f"filter {k}" for k in range(len(W))], "The first layer's, in W1."
    draw = partial(charts.pictures, [*W], captions, note, signed=True)
    return {"filters": Figure("Filters", draw)}


def pairs(rule: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    def draw() -> Chart:
        data = scene.train.data
        X, Y = data.inputs[:_PAIRS], data.targets[:_PAIRS] > 0
        cues = charts.corrupted(X)
        answer = rule.predict(scene.state, Patterns(cues, cues[:, :0]))
        assert isinstance(answer, Prediction)
        images, captions = [], []
        for k, recalled in enumerate(answer.outputs > 0):
            images += [charts.folded(x > 0, scene.picture) for x in (X[k], cues[k])]
            images += [charts.folded(y) for y in (recalled, Y[k])]
            wrong = np.count_nonzero(recalled != Y[k])
            captions += [f"input {k + 1}", "cue", f"end: {wrong} wrong", f"target {k + 1}"]
        note = "A stored input, a noisy cue, the targets that it recalls, and the stored targets."
        note += charts.sampled(len(X), scene.train.total)
        return charts.pictures(images, captions, note, columns=4)

    return {"recall": Figure("Recall of pairs", draw, rows=True)}
