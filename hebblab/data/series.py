"""Tables whose rows follow one another: delay lines, windows of letters, and sequences."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from hebblab.data.columns import Categories, Column, Indices
from hebblab.data.dataset import Dataset
from hebblab.data.splits import strata
from hebblab.data.times import time_ranks
from hebblab.data.typed import shown
from hebblab.errors import BadInput
from hebblab.plugin import limits

BLANK = " "
"""What a window of letters sees past the ends of a word."""


@dataclass(frozen=True, eq=False)
class Arranged:
    """Columns of one length, of which each of `rows` makes a pattern or a step."""

    features: list[Column]
    targets: list[Column]
    rows: Indices
    origins: Indices
    """For every row, the row of the table that it came from."""
    sequences: Indices | None = None
    """For every row, a code for the sequence that it is in."""
    ahead: int = 0
    """How many rows further on a row's target is."""
    notices: list[str] = field(default_factory=list)

    @cached_property
    def classes(self) -> Indices | None:
        """For every row, a code for its class, if the targets may be classes."""
        return strata(self.targets)


class Series(BaseModel):
    """How a table's columns become patterns. A run keeps it, to predict in the same way."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    features: tuple[str, ...]
    targets: tuple[str, ...] = ()
    sequence: str | None = None
    time: str | None = None
    window: int | None = None
    ahead: int = 0
    letters: bool = False

    @property
    def in_order(self) -> bool:
        """Whether a row means anything only among its neighbours."""
        return bool(self.window or self.ahead or self.letters or self.sequence)

    @property
    def offsets(self) -> range:
        """Where each tap is, from the target's row. The oldest comes first."""
        return range(1 - self.ahead - (self.window or 1), 1 - self.ahead)

    def arranged(self, dataset: Dataset, field: str) -> Arranged:
        return dataset.remembered(self, lambda: self._arranged(dataset, field))

    def _arranged(self, dataset: Dataset, field: str) -> Arranged:
        names = dict.fromkeys([*self.features, *self.targets])
        columns = {name: dataset.named[name] for name in names}
        origins: Indices = np.arange(dataset.rows)
        if not self.in_order:
            features = [columns[name] for name in self.features]
            return Arranged(features, [columns[name] for name in self.targets], origins, origins)
        notices: list[str] = []
        if self.letters:
            columns, origins = self._spelt(columns, field, notices)
            sequences = origins
        else:
            sequences = np.zeros(dataset.rows, np.int32)
            if self.sequence:
                sequences = codes_of(dataset.named[self.sequence], field)
            times = time_ranks(dataset, self.time) if self.time else origins
            # Sequences stay in the order in which they first appear.
            _, firsts, which = np.unique(sequences, return_index=True, return_inverse=True)
            if (np.diff(order := np.lexsort((times, firsts[which]))) != 1).any():
                columns = {name: column.take(order) for name, column in columns.items()}
                origins, sequences = order, sequences[order]
        offsets = self.offsets if self.window else range(self.ahead, self.ahead + 1)
        before, after = max(0, -offsets[0]), max(0, offsets[-1])
        count = max(0, len(origins) - before - after)

        def shifted(by: int) -> slice:
            return slice(before + by, before + by + count)

        if self.letters and self.window:
            whole = origins[shifted(0)] >= 0
        else:
            whole = sequences[shifted(-before)] == sequences[shifted(after)]
        if not whole.any():
            raise BadInput(
                field,
                f"each pattern needs {before + after + 1:,} rows in a row, and no sequence has so "
                "many. Give more rows, or a smaller `window` or `ahead`.",
            )
        rows = np.flatnonzero(whole)
        if not self.window:
            features, targets = (
                [columns[n] for n in some] for some in (self.features, self.targets)
            )
            return Arranged(features, targets, rows, origins, sequences, self.ahead, notices)
        taps: list[Column] = [
            replace(columns[name].take(shifted(offset)), name=f"{name}[{offset:+}]")
            for name in self.features
            for offset in offsets
        ]
        targets = [columns[name].take(shifted(0)) for name in self.targets]
        return Arranged(taps, targets, rows, origins[shifted(0)], sequences[shifted(0)], 0, notices)

    def _spelt(
        self, columns: dict[str, Column], field: str, notices: list[str]
    ) -> tuple[dict[str, Column], Indices]:
        """A row for each letter, with blanks between words. A blank comes from row −1."""
        spelt = {name: self._symbols(column) for name, column in columns.items()}
        lengths = np.array([cells.list.len().fill_null(0).to_numpy() for cells in spelt.values()])
        aligned = (lengths == lengths[0]).all(axis=0) & (lengths[0] > 0)
        if odd := np.count_nonzero(~aligned):
            at = int(aligned.argmin())
            cells = " and ".join(
                shown(c.take(slice(at, at + 1)).values_list()[0]) for c in columns.values()
            )
            fault = (
                f"{odd:,} of the {len(aligned):,} rows are empty or differ in length, as {cells}"
            )
            if 2 * odd > len(aligned):
                raise BadInput(field, f"{fault}. Give one symbol for each letter.")
            notices.append(f"Left out what cannot be aligned: {fault}.")
        gap = max(map(abs, self.offsets)) if self.window else 0
        words = np.repeat(np.flatnonzero(aligned), lengths[0][aligned])
        places = np.arange(len(words)) + gap * (np.cumsum(aligned)[words])
        size = int(places[-1]) + 1 + gap
        limits.check(field, size * len(columns), "letters", limits.CELLS, "Use fewer words.")
        origins = np.full(size, -1)
        origins[places] = words
        letters: dict[str, Column] = {}
        for name, lists in spelt.items():
            found = Categories.of(name, lists.filter(aligned).explode().extend_constant(BLANK, 1))
            codes = np.full(size, found.codes[-1])
            codes[places] = found.codes[:-1]
            letters[name] = replace(found, codes=codes)
        return letters, origins

    def _symbols(self, column: Column) -> pl.Series:
        """Targets of several characters each, such as phonemes, have spaces between them."""
        cells = pl.Series(
            [c if c is None else str(c) for c in column.values_list()], dtype=pl.String
        )
        spaced = column.name not in self.features and 2 * cells.str.contains(" ").sum() > len(cells)
        return cells.str.extract_all(r"\S+" if spaced else "(?s).")

    def windows(self, word: str) -> list[list[str]]:
        """What the taps see at each letter of a word."""
        return [
            [word[at + by] if 0 <= at + by < len(word) else BLANK for by in self.offsets]
            for at in range(len(word))
        ]


def codes_of(column: Column, field: str) -> Indices:
    """The codes of a column that tells groups or sequences apart."""
    if column.missing:
        raise BadInput(
            field,
            f"{shown(column.name)} is missing in row {column.absent().argmax() + 1:,} of the data. "
            "Fill it in for every row.",
        )
    return column.categories.codes


def starts(rows: Indices, sequences: Indices | None, longest: int) -> NDArray[np.int64]:
    """Where each unbroken stretch of one sequence starts among these rows, and where they end."""
    breaks = np.diff(rows) != 1
    if sequences is not None:
        breaks |= np.diff(sequences[rows]) != 0
    found = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(rows)]])
    long = np.flatnonzero(np.diff(found) > longest)
    cuts: Sequence[Indices] = [np.arange(found[at], found[at + 1], longest) for at in long]
    return np.unique(np.concatenate([found, *cuts])).astype(np.int64)
