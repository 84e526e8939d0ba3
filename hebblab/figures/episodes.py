"""Figures that replay a run in its world: what it did, its activations, and its body."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.comparing import thinned
from hebblab.figures.animation import animated
from hebblab.figures.scene import RunScene, legible
from hebblab.plugin import AnyWorld, Chart, Figure, Moment, World, charts
from hebblab.training.acting import played
from hebblab.validation import parse

MOST_STEPS, MOST_FRAMES = 2000, 400
_FRAME_SECONDS = 0.04
_LINES, _PANELS, _ROWS, _CELLS = 10, 6, 60, 18_000


class Replay:
    """The start of the run's first test episode. It is played when it is first asked for."""

    def __init__(self, scene: RunScene) -> None:
        data = scene.subject.spec["data"]
        kind = scene.subject.registry.world(data["world"]).world
        self.world: AnyWorld = kind(parse(kind.Params, data.get("settings", {}), "data.settings"))
        self.scene = scene

    def _moments(self) -> Iterator[Moment]:
        scene = self.scene
        episode = played(scene.rule, scene.state, self.world, scene.subject.spec["seed"])
        return islice(episode, MOST_STEPS)

    @cached_property
    def moments(self) -> list[Moment]:
        return list(self._moments())

    def column(self, field: str) -> NDArray[np.float64]:
        """A row for each step."""
        return np.array([np.ravel(getattr(moment, field)) for moment in self.moments], float)

    @property
    def times(self) -> NDArray[np.float64]:
        return np.arange(1, len(self.moments) + 1, dtype=np.float64) * self.world.step_seconds

    @property
    def note(self) -> str:
        cut = len(self.moments) == MOST_STEPS < self.world.steps
        return f" It shows the first {MOST_STEPS:,} steps of a test episode." * cut

    def animation(self) -> Chart:
        """In real time, at up to 25 frames a second."""
        seconds = self.world.step_seconds
        every, poses = max(1, round(_FRAME_SECONDS / seconds)), []
        for _ in islice(self._moments(), 0, every * MOST_FRAMES, every):
            poses.append({name: np.array(line, float) for name, line in self.world.pose().items()})
        return animated(poses, every * seconds)


def figures(scene: RunScene) -> Iterator[tuple[str, Figure]]:
    if scene.subject.spec["data"]["world"] not in scene.subject.registry.worlds:
        return
    replay = Replay(scene)
    yield "behaviour", Figure("Observations and actions", partial(_behaviour, replay))
    yield "activations", Figure("Activations over time", partial(_activations, replay))
    yield "state_space", Figure("The path through state space", partial(_state_space, replay))
    if type(replay.world).pose is not World.pose:
        yield "animation", Figure("The body in motion", replay.animation)


def _behaviour(replay: Replay) -> Chart:
    """Observations have units of their own, so each has a panel. One that is constant has none."""
    seen, names = replay.column("seen"), legible(replay.world.observations)
    varying = np.flatnonzero(np.ptp(seen, axis=0))
    panels = [_over_time(replay, seen[:, [k]], [names[k]], names[k], 70) for k in varying[:_PANELS]]
    actions = legible(replay.world.actions)
    panels.append(_over_time(replay, replay.column("action"), actions, "action", 160))
    note = "What the network saw, and what it did." if len(varying) else "What the network did."
    note += f" It shows {_PANELS} of the observations." * (len(varying) > _PANELS)
    return {"description": note + replay.note, "vconcat": panels}


def _activations(replay: Replay) -> Chart:
    carried = replay.column("carried")
    names = [f"unit {k}" for k in range(carried.shape[1])]
    note = "What the network carries from one step to the next."
    if len(names) > _LINES:
        carried = np.nan_to_num((carried - carried.mean(axis=0)) / carried.std(axis=0)).clip(-2, 2)
        note += " Each unit is shown in deviations from its own mean."
    chart = _over_time(replay, carried, names, "activation", 260)
    return {"description": note + replay.note, **chart}


