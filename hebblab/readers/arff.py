"""Weka's attribute-relation files, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

lazy import polars as pl

from hebblab.plugin import BadInput, ColumnType, Declared, File, Reader, Table, limits, listing

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]++(?: ++[^\s,{{}}%'\"]++)*+")
_WORD = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)")
_SPECIAL = re.compile(r"""['"%{\s]""")
_TYPES: dict[str, ColumnType] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "date": "date",
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CHUNK_CELLS = 200_000


class Attribute(NamedTuple):
    name: str
    type: ColumnType
    labels: list[str]


class Arff(Reader):
    name = "arff"
    suffixes = ("arff",)
    options = ("encoding",)

    def recognises(self, file: File) -> bool:
        start = re.match(r"(?i)(\s*+%[^\r\n]*+)*+\s*@relation\s", file.head)
        return super().recognises(file) or bool(start)

    def read(self, file: File) -> Table:
        lines = ((at, line) for at, line in file.lines() if not line.startswith("%"))
        attributes, numbers = _header(lines), list[int]()
        chunks: list[list[pl.Series]] = [[] for _ in attributes]
        while some := list(islice(lines, 1 + _CHUNK_CELLS // len(attributes))):
            limits.check_table(len(numbers) + len(some), len(attributes))
            places = [at for at, _ in some]
            rows = [_row(at, line, attributes) for at, line in some]
            for chunk, attribute, cells in zip(
                chunks, attributes, zip(*rows, strict=True), strict=True
            ):
                chunk.append(_column(attribute, pl.Series(cells, dtype=pl.String), places))
            numbers += places
        if not numbers:
            raise BadInput("file", "it has only a header. Add rows after @data.")
        named = [a.name for a in attributes if a.name.lower() == "class"]
        return Table(
            [pl.concat(chunk) for chunk in chunks],
            [attribute.name for attribute in attributes],
            {a.name: a.type for a in attributes if a.type in ("category", "date")},
            declared=Declared(target=(named or [attributes[-1].name])[0]),
            lines=numbers,
        )


def _header(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: list[Attribute] = []
    for at, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@relation":
            continue
        found = _ATTRIBUTE.match(line)
        if not found or not (found[2].startswith("{") or found[2].lower() in _TYPES):
            raise BadInput(
                "file",
                f"line {at} is {line!r:.80}. Before @data, give lines like `@attribute NAME TYPE`, "
                f"where the type is {listing(_TYPES)} or {{labels}}.",
            )
        kind = _TYPES.get(found[2].lower(), "category")
        labels = _values(_VALUE, found[2])[1:] if kind == "category" else ["}"]
        if "}" not in labels:
            raise BadInput("file", f"line {at} does not close its labels. Quote any that has a %.")
        labels = labels[: labels.index("}")]
        attributes.append(Attribute(_unquoted(found[1]), kind, [*map(_unquoted, labels)]))
        limits.check_table(0, len(attributes))
    raise BadInput("file", "it has no @data line after its attributes. Add one, and the rows.")


def _values(pattern: re.Pattern[str], line: str) -> list[str]:
    return [value for value in pattern.findall(line) if not value.startswith("%")]


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])


def _row(at: int, line: str, attributes: list[Attribute]) -> list[str | None]:
    width = len(attributes)
    if line.startswith("{"):
        values = _sparse(at, _values(_WORD, line), attributes)
    elif len(values := line.split(",")) == width and not _SPECIAL.search(line):
        return [None if value in ("?", "") else value for value in values]
    elif len(values := _values(_VALUE, line)) != width and "," not in line:
        values = _values(_WORD, line)
    if len(values) != width:
        weighted = " Remove its weight in braces." * ("{" in values)
        raise BadInput(
            "file",
            f"row {at} has {len(values)} values for {width} attributes. Write ? for a missing one, "
            f"and quote any with a comma.{weighted}",
        )
    return [None if value == "?" else _unquoted(value) for value in values]


def _sparse(at: int, words: list[str], attributes: list[Attribute]) -> list[str]:
    """A value that is left out is 0, or its attribute's first label."""
    values = [f"'{_escaped(a.labels[0])}'" if a.labels else "0" for a in attributes]
    places, given = words[1:-1:2], words[2:-1:2]
    fit = all(re.fullmatch("[0-9]{1,9}", place) and int(place) < len(values) for place in places)
    if words[-1] != "}" or len(places) != len(given) or not fit:
        raise BadInput(
            "file", f"row {at} is not like {{0 1.5, 2 oak}}, with places from 0. Correct it."
        )
    for place, value in zip(places, given, strict=True):
        values[int(place)] = value
    return values


def _escaped(label: str) -> str:
    return label.replace("\\", "\\\\").replace("'", "\\'")


def _column(attribute: Attribute, cells: pl.Series, lines: list[int]) -> pl.Series:
    if attribute.type == "number":
        column, wanted = cells.cast(pl.Float64, strict=False), "a number"
        wrong = column.is_null() & cells.is_not_null()
    elif attribute.type == "category":
        column, wanted = cells, f"one of {listing(map(repr, attribute.labels))}"
        wrong = ~cells.is_in(attribute.labels or [""]).fill_null(True)
    else:
        return cells
    if wrong.any():
        at = wrong.arg_true()[0]
        raise BadInput(
            "file",
            f"row {lines[at]}, column {attribute.name!r} holds {cells[at]!r:.80}. Give {wanted}, "
            "or ? if it is missing.",
        )
    return column
