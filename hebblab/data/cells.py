"""Deciding what each column of a reader's table holds, and saying what was assumed."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hebblab.data import spelling
from hebblab.data.columns import MIXED, SHORT_LABEL, Categories, Column, Numbers, Texts, folded
from hebblab.data.dataset import Dataset, digest
from hebblab.data.typed import shown
from hebblab.errors import BadInput, choices, listing
from hebblab.plugin import ColumnType, ReadOptions, Table, limits

_ID = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|unnamed: 0|__index_level_\d+__)|.*[a-z](Id|ID)"
)
"""Names of ids, even if they repeat."""
_COUNTER = re.compile(r"(.*[ _.-])?(index|idx|row|no|nr|num|number|key|code|#|rownames)\.?", re.I)
"""Names of ids, if they never repeat."""
_DATE = re.compile(r"(.*[ _.-])?(date|datum|day|datetime|timestamp)", re.I)
"""Names of dates, which spreadsheets and clocks write as numbers past 20,000."""
ASIDE = "Left out of the default features"
_FEW_LABELS = 20
_NOTICES = 30


def dataset_of(table: Table, options: ReadOptions, hash: str) -> Dataset:
    """It takes the columns out of the table, so that they are never held twice."""
    reading = _Reading(table, options)
    columns, declared = reading.columns(), table.declared
    renamed = dict(zip(table.names or (), reading.names, strict=False))
    if isinstance(declared.target, str):
        declared = replace(declared, target=renamed.get(declared.target, declared.target))
    if options.missing:
        carried = {**(declared.reading or {}), "missing": options.missing}
        declared = replace(declared, reading=carried)
    # Half a surrogate pair, or a NUL, could not be stored.
    notices = [n.encode(errors="replace").decode().replace("\0", "") for n in reading.notices]
    return Dataset(tuple(columns), hash, tuple(notices), declared)


def made(make: Callable[[], Table]) -> Dataset:
    """A built-in dataset. Its hash covers the values, so that it shows if they ever change."""
    dataset = dataset_of(make(), ReadOptions(), "")
    pieces = [
        c.values if isinstance(c, Numbers) else json.dumps(c.values_list()) for c in dataset.columns
    ]
    return replace(dataset, hash=digest(json.dumps([*dataset.named]), *pieces))


def column_names(given: list[str] | None, width: int, notices: list[str]) -> list[str]:
    """Names that are tidy, and all different."""
    names: dict[str, None] = {}
    uses = Counter[str]()
    for at, written in enumerate(given or [""] * width):
        name = first = _tidy(written.replace("\0", "")) or f"c{at + 1}"
        what = f"characters in the name of column {at + 1}"
        limits.check("file", len(name), what, limits.LABEL_LENGTH, "Shorten it.")
        while name in names:
            uses[first] += 1
            name = f"{first}_{uses[first] + 1}"
        if name != first:
            notices.append(
                f"The name {shown(first)} is repeated, so column {at + 1} is {shown(name)}."
            )
        names[name] = None
    return list(names)


class _Reading:
    """The columns that a table holds, and the notices that go with them."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options, self.notices = table, options, list(table.notices)
        lengths = set(map(len, table.columns))
        if len(lengths) != 1 or 0 in lengths:
            fault = "columns differ in length" if len(lengths) > 1 else "table has no rows"
            raise BadInput("file", f"its {fault}. Upload a table with a row for each pattern.")
        limits.check_table(lengths.pop(), len(table.columns))
        self.marks = set(table.marks)
        """The marks for a missing cell that this file uses among its numbers."""
        self.names = column_names(table.names, len(table.columns), self.notices)
        for name in options.types.keys() - {"*", *self.names}:
            remedy = choices(name, self.names)
            raise BadInput("types", f"there is no column {shown(name)}. {remedy}")
        self.types: dict[str, ColumnType] = {}
        for name, given in zip(self.names, table.names or self.names, strict=True):
            if kind := options.types.get(name) or table.types.get(given) or options.types.get("*"):
                self.types[name] = kind
        self.stated = {*options.types, *table.types}
        """The columns that were typed by name. Under `*`, an id is still an id."""

    def columns(self) -> list[Column]:
        table, found = self.table, list[Column | pl.Series]()
        for name, given in zip(self.names, table.names or self.names, strict=True):
            cells = self._cells(name, table.columns.pop(0), exact=given in table.types)
            found.append(self._numbers(name, cells) or cells)
        columns = []
        for at, (name, column) in enumerate(zip(self.names, found, strict=True)):
            if isinstance(column, pl.Series):
                column = self._words(name, column)
            unnamed = table.names is not None and not table.names[at]
            if name in table.aside:
                column = replace(column, aside=table.aside[name])
            elif column.missing == len(column):
                if unnamed or (table.names is None and at == len(found) - 1):
                    continue
                column = replace(column, aside="empty")
            elif name not in self.stated and _is_id(column, at, len(found), unnamed):
                column = replace(column, aside="an id")
            columns.append(column)
        if all(column.missing == len(column) for column in columns):
            raise BadInput("file", "every cell is empty or missing. Upload a table with values.")
        if aside := listing(f"{shown(c.name)} ({c.aside})" for c in columns if c.aside):
            self.notices.insert(0, f"{ASIDE}: {aside}.")
        if (more := len(self.notices) - _NOTICES) > 0:
            self.notices[_NOTICES:] = [f"There are {more:,} more notices like these."]
        return columns

    def _cells(self, name: str, given: Any, *, exact: bool) -> pl.Series:
        """Numbers or strings, with null for each that is missing."""
        if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
            kept = given.dtype.kind in "iu" and given.dtype.isnative
            given = np.ascontiguousarray(given, given.dtype if kept else np.float64)
        cells = given if isinstance(given, pl.Series) else pl.Series(given, strict=False)
        if isinstance(cells.dtype, pl.Categorical | pl.Enum):
            self.types.setdefault(name, "category")
        elif cells.dtype == pl.Duration:
            cells = cells.dt.total_seconds(fractional=True)
        elif cells.dtype.is_temporal():
            self.types.setdefault(name, "date")
            cells = cells.dt.to_string("iso")
        elif cells.dtype == pl.Binary:
            cells = cells.bin.encode("hex")
        if cells.dtype.is_numeric():
            if self.types.get(name, "number") == "number":
                return cells
            cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
            cells = cells.cast(pl.String).str.strip_suffix(".0")
        cells = cells.cast(pl.String)
        if cells.str.contains("\0", literal=True).any():
            cells = cells.str.replace_all("\0", "", literal=True)
        cells = cells if exact else cells.str.strip_chars()
        blank = cells.is_in(["", *self.options.missing]).fill_null(False)
        return cells.set(blank, None) if blank.any() else cells

    def _where(self, name: str, cells: pl.Series, among: pl.Series) -> str:
        at = among.arg_true()[0]
        row = at + 1 if self.table.lines is None else self.table.lines[at]
        return f"row {row}, column {shown(name)} holds {shown(cells[at])}"

    def _numbers(self, name: str, cells: pl.Series) -> Column | None:
        """The column, if it holds numbers or would be mistaken for labels. Else None."""
        stated = self.types.get(name)
        if stated not in (None, "number"):
            return None
        values = cells.cast(pl.Float64, strict=False)
        comma = self.table.decimal == "," and cells.dtype == pl.String
        if comma or values.null_count() > cells.null_count():
            if not stated and not cells.str.contains("[0-9]").any():
                return None
            spelt = self._spelt_numbers(name, cells, values)
            if not isinstance(spelt, pl.Series):
                return spelt
            values = spelt
        numbers = values.to_numpy()
        if (infinite := np.isinf(numbers)).any():
            where = self._where(name, cells, pl.Series(infinite))
            self.notices.append(f"Infinite values count as missing: {where}.")
            numbers = np.where(infinite, np.nan, numbers)
        for mark in self.options.missing:
            if (number := pl.Series([mark]).cast(pl.Float64, strict=False)[0]) is not None:
                numbers = np.where(numbers == number, np.nan, numbers)
        dated = not stated and _DATE.fullmatch(name) and np.fmin.reduce(numbers) > 20_000
        return Numbers(name, numbers, "dates" if dated else None)

    def _spelt_numbers(
        self, name: str, cells: pl.Series, plain: pl.Series
    ) -> pl.Series | Texts | None:
        """Values from cells that are not all plain numbers."""
        lower = cells.str.to_lowercase()
        marked = lower.is_in(list(spelling.MARKS)).fill_null(False)
        present = cells.is_not_null() & ~marked
        if self.table.decimal != "," and not (present & plain.is_null()).any():
            self.marks.update(lower.filter(marked).unique())
            return plain
        bare, unit = spelling.without_unit(cells)
        values = self._by_decimal_mark(name, bare)
        strays = present & values.is_null()
        count, numbers = int(strays.sum()), values.count()
        if not count:
            self.marks.update(lower.filter(marked).unique())
            if unit:
                self.notices.append(f"Read column {shown(name)} as numbers, without {shown(unit)}.")
            return values
        where = self._where(name, cells, strays)
        remedy = f"If the column holds labels, state `types={name}:category`."
        rare = count <= min(numbers, max(2, numbers // 20)) and not _ID.fullmatch(name)
        if rare or name in self.types:
            if self.table.names is None and strays[0]:
                remedy += " If that row names the columns, state `header=true`."
            raise BadInput(
                "file",
                f"{where}, among numbers. Correct it, or list it in `missing`, or state `decimal`. "
                + remedy,
            )
        if numbers >= count or values.n_unique() > _FEW_LABELS:
            self.notices.append(f"Read as text, since {where} among numbers. {remedy}")
            return Texts(name, cells, MIXED)
        measured = cells.str.contains(r"^\W{0,3}[0-9][0-9., ]*\D{0,8}$")
        if numbers or 2 * measured.sum() > count:
            self.notices.append(f"Read as labels, though some look like numbers, since {where}.")
        return None

    def _by_decimal_mark(self, name: str, cells: pl.Series) -> pl.Series:
        decimal = self.table.decimal or "."
        values = spelling.numbers(cells, decimal)
        if self.options.decimal or (self.table.decimal and values.count() == cells.count()):
            return values
        other = spelling.numbers(cells, "," if decimal == "." else ".")
        if other.count() > values.count():
            return other
        unclear = (other != values).fill_null(False)
        if self.table.decimal is None and other.count() == values.count() and unclear.any():
            raise BadInput(
                "file",
                f"{self._where(name, cells, unclear)}, whose mark may be for decimals or for "
                "thousands. State `decimal=comma` or `decimal=point`.",
            )
        return values

    def _words(self, name: str, cells: pl.Series) -> Column:
        stated = self.types.get(name)
        if stated is None:
            cells = self._without_marks(name, cells)
        distinct = cells.drop_nulls().unique()
        if distinct.is_empty():
            return Numbers(name, np.full(len(cells), np.nan))
        dates = int(distinct.str.contains(spelling.DATE).sum())
        if stated == "date" or (stated is None and dates > 0.8 * len(distinct)):
            return Texts(name, cells, "dates", "date")
        unsure = stated is None or name not in self.stated
        if stated == "text" or (unsure and _is_text(distinct, cells.count())):
            return Texts(name, cells, "free text or ids")
        longest, what = distinct.str.len_chars().to_numpy().max(), f"characters in {shown(name)}"
        limits.check("file", int(longest), what, limits.LABEL_LENGTH, "Shorten that label.")
        column = Categories.of(name, cells)
        return column if stated else self._merged(column)

    def _without_marks(self, name: str, cells: pl.Series) -> pl.Series:
        """`NA` is missing among labels only if the file uses it so among numbers."""
        short = cells.filter(cells.str.len_bytes() < 15).unique()
        marks = short.filter(short.str.to_lowercase().is_in(list(spelling.MARKS))).sort()
        for mark in marks:
            found = (cells == mark).fill_null(False)
            start = f"{shown(mark)} in column {shown(name)} ({found.sum():,} of the rows)"
            if mark == "Nan" or mark.lower() not in spelling.BLANKS | self.marks:
                self.notices.append(f"Kept {start} as a label. If it is not, list it in `missing`.")
            else:
                cells = cells.set(found, None)
                self.notices.append(
                    f"Took {start} as missing. If it is a label, state `types={name}:category`."
                )
        return cells

    def _merged(self, column: Categories) -> Categories:
        """Labels that differ only in case, spacing or the composing of accents become one."""
        counts = np.bincount(column.codes + 1, minlength=len(column.labels) + 1)[1:]
        labels, groups = [str(label) for label in column.labels], defaultdict(list)
        firsts = pl.Series(column.codes).unique(maintain_order=True).to_list()
        for code in sorted((code for code in firsts if code >= 0), key=lambda code: -counts[code]):
            groups[folded(labels[code])].append(code)
        changes = {}
        for key, (usual, *others) in groups.items():
            for code in others:
                rare = counts[code] <= counts[usual] / 5
                if len(key) > SHORT_LABEL or rare or _tidy(labels[code]) == _tidy(labels[usual]):
                    changes[labels[code]] = labels[usual]
        if changes:
            merges = listing((f"{shown(a)} as {shown(b)}" for a, b in changes.items()), 5)
            self.notices.append(
                f"In column {shown(column.name)}, read {merges}. To keep them apart, state "
                f"`types={column.name}:category`."
            )
        tidied = [_tidy(changes.get(label, label)) for label in labels]
        if tidied == labels:
            return column
        merged = Categories.of(column.name, pl.Series([*tidied, None]))
        return replace(merged, codes=merged.codes[column.codes])


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _is_text(distinct: pl.Series, present: int) -> bool:
    """Its values are too many, or too seldom repeated, to learn from as categories."""
    count, lengths = len(distinct), distinct.str.len_chars().to_numpy()
    if count > limits.CATEGORIES or lengths.max() > limits.LABEL_LENGTH:
        return True
    if count == present:
        return count >= 8 or (count > 2 and bool(lengths.mean() > 20))
    return count > max(_FEW_LABELS, present / 2)


def _is_id(column: Column, at: int, width: int, unnamed: bool) -> bool:
    if isinstance(column, Texts):
        return False
    if _ID.fullmatch(column.name):
        return isinstance(column, Categories) or column.whole
    counter = bool(_COUNTER.fullmatch(column.name)) or (unnamed and at == 0)
    if isinstance(column, Categories):
        return counter and len(column.labels) == len(column)
    if counter:
        return column.whole and len(column.distinct) == len(column) and (unnamed or len(column) > 9)
    # With only one other column, 1, 2, 3, … is more likely the x of a curve.
    first = column.values[0]
    counts = first in (0, 1) and column.values[-1] == first + len(column) - 1
    return (
        counts
        and at == 0
        and width > 2
        and len(column) > 9
        and bool((np.diff(column.values) == 1).all())
    )
