"""What a probe finds in one run, and how the findings of many runs are put together."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np

from hebblab import drawing
from hebblab.plugin import Chart
from hebblab.reports import Table


class Plot(TypedDict):
    """How a table is drawn. Its rows differ in their `keys`, of which the first is along x."""

    kind: Literal["lines", "bars", "ranking"]
    title: str
    note: str
    keys: list[str]
    value: str
    x_title: str
    y_title: str
    fraction: NotRequired[bool]
    """The value is from 0 to 1, so no interval is drawn past those."""
    series: NotRequired[str]
    """The key that tells lines apart."""
    picture: NotRequired[list[int] | None]
    """For a ranking, the rows and columns of the picture that the items make."""


class Finding(TypedDict):
    """It can be written in a journal. `settings` are those that the probe chose."""

    settings: dict[str, Any]
    rows: Table
    notices: NotRequired[list[str]]
    plot: NotRequired[Plot]
    details: NotRequired[dict[str, Any]]
    """What else its tables and figures are made from."""


class Member(NamedTuple):
    """One of a condition's runs: its `run`, `seed` and `fold`, and what was found in it."""

    place: Mapping[str, Any]
    finding: Finding


class Group(NamedTuple):
    """A condition. `estimate` gives the `n`, mean, `sd` and interval of a value from each run."""

    name: str
    members: list[Member]
    estimate: Callable[[Sequence[float]], tuple[int, float | None, float | None, Any]]


class Sheets(NamedTuple):
    tables: dict[str, Table]
    figures: dict[str, Chart]
    notices: Sequence[str] = ()


SPREAD = ("sd", "least", "most")


def spread(name: str, values: Sequence[float]) -> dict[str, float | None]:
    """The columns for the mean of some repeats, and for how they vary."""
    apart = np.subtract(values, values[0])  # so that equal values have exactly their own mean
    sd = apart.std(ddof=1) if len(values) > 1 else math.nan
    numbers = values[0] + apart.mean(), sd, np.min(values), np.max(values)
    return dict(zip((name, *SPREAD), map(finite, numbers), strict=True))


def finite(value: Any) -> float | None:
    """A cell that JSON and CSV both carry as it is."""
    return float(value) if math.isfinite(value) else None


def pooled(group: Group, plot: Plot) -> Table:
    """A condition's mean table. Its value gets an interval, and the other columns only means."""
    alike: dict[tuple[Any, ...], Table] = {}
    for member in group.members:
        for row in member.finding["rows"]:
            alike.setdefault(tuple(row[key] for key in plot["keys"]), []).append(row)
    table = []
    for key, rows in alike.items():
        columns = {name: [r[name] for r in rows if r[name] is not None] for name in rows[0]}
        n, mean, sd, interval = group.estimate(columns.pop(plot["value"]))
        low, high = interval or (None, None)
        table.append(
            {"condition": group.name, **dict(zip(plot["keys"], key, strict=True)), "n": n}
            | {plot["value"]: mean, "sd": sd, "low": low, "high": high}
            | {
                name: math.fsum(values) / len(values) if values else None
                for name, values in columns.items()
                if name not in (*plot["keys"], *SPREAD)
            }
        )
    return table


def titled(title: str, chart: Chart) -> Chart:
    return drawing.whole(title, chart.get("description", ""), chart)
