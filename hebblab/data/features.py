"""How one column becomes units: a number is filled in and scaled, and a category is one-hot."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from hebblab.data.columns import SHORT_LABEL, Categories, Column, Indices, Label, Numbers, folded
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Scale, limits

BLOCK = 1 << 19
"""How many values are worked on at once, so that temporary arrays stay small."""

_FLOAT32 = float(np.finfo(np.float32).max)


class Number(BaseModel):
    """One unit, which gets (x − centre) / spread. A missing x is taken to be `fill`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    fill: float = 0.0
    centre: float = 0.0
    spread: float = 1.0

    @property
    def units(self) -> int:
        return 1

    def check(self, column: Column, field: str) -> None:
        """Refuse a column whose values this unit cannot take."""
        if not isinstance(column, Numbers):
            held = listing(map(shown, column.categories.labels), 3)
            raise BadInput(
                field,
                f"column {shown(self.name)} holds {held}, but in training it held numbers. "
                "Give numbers.",
            )
        for value in column.range:
            if abs(value - self.centre) / self.spread > _FLOAT32:
                raise _too_large(field, self.name, value)


class Category(BaseModel):
    """One unit for each label, in sorted order."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    labels: list[Label]

    @property
    def units(self) -> int:
        return len(self.labels)

    @cached_property
    def _places(self) -> dict[Label, int]:
        loose = {_loosely(label): at for at, label in enumerate(self.labels)}
        return loose | {label: at for at, label in enumerate(self.labels)}

    def place(self, label: Label) -> int:
        """A label's unit, or −1. Another file may spell it `Oak` for `oak`, or `1` for `"1"`."""
        places = self._places
        return places[label] if label in places else places.get(_loosely(label), -1)

    def places(self, column: Categories) -> NDArray[np.int32]:
        """The unit for each of a column's codes. The last, for the code −1, is −1."""
        return np.array([*map(self.place, column.labels), -1], np.int32)

    def unseen(self, column: Categories, rows: Indices) -> list[Label]:
        """The labels in these rows that have no unit."""
        if column.labels == self.labels:
            return []
        return [label for label in column.seen(rows) if self.place(label) < 0]


Feature = Number | Category


def _loosely(label: Label) -> str:
    return label if isinstance(label, str) and len(label) <= SHORT_LABEL else folded(label)


def _too_large(field: str, name: str, value: float) -> BadInput:
    return BadInput(
        field,
        f"{value:g} in column {shown(name)} is too large for a network's 32-bit numbers, which "
        f"end at ±{_FLOAT32:.1e}. Correct it, or give the column in larger units.",
    )


def fit_category(column: Column, rows: Indices, field: str, most: int, remedy: str) -> Category:
    """The units for the labels that occur in these rows."""
    labels = column.categories.seen(rows)
    limits.check(field, len(labels), f"different values in {shown(column.name)}", most, remedy)
    return Category(name=column.name, labels=labels)


def fit_numbers(
    columns: Sequence[Numbers], rows: Indices, scale: Scale, field: str
) -> tuple[list[Number], list[str]]:
    """Scalers fitted on these rows, and the names of the columns that are constant in them."""
    fitted, constants = [], []
    step = max(1, BLOCK // len(rows))
    for first in range(0, len(columns), step):
        some = columns[first : first + step]
        values = np.empty((len(some), len(rows)))
        for column, taken in zip(some, values, strict=True):
            column.values.take(rows, out=taken, mode="clip")  # Checking bounds would buffer it.
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        low[np.isnan(low)] = high[np.isnan(high)] = 0
        size = np.maximum(-low, high)
        if size.max() > 1e100:
            raise _too_large(field, some[size.argmax()].name, size.max())
        # A deviation cannot tell: that of 0.1, 0.1, 0.1 rounds to 1e-17, and not to 0.
        constant = high - low <= 4 * np.spacing(size)
        width = np.where(constant, 1.0, high - low)
        values -= low[:, None]
        values /= width[:, None]
        gaps = any(column.missing for column in some)
        absent = np.nonzero(np.isnan(values)) if gaps else (np.empty(0, int),) * 2
        present = np.maximum(1, len(rows) - np.bincount(absent[0], minlength=len(some)))
        values[absent] = 0
        mean = values.sum(axis=1) / present
        fill = low + mean * width
        if scale == "standard":
            values -= mean[:, None]
            values[absent] = 0
            deviation = np.sqrt(np.square(values, out=values).sum(axis=1) / present) * width
            centre, spread = fill, np.where(constant | (deviation == 0), 1.0, deviation)
        elif scale == "minmax":
            centre, spread = low, width
        else:
            centre, spread = np.zeros(len(some)), np.ones(len(some))
        fitted += [
            Number(name=column.name, fill=f, centre=c, spread=s)
            for column, f, c, s in zip(
                some, fill.tolist(), centre.tolist(), spread.tolist(), strict=True
            )
        ]
        constants += [some[at].name for at in np.flatnonzero(constant).tolist()]
    return fitted, constants


def pooled(scalers: list[Number], constants: list[str], scale: Scale) -> list[Number]:
    """These scalers, with the one centre and spread that suit all their columns' values."""
    flat, centres = set(constants), np.array([scaler.centre for scaler in scalers])
    spreads = np.array([0.0 if scaler.name in flat else scaler.spread for scaler in scalers])
    if scale == "minmax":
        centre, spread = centres.min(), (centres + spreads).max() - centres.min()
    else:
        centre, spread = centres.mean(), np.sqrt(np.mean(spreads**2) + centres.var())
    shared = {"centre": float(centre), "spread": float(spread) or 1.0}
    return [scaler.model_copy(update=shared) for scaler in scalers]
