"""Dividing a table's rows between training, validation and testing."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from hebblab.data.columns import Column, Indices, Numbers
from hebblab.errors import BadInput
from hebblab.plugin import chance

FEW_VALUES = 20
"""A column of at most this many different whole numbers may well hold classes."""
_PARTS = ("train", "validation", "test")


class Split(BaseModel):
    """What is held out of the dataset that has this hash, and the seed that picks it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dataset: str
    test: float
    validation: float
    seed: int
    folds: int | None = None
    fold: int | None = None
    group: str | None = None
    time: Literal[True] | str | None = None

    def parts(
        self, rows: Indices, classes: Indices | None, groups: Indices | None
    ) -> dict[str, Indices]:
        """Divide these rows. `classes` and `groups` hold a code for every row of the table.

        The classes keep their shares, and a group stays whole. If the rows are in `time`, the last
        are for testing, and those before them for validation.
        """
        if not (self.test or self.validation or self.folds):
            return {"train": rows}
        if groups is None:
            sides = self._sides(rows, classes, "rows")
        else:
            _, firsts, member = np.unique(groups[rows], return_index=True, return_inverse=True)
            sides = np.empty(len(firsts), np.int8)
            sides[firsts.argsort()] = self._sides(rows[np.sort(firsts)], classes, "groups")
            sides = sides[member]
        found = {part: rows[sides == side] for side, part in enumerate(_PARTS)}
        return {part: some for part, some in found.items() if len(some)}

    def _sides(self, rows: Indices, classes: Indices | None, what: str) -> Indices:
        """The place in `_PARTS` of each of these rows."""
        count, ordered = len(rows), bool(self.time)
        sides = np.zeros(count, np.int8)
        kinds = None if ordered or classes is None else classes[rows] + 1
        if ordered:
            line = np.arange(count)[::-1]
        else:
            line = chance.generator(self.seed, chance.Purpose.SPLIT).permutation(count)
        if kinds is not None:
            line = line[
                np.argsort(kinds[line].astype(np.min_scalar_type(kinds.max())), stable=True)
            ]
        if self.folds:
            if count < self.folds:
                raise BadInput(
                    "data.folds", f"there are only {count:,} {what} for {self.folds:,}. Give fewer."
                )
            turns = np.arange(count)
            dealt = turns[::-1] * self.folds // count if ordered else turns % self.folds
            sides[line[dealt == self.fold]] = _PARTS.index("test")
            line = line[dealt != self.fold]
        if kinds is not None and (self.test or self.validation):
            line = line[_interleaved(np.bincount(kinds[line]))]
        for part, fraction in (("test", self.test), ("validation", self.validation)):
            if fraction and count < rows_needed(fraction):
                raise BadInput(
                    f"data.{part}",
                    f"holding out {fraction:g} needs at least {rows_needed(fraction):,.0f} {what}, "
                    f"and there are {count:,}. Give more {what}, a larger fraction or 0.",
                )
            held, line = np.split(line, [round(fraction * count)])
            sides[held] = _PARTS.index(part)
            if not len(line):
                raise BadInput(
                    f"data.{part}",
                    f"testing and validation leave none of the {count:,} {what} for training. "
                    "Hold out less.",
                )
        return sides


def rows_needed(fraction: float) -> int:
    """The fewest rows of which this fraction is a whole row."""
    return math.ceil(1 / max(fraction, 1e-15) - 1e-9)


def strata(targets: Sequence[Column]) -> Indices | None:
    """Each row's class, if the targets may be classes. Every rule and task gets the same."""
    if not targets or not all(map(_holds_classes, targets)):
        return None
    codes: Indices = targets[0].categories.codes
    for target in targets[1:]:
        pairs = codes.astype(np.int64) * (len(target.categories.labels) + 1)
        codes = np.unique(pairs + target.categories.codes, return_inverse=True)[1]
    return codes


def _holds_classes(target: Column) -> bool:
    if not isinstance(target, Numbers):
        return True
    return len(target.distinct) <= 2 or (len(target.distinct) <= FEW_VALUES and target.whole)


def _interleaved(counts: Indices) -> Indices:
    """For rows sorted by class, an order in which every stretch has the classes' proportions.

    One row of each class comes at the very end, so that training never loses a class needlessly.
    """
    ends = np.cumsum(counts)
    shares = (np.arange(ends[-1]) - np.repeat(ends - counts, counts) + 0.5) / counts.repeat(counts)
    shares[ends[counts > 0] - 1] = 1
    return np.argsort(shares, stable=True)
