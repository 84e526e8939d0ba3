"""The three kinds of column that a table is made of: numbers, categories and texts."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

Label = bool | int | float | str
Indices = NDArray[np.integer]
Doubles = NDArray[np.float64]

MIXED = "both numbers and words"
"""Why a column is set aside that must never be taken for categories unasked."""
SHORT_LABEL = 2
"""Up to this length, case often tells labels apart: the letters A and a, or AA and Aa."""


def folded(label: Label) -> str:
    """A label without its case, spacing, full stop, or way of composing accents."""
    return " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).removesuffix(".")


@dataclass(frozen=True, eq=False)
class Categories:
    """Each row's place among the sorted `labels`, or −1 where it is missing.

    In every kind of column, `aside` says what it holds if that is no use as a feature: "an id".
    """

    name: str
    codes: NDArray[np.int32]
    labels: Sequence[Label]
    aside: str | None = None
    type: Literal["category"] = "category"

    @classmethod
    def of(cls, name: str, cells: pl.Series, aside: str | None = None) -> Categories:
        """From strings, with null where one is missing."""
        labels = cells.drop_nulls().unique().cast(pl.String).sort()
        codes = cells.cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1)
        return cls(name, codes.to_numpy(), labels.to_list(), aside)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.absent()))

    @property
    def categories(self) -> Categories:
        return self

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes

    def absent(self) -> NDArray[np.bool_]:
        return self.codes < 0

    def seen(self, rows: Indices) -> list[Label]:
        """The labels that occur in these rows."""
        counts = np.bincount(self.codes[rows] + 1, minlength=len(self.labels) + 1)
        return [self.labels[code] for code in np.flatnonzero(counts[1:]).tolist()]

    def series(self) -> pl.Series:
        labels = pl.Series(self.labels, dtype=pl.String)
        return labels.cast(pl.Enum(labels)).gather(pl.Series(self.codes).replace(-1, None))

    def take(self, rows: Indices | slice) -> Categories:
        return replace(self, codes=self.codes[rows])

    def values_list(self) -> list[Any]:
        """The cells as Python's values, with None where one is missing."""
        return [None if code < 0 else self.labels[code] for code in self.codes.tolist()]

    def facts(self) -> dict[str, Any]:
        return {"distinct": len(self.labels), "classes": list(self.labels[:50])}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Finite numbers, with NaN where one is missing."""

    name: str
    values: Doubles
    aside: str | None = None
    type: Literal["number"] = "number"

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.absent()))

    @cached_property
    def range(self) -> tuple[float, float]:
        """The least and the greatest value, which are NaN if there is none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def distinct(self) -> Doubles:
        return np.unique(self.values[~self.absent()])

    @cached_property
    def whole(self) -> bool:
        return bool((self.distinct == np.floor(self.distinct)).all())

    @cached_property
    def categories(self) -> Categories:
        """The same column with each distinct number as a label."""
        codes = np.searchsorted(self.distinct, self.values).astype(np.int32)
        codes[self.absent()] = -1
        labels = [int(x) if x.is_integer() else x for x in self.distinct.tolist()]
        return Categories(self.name, codes, labels)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    def absent(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    def series(self) -> pl.Series:
        return pl.Series(self.values)

    def take(self, rows: Indices | slice) -> Numbers:
        return replace(self, values=self.values[rows])

    def values_list(self) -> list[Any]:
        return [
            None if x != x else int(x) if x.is_integer() and abs(x) < 2**53 else x
            for x in self.values.tolist()
        ]

    def facts(self) -> dict[str, Any]:
        return {} if self.missing == len(self) else {"min": self.range[0], "max": self.range[1]}


@dataclass(frozen=True, eq=False)
class Texts:
    """Strings that are seldom repeated, or dates, as they were written."""

    name: str
    cells: pl.Series
    aside: str | None = None
    type: Literal["text", "date"] = "text"

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def missing(self) -> int:
        return self.cells.null_count()

    @cached_property
    def categories(self) -> Categories:
        return Categories.of(self.name, self.cells)

    @property
    def nbytes(self) -> int:
        return int(self.cells.estimated_size()) + 16 * len(self)

    def absent(self) -> NDArray[np.bool_]:
        return self.cells.is_null().to_numpy()

    def series(self) -> pl.Series:
        return self.cells

    def take(self, rows: Indices | slice) -> Texts:
        return replace(self, cells=self.cells[rows])

    def values_list(self) -> list[Any]:
        return self.cells.to_list()

    def facts(self) -> dict[str, Any]:
        return {}


Column = Numbers | Categories | Texts
