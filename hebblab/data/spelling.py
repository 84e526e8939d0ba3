"""The ways in which people and spreadsheets spell numbers, dates and missing cells."""

import re
from collections.abc import Iterable

import polars as pl

_BLANKS = r"?|#n/a|#div/0!|#value!|#ref!|#name?|#num!|#null!|#nv|#wert!|#zahl!|<na>|nan|n/a|\n"
_MARKS = (
    "na|n.a.|n.a|n/d|n.d.|null|none|nil|missing|unknown|not available|not applicable|"
    "-|--|---|–|—|.|..|...|*|-nan"
)
BLANKS = frozenset(_BLANKS.split("|"))
"""Marks that mean a missing cell in any column. All are compared in lower case."""
MARKS = BLANKS.union(_MARKS.split("|"))
"""Marks that mean a missing cell among numbers. Elsewhere they may be labels: the region NA."""

_GAPS = " \u00a0\u202f\u2009'\u2019"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|CHF) )"
_UNIT = r"(?:\s?[%‰€£¥₹$°]|\s?°[CF]|\s[A-Za-zµ][A-Za-z/²³]{0,7}|[kmcµ]?[gm]|ms|k?Hz)"
_INFINITY = "[-+]?inf(?:inity)?"
_AFFIXES = rf"{_CURRENCY}\s?|{_UNIT}$"


def _number(decimal: str) -> str:
    group = f"[{_GAPS}{',' if decimal == '.' else '.'}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return f"^[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+−]?[0-9]+)?$"


_NUMBERS = {decimal: re.compile(_number(decimal)) for decimal in ".,"}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DAY = "|".join(
    [
        r"\d{4}[-/](?:0[1-9]|1[0-2])",
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4})",
        rf"(?:\d\d?[-/ .]+)?{_MONTH}[-/ ]\d{{2,4}}",
        rf"{_MONTH} \d\d?,? \d{{4}}",
    ]
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?"
DATE = f"(?i-u)^(?:(?:{_DAY})(?:,?[t ]{_TIME})?|{_TIME})$"


def decimals(cell: str) -> str:
    """The decimal marks under which a cell is a number: both for `1,234`, neither for a word."""
    if re.fullmatch(_INFINITY, cell, re.IGNORECASE):
        return ".,"
    bare = re.sub(_AFFIXES, "", cell) if len(cell) < 100 else ""
    return "".join(decimal for decimal, number in _NUMBERS.items() if number.match(bare))


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some of these cells show one and none shows the other."""
    shown = {decimals(cell) for cell in set(cells) if "." in cell or "," in cell} & {".", ","}
    return shown.pop() if len(shown) == 1 else None


def without_unit(cells: pl.Series) -> tuple[pl.Series, str | None]:
    """Take off a currency sign or unit, if all the cells with a digit have the same one."""
    units = cells.filter(cells.str.contains("[0-9]")).str.extract(_AFFIXES, 0).str.strip_chars()
    if units.null_count() or units.n_unique() != 1:
        return cells, None
    return cells.str.replace(_AFFIXES, ""), units[0]


def numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """The cells' values, with null for each that is not a number under this decimal mark."""
    cells = cells.str.replace(r"^\(([0-9].*)\)$", "-$1")
    group = "," if decimal == "." else "."
    spelt = cells.str.contains(f"{_NUMBERS[decimal].pattern}|(?i)^{_INFINITY}$").fill_null(False)
    plain = cells.str.replace_many(
        [*_GAPS, group, decimal, "−"], [*[""] * (len(_GAPS) + 1), ".", "-"]
    )
    values = plain.cast(pl.Float64, strict=False)
    return values.set(~spelt, None)
