"""The figures of a Hopfield network as it recalls: its states, and their energy."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hebblab.plugin import Chart, Epoch, Figure, Floats, Scene, charts

from .hopfield_recall import relax

if TYPE_CHECKING:
    from .hopfield import Hopfield

_CUES, _SWEEPS, _FRAMES, _LOOKS = 6, 20, 5, 20


def figures(net: Hopfield, scene: Scene) -> Mapping[str, Figure]:
    return {
        "recall": Figure("From cue to recall", partial(_frames, net, scene), rows=True),
        "energy": Figure("Energy during recall", partial(_energy, net, scene), rows=True),
    }


def _course(net: Hopfield, scene: Scene) -> tuple[list[str], list[float], Floats]:
    """Names for the first patterns, times in sweeps, and the state of each one's cue at each."""
    rows, W, seed = scene.train, scene.state["W"], int(scene.state["seed"][0])
    cues = charts.corrupted(rows.data.inputs[:_CUES])
    times, states, units = [0.0], [cues], len(W)
    looks = 1 if net.params.recall == "synchronous" else min(_LOOKS, units)
    for sweep in range(min(_SWEEPS, net.params.max_sweeps)):
        before, after = states[-1], relax(W, cues, sweep + 1, net.params.recall, seed).states
        if sweep and np.array_equal(before, after):
            break
        # A unit changes once in a sweep, so part of the way through, the first have new values.
        turns = np.argsort(Epoch(sweep, 1, seed).order(units))
        for done in np.arange(1, looks + 1) * units // looks:
            times.append(float(sweep + done / units))
            states.append(np.where(turns < done, after, before))
    names = [f"pattern {k + 1}" for k in range(len(cues))]
    labels = list(rows.labels[:_CUES]) if rows.labels else []
    return labels if len({*labels}) == len(names) else names, times, np.stack(states, axis=1)


def _frames(net: Hopfield, scene: Scene) -> Chart:
    names, times, courses = _course(net, scene)
    images, captions, count = [], [], min(_FRAMES, len(times))
    for name, stored, course in zip(names, scene.train.data.inputs, courses, strict=False):
        moves = np.flatnonzero(np.diff(course, axis=0).any(axis=1))
        last = max(count - 1, moves[-1] + 1 if len(moves) else 0)
        frames = np.linspace(0, last, count).round().astype(int)
        images += [charts.folded(state, scene.picture) for state in (stored, *course[frames])]
        wrong = np.count_nonzero(course[last] != stored)
        between = [f"sweep {times[at]:.2g}" for at in frames[1:-1]]
        captions += [name, "cue", *between, f"end: {wrong} wrong"]
    note = "A stored pattern, a cue with 15% of its bits reversed, and the states that follow."
    note += charts.sampled(len(names), scene.train.total)
    return charts.pictures(images, captions, note, columns=count + 1)


def _energy(net: Hopfield, scene: Scene) -> Chart:
    names, times, courses = _course(net, scene)
    energies = -0.5 * (courses @ scene.state["W"] * courses).sum(axis=2, dtype=np.float64)
    return {
        "description": "E = −½ s · W s, from cues with 15% of their bits reversed."
        + charts.sampled(len(names), scene.train.total),
        "data": charts.records(
            sweeps=times * len(names), energy=energies.ravel(), cue=np.repeat(names, len(times))
        ),
        "width": 480,
        "height": 280,
        "mark": {"type": "line", "point": len(times) < 12},
        "encoding": {
            "x": charts.axis("sweeps", "sweeps over the units"),
            "y": charts.axis("energy", "energy"),
            "color": charts.colours("cue", "cue for", names),
        },
    }
