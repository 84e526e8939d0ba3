"""Charts that are made of cells: pictures, and regions of a plane."""

from collections.abc import Iterable, Sequence
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin.charts.parts import axis, records
from hebblab.plugin.material import Floats
from hebblab.plugin.scene import Chart

_SIDE, _CELLS = 48, 26_000
_GAP, _CAPTION = 12, 18


def pictures(
    images: Sequence[NDArray[Any]],
    captions: Sequence[str],
    note: str,
    *,
    columns: int | None = None,
    signed: bool = False,
) -> Chart:
    """Captioned pictures of rows × columns (× channels), left to right and then downwards.

    Larger values have more ink or, if `signed`, are blue above 0 and orange below. Channels are
    averaged, large pictures are shrunk, and there is room for about 26,000 pixels.
    """
    step = -(-max(max(image.shape[:2]) for image in images) // _SIDE)
    tall, wide = (-(-max(image.shape[k] for image in images) // step) for k in (0, 1))
    room = min(100, _CELLS // (tall * wide))
    count = min(len(images), max(1, room // (columns or 1)) * (columns or 1))
    note += f" It shows the first {count} of {len(images):,}." * (count < len(images))
    note += f" A cell is the mean of {step} × {step} pixels." * (step > 1)
    note += " Channels are averaged." * (images[0].shape[2:] not in ((), (1,)))
    columns = columns or min(count, 5 if count <= 15 else 8)
    pixel = int(np.clip(84 // max(tall, wide), 2, 24))
    across, down = max(wide * pixel, 72) + _GAP, tall * pixel + _GAP + _CAPTION
    tops, lefts = np.divmod(np.arange(count), columns)
    tops, lefts = tops * down + _CAPTION, lefts * across
    shrunk = [_shrunk(image, step) for image in images[:count]]
    which = np.repeat(np.arange(count), [image.size for image in shrunk])
    row, column = np.hstack([np.indices(image.shape).reshape(2, -1) for image in shrunk])
    values = np.concatenate([image.ravel() for image in shrunk])
    width, height = columns * across - _GAP, int(tops[-1]) + tall * pixel
    size = float(np.abs(values).max()) or 1.0
    scale = {"range": "diverging", "domain": [-size, size], "domainMid": 0}
    cells = {
        "data": records(
            picture=which, x=lefts[which] + column * pixel, y=tops[which] + row * pixel, v=values
        ),
        "mark": {"type": "rect", "width": pixel, "height": pixel, "aria": False}
        | {"align": "left", "baseline": "top"},
        "encoding": {
            "color": {"field": "v", "type": "quantitative"}
            | {"scale": scale if signed else {"range": "ramp"}}
            | {"legend": {"title": "weight"} if signed else None}
        },
    }
    words = {
        "data": records(x=lefts, y=tops - 4, caption=captions[:count]),
        "mark": {"type": "text", "align": "left", "baseline": "bottom", "limit": across - 4},
        "encoding": {"text": {"field": "caption"}},
    }
    return {
        "description": note.strip(),
        "width": width,
        "height": height,
        "encoding": {"x": axis("x", None, (0, width)), "y": axis("y", None, (height, 0))},
        "layer": [cells, words],
    }


def _shrunk(image: NDArray[Any], step: int) -> NDArray[np.float64]:
    grey: NDArray[np.float64] = np.atleast_3d(image).mean(axis=2, dtype=np.float64)
    for _ in range(2):
        firsts = np.arange(0, len(grey), step)
        grey = (np.add.reduceat(grey, firsts) / np.diff(firsts, append=len(grey))[:, None]).T
    return grey


def folded(pattern: NDArray[Any], picture: Sequence[int] | None = None) -> NDArray[Any]:
    """A pattern as a picture of this shape, or else in rows of about equal length."""
    if picture:
        return pattern.reshape(picture)
    count = len(pattern)
    rows = max(k for k in range(1, isqrt(count) + 1) if not count % k) if count > 12 else 1
    return pattern.reshape(rows, -1)


def corrupted(patterns: Floats, off: int = -1) -> Floats:
    """Cues for binary patterns, with 15% of the bits of each reversed. They never change."""
    chosen = np.arange(patterns.shape[1]) < max(1, round(0.15 * patterns.shape[1]))
    flips = np.random.default_rng(0).permuted(np.tile(chosen, (len(patterns), 1)), axis=1)
    return np.where(flips, 1 + off - patterns, patterns).astype(np.float32)


def regions(grid: NDArray[Any], xs: Iterable[float], ys: Iterable[float]) -> Chart:
    """A layer of rectangles with the field `value`, for a grid that fills these two ranges.

    `grid[0, 0]` is at the start of both, and a row runs along x. Equal neighbours in it are merged.
    """
    (left, right), (low, high) = xs, ys
    x, y = np.linspace(left, right, grid.shape[1] + 1), np.linspace(low, high, len(grid) + 1)
    changes = np.ones((len(grid), grid.shape[1] + 1), bool)
    changes[:, 1:-1] = grid[:, 1:] != grid[:, :-1]
    row, first = np.nonzero(changes[:, :-1])
    end = np.nonzero(changes[:, 1:])[1] + 1
    return {
        "data": records(x=x[first], x2=x[end], y=y[row], y2=y[row + 1], value=grid[row, first]),
        "mark": {"type": "rect", "aria": False},
        "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
    }
