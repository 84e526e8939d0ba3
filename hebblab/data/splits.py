"""Dividing a table's rows between training, validation and testing."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict

from hebblab.data.columns import Column, Indices, Numbers
from hebblab.errors import BadInput
from hebblab.plugin import chance

FEW_VALUES = 20
"""A column of at most this many different whole numbers may well hold classes."""


class Split(BaseModel):
    """The fractions held out of the dataset that has this hash, and the seed that picks them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dataset: str
    test: float
    validation: float
    seed: int

    def shuffled(self, rows: Indices, target: Column | None) -> dict[str, Indices]:
        """Hold out rows at random, keeping the shares of the target's classes."""
        if not (self.test or self.validation):
            return {"train": rows}
        rows = chance.generator(self.seed, chance.Purpose.SPLIT).permutation(rows)
        if target is not None and _holds_classes(target):
            rows = rows[_interleaved(target.categories.codes[rows] + 1)]
        return self._cut(rows)

    def in_order(self, rows: Indices) -> dict[str, Indices]:
        """Hold out the last rows for testing, and those before them for validation."""
        return self._cut(rows[::-1])

    def _cut(self, rows: Indices) -> dict[str, Indices]:
        held, first = {}, 0
        for part, fraction in (("test", self.test), ("validation", self.validation)):
            if not fraction:
                continue
            if len(rows) < rows_needed(fraction):
                raise BadInput(
                    f"data.{part}",
                    f"holding out {fraction:g} needs at least {rows_needed(fraction):,.0f} rows, "
                    f"and there are {len(rows):,}. Give more rows, a larger fraction or 0.",
                )
            count = round(fraction * len(rows))
            held[part], first = np.sort(rows[first : first + count]), first + count
            if first >= len(rows):
                raise BadInput(
                    f"data.{part}",
                    f"test {self.test:g} and validation {self.validation:g} leave none of the "
                    f"{len(rows):,} rows for training. Hold out less.",
                )
        return {"train": np.sort(rows[first:]), **dict(reversed(held.items()))}


def rows_needed(fraction: float) -> int:
    """The fewest rows of which this fraction is a whole row."""
    return math.ceil(1 / max(fraction, 1e-15) - 1e-9)


def _holds_classes(target: Column) -> bool:
    """It does not depend on the task, so that every rule gets the same split."""
    if not isinstance(target, Numbers):
        return True
    return len(target.distinct) <= 2 or (len(target.distinct) <= FEW_VALUES and target.whole)


def _interleaved(classes: Indices) -> Indices:
    """An order in which every stretch has the classes in their proportions.

    One row of each class comes at the very end, so that training never loses a class needlessly.
    """
    counts = np.bincount(classes)
    rank = np.empty(len(classes))
    firsts = np.repeat(np.cumsum(counts) - counts, counts)
    rank[np.argsort(classes, kind="stable")] = np.arange(len(classes)) - firsts
    size = counts[classes]
    return np.argsort(np.where(rank == size - 1, 1.0, (rank + 0.5) / size), kind="stable")
