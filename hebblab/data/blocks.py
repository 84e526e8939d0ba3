"""Cutting the body of delimited text into columns, a block of lines at a time.

polars cuts a regular block, and the `csv` module any other. Each block's numbers are converted at
once, so that a large file is never held as strings.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import polars as pl

from hebblab.data import spelling
from hebblab.data.columns import Indices
from hebblab.data.layout import FOOTER_ROWS, Row, Top, ragged
from hebblab.errors import BadInput
from hebblab.plugin import ReadOptions

QUICK_BYTES = 200_000
"""Past this size, a file is worth giving to polars."""
BLOCK_BYTES, _COLUMN_BYTES = 4_000_000, 4_000
_CHUNK_CELLS = 200_000

_Block = tuple[pl.DataFrame, Indices]
"""The cells, and each row's line."""


def records(
    text: bytes, separator: str, options: ReadOptions, *, first: int, skip: int = 0, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not blank, after its line. The text starts on line `first`."""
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
    number = first = first + skip
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        if strict or number == first:
            raise BadInput(
                "file",
                f"row {number} has a quote that is not closed at the end of its cell, or a cell "
                f"of over {csv.field_size_limit():,} characters. Correct it, or state "
                "`quote=none` if quotes are ordinary characters here.",
            ) from error


@dataclass
class Body:
    """The rows from line `first` on, in text whose lines end in LF or CRLF."""

    text: bytes
    separator: str
    options: ReadOptions
    top: Top
    first: int
    decimal: str | None
    numeric: set[int]
    """The columns in which only plain numbers and marks for a missing cell have been seen."""
    marks: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Those marks. polars cannot take a column that has some for numbers."""
    odd: dict[int, Row] = field(default_factory=dict)
    """By their lines, the rows that have too few or too many cells."""

    def columns(self) -> tuple[list[pl.Series], Indices]:
        """The columns, and each row's line."""
        self._quick = len(self.text) >= QUICK_BYTES
        self.numeric = self.numeric if self._quick else set()
        spans, blocks, counts = list(self._spans()), [], []
        for span in spans:
            blocks.append(self._block(*span))
            counts.append(len(self.numeric))
        for at, count in enumerate(counts):
            if count != len(self.numeric):  # A later block showed that a column must stay text.
                blocks[at] = self._block(*spans[at])
        frames, lines = zip(*blocks, strict=True)
        return pl.concat(frames, rechunk=False).get_columns(), np.concatenate(lines)

    def _spans(self) -> Iterator[tuple[int, int, int, int]]:
        """Each block's start and end, its first line, and its number of lines."""
        text, start, line = self.text, 0, self.first
        size, quote = max(BLOCK_BYTES, _COLUMN_BYTES * self.top.width), self.options.quote.encode()
        for _ in range(self.first - 1):
            start = text.index(b"\n", start) + 1
        while start < len(text):
            end = text.find(b"\n", start + size) + 1 or len(text)
            quoted = quote != b"none" and text.find(quote, start, end) >= 0
            inside = quoted and text.count(quote, start, end) % 2
            while inside and end < len(text):
                last, end = end, text.find(b"\n", end) + 1 or len(text)
                inside ^= text.count(quote, last, end) % 2
            count = (
                np.count_nonzero(np.frombuffer(text, np.uint8, end - 1 - start, start) == 10) + 1
            )
            yield start, end, line, int(count)
            start, line = end, line + int(count)

    def _block(self, start: int, end: int, line: int, count: int) -> _Block:
        text = self.text[start:end]
        quickly = self._quick and self._quickly(text, line, count)
        frame, lines = quickly or self._row_by_row(text, line)
        written = [c for c in frame.select(pl.col(pl.String)) if int(c.name) in self.numeric]
        return frame.with_columns(map(self._numbers, written)), lines

    def _numbers(self, cells: pl.Series) -> pl.Series:
        """Their values, or the cells themselves if any is neither a plain number nor a mark."""
        at, plain = int(cells.name), cells.str.strip_chars()
        if self.decimal == ",":
            plain = plain.str.replace_many([",", "."], [".", ","])
        values = plain.cast(pl.Float64, strict=False)
        others = cells.filter(values.is_null()).drop_nulls().unique().str.strip_chars()
        marks = {mark.lower() for mark in others if mark not in ("", *self.options.missing)}
        if not marks <= spelling.MARKS:
            self.numeric.remove(at)
            self.marks.pop(at, None)
            return cells
        if len(others):
            self.marks[at] |= marks
        return values

    def _row_by_row(self, text: bytes, line: int) -> _Block:
        width, odd = self.top.width, self.odd
        rows = records(text, self.separator, self.options, first=line, strict=True)
        chunks, lines = [pl.Series(dtype=pl.String)], []
        while some := list(islice(rows, 1 + _CHUNK_CELLS // width)):
            flat = []
            for number, cells in some:
                if len(cells) != width:
                    if len(cells) < self.top.reach or "".join(cells[width:]).strip():
                        odd[number] = Row(number, [cell.strip() for cell in cells])
                        if len(odd) > FOOTER_ROWS:
                            raise ragged(odd[min(odd)], width)
                    cells = (cells + [""] * width)[:width]
                flat += cells
                lines.append(number)
            chunks.append(pl.Series(flat, dtype=pl.String))
        every = pl.concat(chunks, rechunk=True)
        columns = {str(at): every.gather_every(width, at) for at in range(width)}
        return pl.DataFrame(columns), np.array(lines, np.int32)

    def _quickly(self, text: bytes, line: int, count: int) -> _Block | None:
        """The same as `_row_by_row`, far faster, or None at any sign of an irregular block."""
        separator, width = self.separator, self.top.width
        quote = None if self.options.quote == "none" else self.options.quote
        if separator == " " and not (text := _single_spaced(text, quote)):
            return None
        plain = set() if self.decimal == "," else self.numeric - self.marks.keys()
        for numbers in (plain, set()):
            schema = {str(at): pl.Float64 if at in numbers else pl.String for at in range(width)}
            try:
                frame = pl.read_csv(
                    text, has_header=False, separator=separator, quote_char=quote, schema=schema
                )
                break
            except pl.exceptions.PolarsError, pl.exceptions.PanicException:
                continue
        else:
            return None
        lines = np.arange(line, line + len(frame), dtype=np.int32)
        strings = frame.select(pl.col(pl.String)).get_columns()
        if quote and quote.encode() in text:
            if any(column.str.contains(rf"^ +{quote}|\r").any() for column in strings):
                return None
            if len(frame) != count:
                spans = sum(c.str.count_matches("\n").fill_null(0).to_numpy() for c in strings)
                lines += np.cumsum(spans, dtype=np.int32) - spans
        if frame.select(_empty(frame[:, -1]).any()).item():
            kept = ~frame.select(pl.all_horizontal(map(_empty, frame))).to_series()
            if not kept.all():
                # The separators of a blank row would spoil the count below.
                if re.search(rb"""(^|\n)[ \t"']*""" + re.escape(separator.encode()), text):
                    return None
                frame, lines = frame.filter(kept), lines[kept.to_numpy()]
            # polars fills a short row out without a word, but it leaves the separators too few.
            inside = sum(c.str.count_matches(separator, literal=True).sum() for c in strings)
            if text.count(separator.encode()) != len(frame) * (width - 1) + inside:
                return None
        return frame, lines


def _single_spaced(text: bytes, quote: str | None) -> bytes:
    """One space between cells and none round them, or nothing if a quote spans lines."""
    codes = np.frombuffer(text, np.uint8)
    gaps, ends = (codes == 32) | (codes == 9) | (codes == 13), codes == 10
    if quote and quote.encode() in text:
        inside = np.logical_xor.accumulate(codes == ord(quote))
        if (inside & ends).any():
            return b""
        gaps &= ~inside
    idle = gaps.copy()
    idle[1:] &= gaps[:-1] | ends[:-1]
    spaced: bytes = codes[~idle].tobytes().translate(bytes.maketrans(b"\t\r", b"  "))
    return spaced.replace(b" \n", b"\n").rstrip(b" ")


def _empty(column: pl.Series) -> pl.Expr:
    cells = pl.col(column.name)
    return (
        cells.str.strip_chars().fill_null("") == ""
        if column.dtype == pl.String
        else cells.is_null()
    )
