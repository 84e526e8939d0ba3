"""The small parts of which charts are made."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin.scene import Chart


def records(**columns: Any) -> Chart:
    """A chart's `data`, from columns of one length. Numbers that are not finite become null."""
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
    rows = zip(*lists, strict=True)
    return {"values": [dict(zip(columns, map(_short, row), strict=True)) for row in rows]}


def _short(cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    return float(f"{cell:.12g}") if math.isfinite(cell) else None


def axis(field: str, title: str | None, domain: Iterable[float] | None = None) -> Chart:
    """A numeric `x` or `y` channel. Without a title, it has no axis."""
    scale = {} if domain is None else {"domain": [*map(float, domain)], "nice": False}
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"zero": False, **scale},
        # Vega-Lite would copy a title on the channel itself into an expression.
        "axis": title and {"title": title},
    }


def colours(field: str, title: str | None, labels: Iterable[str]) -> Chart:
    """A `color` channel with a colour for each label, in this order."""
    scale = {"domain": list(dict.fromkeys(labels))}
    return {"field": field, "type": "nominal", "scale": scale, "legend": {"title": title}}


def spaced(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` of `count` places, in order: at random, as a stride could beat with the data."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def sampled(shown: int, total: int) -> str:
    """A sentence to end a description with, if only some of the rows are shown."""
    return f" It shows {shown:,} of {total:,} rows." if shown < total else ""
