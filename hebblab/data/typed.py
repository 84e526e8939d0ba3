"""Checking the lists that people type into a request, and turning them into columns."""

import math
import re
import reprlib
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.columns import Categories, Doubles, Label, Numbers
from hebblab.errors import BadInput
from hebblab.plugin import limits

Place = Callable[[int], str]
"""Says where the item with some index is, for a message."""

_NUMBER_TYPES = {int, float, bool, type(None)}
_LABEL_KINDS = {str: "text", bool: "true or false", int: "a number", float: "a number"}
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxstring = 2, 80


def shown(value: Any) -> str:
    """A value as a message quotes it: short, and with nothing unprintable."""
    return "null" if value is None else _SHORT.repr(value)


def row_place(index: int) -> str:
    return f"row {index + 1}"


def numbers(cells: Sequence[Any], field: str, place: Place, *, gaps: bool) -> Doubles:
    """Finite numbers. True and false are 1 and 0, and null is NaN if `gaps` are allowed."""
    if set(map(type, cells)) <= _NUMBER_TYPES:
        try:
            values = np.array(cells, np.float64)
        except OverflowError:
            pass
        else:
            unfit = len(cells) - np.count_nonzero(np.isfinite(values))
            if not unfit or (gaps and unfit == cells.count(None)):
                return values
    for at, cell in enumerate(cells):
        if not ((gaps and cell is None) or (isinstance(cell, int | float) and abs(cell) < 1e308)):
            remedy = "a finite number, or null if it is missing" if gaps else "a finite number"
            raise BadInput(field, f"{place(at)} is {shown(cell)}. Give {remedy}.")
    return np.array(cells, np.float64)


def number_columns(
    rows: Sequence[Any], field: str, prefix: str, place: Place = row_place
) -> list[Numbers]:
    """Rows of numbers, all of one length, as columns named `prefix` and 1, 2, …"""
    for at, row in enumerate(rows):
        if not isinstance(row, list) or not row:
            raise BadInput(
                field, f"{place(at)} is {shown(row)}. Give a list of numbers, such as [0, 1.5]."
            )
        if len(row) != len(rows[0]):
            raise BadInput(
                field,
                f"{place(at)} has {len(row)} values, but {place(0)} has {len(rows[0])}. "
                "Give rows of one length.",
            )
    width = len(rows[0])
    limits.check(field, width, "values in a row", limits.COLUMNS, "Give shorter rows.")
    check_count(field, width * len(rows))
    cells = list(chain.from_iterable(rows))
    values = numbers(
        cells, field, lambda at: f"{place(at // width)}, value {at % width + 1}", gaps=False
    )
    columns = np.ascontiguousarray(values.reshape(-1, width).T)
    return [Numbers(f"{prefix}{i + 1}", column) for i, column in enumerate(columns)]


def check_count(field: str, count: int) -> None:
    limits.check(field, count, "values", limits.INLINE_VALUES, "Send fewer, or upload a file.")


def labels(
    cells: Sequence[Any], field: str, name: str, place: Place = row_place, *, gaps: bool = False
) -> Categories:
    """Labels of one kind, which keep their JSON types. Null is missing if `gaps` are allowed."""
    kinds = {_LABEL_KINDS.get(t) for t in set(map(type, cells)) if not (gaps and t is type(None))}
    if None in kinds or len(kinds) > 1:
        _refuse_odd_label(cells, field, place, gaps)
    distinct: list[Label] = sorted(set(cells) - {None})
    for label in distinct:
        if flaw := _flaw(label):
            raise BadInput(field, f"{place(cells.index(label))} is {shown(label)}. {flaw}")
    code = {None: -1} | {label: i for i, label in enumerate(distinct)}
    return Categories(name, np.fromiter(map(code.get, cells), np.int32, len(cells)), distinct)


def _refuse_odd_label(cells: Sequence[Any], field: str, place: Place, gaps: bool) -> None:
    first = None
    for at, cell in enumerate(cells):
        if gaps and cell is None:
            continue
        kind = _LABEL_KINDS.get(type(cell))
        first = first or kind
        if kind is None or kind != first:
            remedy = f"{first}, like those before it" if first else "text or a number"
            raise BadInput(field, f"{place(at)} is {shown(cell)}. Give {remedy}.")


def _flaw(label: Label) -> str | None:
    if isinstance(label, str):
        if len(label) > limits.LABEL_LENGTH:
            return f"Shorten it to {limits.LABEL_LENGTH:,} characters."
        return "Remove its NUL or lone surrogate." if _UNSTORABLE.search(label) else None
    if not (math.isfinite(label) if isinstance(label, float) else abs(label) < 2**63):
        return "Give a finite number of at most 18 digits, or put it in quotes."
    return None


def steps(sequences: Sequence[Any], field: str) -> tuple[list[Any], NDArray[np.int64], Place]:
    """Sequences laid end to end: their steps, where each starts, and how to name a step."""
    for at, sequence in enumerate(sequences):
        if not isinstance(sequence, list) or not sequence:
            raise BadInput(
                field,
                f"sequence {at + 1} is {shown(sequence)}. Give each sequence as a list of symbols "
                'or of rows of numbers: [["a", "b", "c"]] or [[[0.1], [0.5], [0.9]]].',
            )
    starts = np.cumsum([0, *map(len, sequences)], dtype=np.int64)
    check_count(field, int(starts[-1]))

    def place(at: int) -> str:
        number = int(np.searchsorted(starts, at, side="right"))
        return f"sequence {number}, step {at - starts[number - 1] + 1}"

    return list(chain.from_iterable(sequences)), starts, place
