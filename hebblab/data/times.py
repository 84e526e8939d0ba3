"""Putting rows in time order, by a column of numbers, dates or clock times."""

import numpy as np
import polars as pl

from hebblab.data.columns import Column, Indices, Numbers
from hebblab.data.dataset import Dataset
from hebblab.data.typed import shown
from hebblab.errors import BadInput

_DAYS = (
    "%Y %m %d",
    "%d %m %y",
    "%m %d %y",
    "%d %m %Y",
    "%m %d %Y",
    "%d %B %y",
    "%d %B %Y",
    "%B %d %Y",
)
_MONTHS = ("%Y %m", "%B %y", "%B %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%.f%#z")


def time_ranks(dataset: Dataset, name: str) -> Indices:
    """Each row's place among the different times."""
    return dataset.remembered(("time", name), lambda: _ranks(dataset.named[name]))


def _ranks(column: Column) -> Indices:
    name = shown(column.name)
    if column.missing:
        row = column.absent().argmax() + 1
        raise BadInput("data.time", f"{name} is missing in row {row:,} of the data. Fill it in.")
    if isinstance(column, Numbers):
        return column.categories.codes
    written = pl.Series(column.categories.labels, dtype=pl.String)
    cells = (
        written.str.replace(r"(\d)T(\d)", "$1 $2")
        .str.replace(r"^(\w+)[-/., ]+(\w+)[-/., ]+(\w+),?", "$1 $2 $3")
        .str.replace(r"^(\w+)[-/](\w+)$", "$1 $2")
        .str.replace(r"^(\d+:)", "2000 01 01 $1")
        .str.replace(r" (\d+:\d+:\d+) ?(Z|UTC)$", " $1+00")
    )
    readings = [("1 " + cells, f"%d {month}") for month in _MONTHS]
    readings += [(cells, day + clock) for day in _DAYS for clock in _CLOCKS]
    orders = {}
    for some, form in readings:
        if form.startswith("%Y") and not cells.str.contains(r"^\d{4}").all():
            continue
        if some.head(20).str.to_datetime(form, strict=False).null_count():
            continue
        if not (times := some.str.to_datetime(form, strict=False)).null_count():
            ranks = times.rank("dense").to_numpy().astype(np.int64)[column.categories.codes]
            orders[ranks.tobytes()] = ranks
    # Where day and month could be either way round, rows that are in order show which is meant.
    found = list(orders.values())
    if len(found) > 1:
        found = [r for r in found if (np.diff(r) >= 0).all() or (np.diff(r) <= 0).all()]
    if len(found) != 1:
        fault = "can be read in two orders" if orders else "are not all dates of one form"
        raise BadInput(
            "data.time",
            f"the values of {name}, such as {shown(written[0])}, {fault}. Write them as "
            "2024-12-31, or sort the rows and give `time: true`.",
        )
    return found[0]