def _over_time(
    replay: Replay, values: NDArray[np.float64], names: Sequence[str], title: str, height: int
) -> Chart:
    """A line for each column or, if they are many, a row of shades."""
    times = replay.times
    x = charts.axis("seconds", "seconds", (0, times[-1]))
    if len(names) > _LINES:
        return _shades(times, values[:, :_ROWS], names[:_ROWS], title) | {"width": 560}
    kept = thinned(list(values.T), 1000) if len(names) == 1 else np.arange(len(times))
    colour = {"color": charts.colours("name", None, names)} if len(names) > 1 else {}
    return {
        "data": charts.records(
            seconds=np.tile(times[kept], len(names)),
            value=values[kept].T.ravel().round(5),
            name=np.repeat(names, len(kept)),
        ),
        "width": 560,
        "height": height,
        "mark": {"type": "line", "strokeWidth": 1.3, "aria": False},
        "encoding": {"x": x, "y": charts.axis("value", title), **colour},
    }


def _shades(
    times: NDArray[np.float64], values: NDArray[np.float64], names: Sequence[str], title: str
) -> Chart:
    every = ceil(values.size / _CELLS)
    ends, shown = times[::every], values[::every]
    scale: Mapping[str, Any] = {"range": "diverging", "domainMid": 0}
    return {
        "data": charts.records(
            seconds=np.tile(ends - times[0], len(names)),
            until=np.tile(ends + (1.3 * every - 1) * times[0], len(names)),  # overlaps hide seams
            value=shown.T.ravel().round(3),
            name=np.repeat(names, len(ends)),
        ),
        "height": max(260, 7 * len(names)),
        "mark": {"type": "rect", "aria": False, "clip": True},
        "encoding": {
            "x": charts.axis("seconds", "seconds", (0, times[-1])),
            "x2": {"field": "until"},
            "y": {"field": "name", "type": "ordinal", "scale": {"domain": [*names]}}
            | {"axis": {"title": None, "labelOverlap": True}},
            "color": {"field": "value", "type": "quantitative", "scale": scale}
            | {"legend": {"title": title}},
        },
    }


def _state_space(replay: Replay) -> Chart:
    """The axes are those of the second half, so that a limit cycle is seen face on."""
    carried = np.nan_to_num(replay.column("carried"))
    if carried.shape[1] > 2:
        late = carried[len(carried) // 2 :]
        centred = late - late.mean(axis=0)
        axes = np.linalg.svd(np.vstack([centred, 0 * centred[:1]]), full_matrices=False)[2]
        points = (carried - late.mean(axis=0)) @ axes[:2].T
        titles = ["first principal component", "second principal component"]
    elif carried.shape[1] == 2:
        points, titles = carried, ["unit 0", "unit 1"]
    else:
        level = carried.sum(axis=1)
        points = np.column_stack([level, np.diff(level, prepend=level[0])])
        titles = ["activation", "its change in a step"]
    # The halves share a point, so that the path has no gap.
    half = len(points) // 2
    steps = np.r_[: half + 1, half : len(points)]
    halves = ["first half"] * (half + 1) + ["second half"] * (len(points) - half)
    x, y = points[steps].round(5).T
    place = {"x": charts.axis("x", titles[0]), "y": charts.axis("y", titles[1])}
    path = {"order": {"field": "step"}, "color": charts.colours("when", None, halves)}
    return {
        "description": "The network's activations, from the dot onwards. A closed loop that the "
        "path settles on is a limit cycle." + replay.note,
        "width": 380,
        "height": 380,
        "encoding": place,
        "layer": [
            {
                "data": charts.records(x=x, y=y, step=steps, when=halves),
                "mark": {"type": "line", "strokeWidth": 1.2, "aria": False},
                "encoding": path,
            },
            {
                "data": charts.records(x=x[:1], y=y[:1]),
                "mark": {"type": "circle", "style": "solid"},
            },
        ],
    }
