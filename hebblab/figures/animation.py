"""A body's poses as a chart that plays in a browser, and is a strip of frames on paper."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hebblab.figures.scene import legible
from hebblab.plugin import Chart, charts

Pose = Mapping[str, NDArray[np.float64]]

_STILLS, _STILL_SECONDS, _PAGE = 12, 0.12, 760


def animated(poses: Sequence[Pose], seconds: float) -> Chart:
    """Poses that are `seconds` apart. `usermeta.still` replaces what moves when it is rendered."""
    lines = [(k, name, line) for k, pose in enumerate(poses) for name, line in pose.items()]
    points = np.concatenate([np.zeros((0, 2)), *(line for *_, line in lines)]).round(4)
    counts, parts = [len(line) for *_, line in lines], [*dict.fromkeys(n for _, n, _ in lines)]
    frames, labels = (
        np.repeat([k for k, *_ in lines], counts),
        dict(zip(parts, legible(parts), strict=True)),
    )
    finite = points[np.isfinite(points).all(axis=1)]
    low, high = (finite.min(axis=0), finite.max(axis=0)) if len(finite) else np.zeros((2, 2))
    margin = 0.04 * (high - low).max() or 1.0
    low, high = low - margin, high + margin

    def view(width: float, height: float, stroke: float) -> Chart:
        """Both axes have one scale, so that the body keeps its shape."""
        across, up = (high - low) * min((width, height) / (high - low))
        return {
            "width": round(across),
            "height": round(up),
            "mark": {"type": "line", "strokeWidth": stroke, "aria": False}
            | {"strokeCap": "round", "strokeJoin": "round"},
            "encoding": {
                "x": charts.axis("x", None, (low[0], high[0])),
                "y": charts.axis("y", None, (low[1], high[1])),
                "order": {"field": "point"},
                "color": charts.colours("part", None, labels.values()),
            },
        }

    # Frames that are close together show a gait, and those from the middle show it settled.
    every = max(1, min(round(_STILL_SECONDS / seconds), len(poses) // _STILLS))
    first = max(0, min(len(poses) // 2, len(poses) - every * _STILLS))
    stills = [*range(first, len(poses), every)][:_STILLS]
    columns = 3 if (high - low)[0] > 2 * (high - low)[1] else 6
    header = {"title": None, "labelExpr": f"format(datum.value * {seconds:g}, '.2f') + ' s'"}
    tick = {
        "events": {"type": "timer", "throttle": round(1000 * min(max(seconds, 0.02), 0.5))},
        "update": f"playing ? (frame + 1) % {len(poses)} : frame",
    }
    slider = {"input": "range", "min": 0, "max": len(poses) - 1, "step": 1, "name": "frame "}
    return {
        "description": f"A test episode, in {len(poses):,} frames that are {seconds:g} s apart.",
        "data": charts.records(
            frame=frames,
            part=np.repeat([labels[name] for _, name, _ in lines], counts),
            point=np.arange(len(points)),
            x=points[:, 0],
            y=points[:, 1],
        ),
        "params": [
            {"name": "playing", "value": True, "bind": {"input": "checkbox", "name": "play "}},
            {"name": "frame", "value": 0, "bind": slider, "on": [tick]},
        ],
        "transform": [{"filter": "datum.frame == frame"}],
        **view(600, 360, 4),
        "usermeta": {
            "still": {
                "transform": [{"filter": {"field": "frame", "oneOf": stills}}],
                "facet": {"field": "frame", "type": "ordinal", "header": header},
                "columns": columns,
                "spacing": 8,
                "spec": view(_PAGE / columns, 200, 2),
            }
        },
    }
