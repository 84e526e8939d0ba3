"""Cutting delimited text into a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from hebblab.data import limits, spelling
from hebblab.data.columns import Indices
from hebblab.data.layout import FOOTER_ROWS, Grid, Row, Top, ragged, usual_width
from hebblab.data.options import ReadOptions
from hebblab.errors import BadInput, TooLarge

_SEPARATORS = "\t;|, "
_TOP_ROWS, _TOP_CELLS = 200, 20_000
_CHUNK_CELLS = 200_000
_PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r")
QUICK_BYTES = 200_000
"""Past this size, polars cuts up a file that is regular."""

_Body = tuple[list[pl.Series], Indices, dict[int, Row]]
"""The columns, each row's number, and by their numbers the rows that have too few or many cells."""


def grid(text: bytes, options: ReadOptions) -> Grid:
    """The table in some UTF-8 text."""
    lines = _count_lines(text)
    separator = options.separator or _separator(text, options)
    rows = _first_rows(text, separator, options)
    width = usual_width(rows)[0]
    limits.check("file", width, "columns", limits.COLUMNS, "Upload fewer.")
    limits.check("file", lines * width, "cells", limits.CELLS, "Upload fewer rows or columns.")
    top = Top(rows)
    names, first, notices = top.start(options.header)
    if first is None:
        raise BadInput(
            "file",
            f"it has only a header, {rows[-1]}, and no data. Add rows, or state `header=false` if "
            "that row is data.",
        )
    cells = [cell for row in rows if row.number >= first.number for cell in row.cells]
    decimal = options.decimal or spelling.evident_decimal(cells)
    if decimal is None and separator in ",;":
        notices += _doubt(cells, "," if separator == "," else ".")
    body = _quickly(text, separator, options, top, first, decimal)
    columns, numbers, odd = body or _row_by_row(text, separator, options, top, first)
    for _ in range(min(FOOTER_ROWS, len(numbers) - 1)):
        number = int(numbers[-1])
        written = ["" if column[-1] is None else str(column[-1]).strip() for column in columns]
        last = odd.get(number, Row(number, written))
        if not top.is_footer(last, columns):
            break
        odd.pop(number, None)
        columns, numbers = [column[:-1] for column in columns], numbers[:-1]
        notices.append(f"Skipped {last}, below the data.")
    if odd:
        raise ragged(odd[min(odd)], top.width)
    if decimal is None and separator == ",":
        decimal = "."
    return Grid(names, columns, numbers, decimal, notices)


def _count_lines(text: bytes) -> int:
    """Refuses too many, or too long a one, before any is cut up."""
    lines = max(text.count(end) if end in text else 0 for end in (b"\n", b"\r"))
    limits.check("file", lines, "lines", limits.ROWS, "Upload a sample of them.")
    most, start = limits.LINE_BYTES, 0
    while len(text) - start > most:
        start = max(text.rfind(end, start, start + most) for end in (b"\n", b"\r")) + 1
        if not start:
            raise TooLarge("file", f"a line has over {most:,} bytes. Put each row on its own line.")
    return lines


def _doubt(cells: list[str], mark: str) -> list[str]:
    """A notice if nothing shows whether this mark, as in 1.234, is for decimals or thousands."""
    unclear = (cell for cell in cells if mark in cell and spelling.decimals(cell) == ".,")
    return [
        f"Took the point as the decimal mark, and so {cell} as {cell.replace(',', '')}. If it is "
        "the comma, state `decimal=comma`."
        for cell in islice(unclear, 1)
    ]


def _records(
    text: bytes, separator: str, options: ReadOptions, skip: int, *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not blank, and the line on which it starts."""
    lines: Iterator[str] = islice(io.TextIOWrapper(io.BytesIO(text), "utf-8"), skip, None)
    quoted = options.quote != "none"
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif strict and quoted and options.quote.encode() + b" " in text:
        padding = re.compile(f"(?<={options.quote}) +(?={re.escape(separator)}|$)")
        lines = (padding.sub("", line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=options.quote if quoted else None,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    number = skip + 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        if strict or number == skip + 1:
            raise BadInput(
                "file",
                f"row {number} has a quote that is not closed at the end of its cell, or a cell "
                f"of over {csv.field_size_limit():,} characters. Correct it, or state "
                "`quote=none` if quotes are ordinary characters here.",
            ) from error


def _first_rows(text: bytes, separator: str, options: ReadOptions) -> list[Row]:
    rows, count = [], 0
    for number, cells in _records(text, separator, options, options.skip, strict=False):
        rows.append(Row(number, [cell.strip() for cell in cells]))
        count += len(cells)
        if len(rows) == _TOP_ROWS or count > (
            _TOP_CELLS if len(rows) > 10 else 10 * limits.COLUMNS
        ):
            break
    if not rows:
        skipped = f" after the {options.skip:,} lines that `skip` passes over" * bool(options.skip)
        raise BadInput("file", f"it is empty{skipped}. Upload a table with a row for each pattern.")
    return rows


def _separator(text: bytes, options: ReadOptions) -> str:
    """The one that gives rows of equal length and, of those that do, the most numbers."""

    def merit(separator: str) -> float:
        try:
            rows = _first_rows(top, separator, options)
        except BadInput:
            return -2
        width, share = usual_width(rows)
        if width == 1:
            return 0 if share == 1 else -1
        cells = [cell for row in rows[-10:] for cell in row.cells[:200] if cell]
        numeric = sum(bool(spelling.decimals(cell)) for cell in cells) / max(1, len(cells))
        # Spaces are found inside cells so often that they must do better to count.
        return share + numeric / 2 - (0.8 * (1 - share) + 0.05 if separator == " " else 0)

    top = text[: text.find(b"\n", 1 << 22) + 1 or None]
    return max((s for s in _SEPARATORS if s == "," or s.encode() in top), key=merit)


def _row_by_row(text: bytes, separator: str, options: ReadOptions, top: Top, first: Row) -> _Body:
    width, odd = top.width, dict[int, Row]()
    records = _records(text, separator, options, first.number - 1, strict=True)
    chunks, numbers = [], []
    while some := list(islice(records, 1 + _CHUNK_CELLS // width)):
        flat = []
        for number, cells in some:
            if len(cells) != width:
                if len(cells) < top.reach or "".join(cells[width:]).strip():
                    odd[number] = Row(number, [cell.strip() for cell in cells])
                    if len(odd) > FOOTER_ROWS:
                        raise ragged(odd[min(odd)], width)
                cells = (cells + [""] * width)[:width]
            flat += cells
        chunks.append(pl.Series(flat, dtype=pl.String))
        numbers.append(np.array([number for number, _ in some]))
    every = pl.concat(chunks, rechunk=True)
    return [every.gather_every(width, at) for at in range(width)], np.concatenate(numbers), odd


def _quickly(
    text: bytes, separator: str, options: ReadOptions, top: Top, first: Row, decimal: str | None
) -> _Body | None:
    """The same as `_row_by_row`, far faster, or None at any sign of an irregular file."""
    if len(text) < QUICK_BYTES or top.width == 1 or options.quote != '"':
        return None
    if separator == " " and (text.endswith(b" ") or any(gap in text for gap in _PADDING)):
        return None
    above = b"".join(islice(io.BytesIO(text), first.number - 1))
    if above.count(b"\r") != above.count(b"\r\n") or len(above) == len(text):
        return None
    sample = [r.cells for r in top.rows if r.number >= first.number and len(r.cells) == top.width]
    stated = decimal == "," or options.types or options.missing
    plain = [
        not stated and all(re.fullmatch(r"[-+.\deE]*\d\.?|", cells[at]) for cells in sample)
        for at in range(top.width)
    ]
    for numeric in (plain, [False] * top.width):
        try:
            frame = pl.read_csv(
                text,
                has_header=False,
                skip_lines=first.number - 1,
                separator=separator,
                schema={str(at): pl.Float64 if n else pl.String for at, n in enumerate(numeric)},
            )
            break
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
    else:
        return None
    numbers = np.arange(first.number, first.number + len(frame))
    strings = [column for column in frame if column.dtype == pl.String]
    if any(column.str.contains(r'^ +"|\r').any() for column in strings):
        return None
    if len(frame) != text.count(b"\n", len(above)) + (not text.endswith(b"\n")):
        spans = sum(column.str.count_matches("\n").fill_null(0).to_numpy() for column in strings)
        numbers += np.cumsum(spans, dtype=np.int64) - spans
    if frame.select(_empty(frame[:, -1]).any()).item():
        kept = ~frame.select(pl.all_horizontal(map(_empty, frame))).to_series()
        if not kept.all():
            # The separators of a blank row would spoil the count below.
            if re.search(rb'\n[ \t"]*' + re.escape(separator.encode()), text):
                return None
            frame, numbers = frame.filter(kept), numbers[kept.to_numpy()]
        # polars fills a short row out without a word, but it leaves the separators too few.
        inside = sum(column.str.count_matches(separator, literal=True).sum() for column in strings)
        if text.count(separator.encode(), len(above)) != len(frame) * (top.width - 1) + inside:
            return None
    return frame.get_columns(), numbers, {}


def _empty(column: pl.Series) -> pl.Expr:
    cells = pl.col(column.name)
    return (
        cells.str.strip_chars().fill_null("") == ""
        if column.dtype == pl.String
        else cells.is_null()
    )
