"""The reader for delimited text, which takes any file that no other reader recognises."""

import re
from itertools import islice

import numpy as np

from hebblab.data import spelling
from hebblab.data.blocks import Body, records
from hebblab.data.cells import column_names
from hebblab.data.layout import FOOTER_ROWS, Row, Top, ragged, usual_width
from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import File, Reader, ReadOptions, Table, hookimpl, limits

_SEPARATORS = "\t;|, "
_TOP_ROWS, _TOP_CELLS = 200, 20_000
_PLAIN = re.compile(r"[-+.,\deE]*\d\.?")
_UNREADABLE = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"\x89HDF": "HDF5",
    b"\x80\x02": "a pickle, which could run code and is never read",
    b"\x80\x03": "a pickle, which could run code and is never read",
    b"\x80\x04": "a pickle, which could run code and is never read",
    b"\x80\x05": "a pickle, which could run code and is never read",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"version https://git-lfs": "a Git LFS pointer, and not the file that it points to",
}


class Delimited(Reader):
    name = "delimited"
    options = ("header", "skip", "separator", "quote", "decimal", "encoding")

    def read(self, file: File) -> Table:
        for start, kind in _UNREADABLE.items():
            if file.content.startswith(start):
                raise BadInput("file", f"it is {kind}. Save the table as CSV, and upload that.")
        return _table(file.utf8(), file.options)


@hookimpl
def hebblab_readers() -> list[type[Reader]]:
    return [Delimited]


def _table(text: bytes, options: ReadOptions) -> Table:
    if b"\r" in text and text.count(b"\r") != text.count(b"\r\n"):
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = _count_lines(text)
    separator = options.separator or _separator(text, options)
    rows = _first_rows(text, separator, options)
    width = usual_width(rows)[0]
    limits.check_table(lines, width)
    top = Top(rows)
    names, first, notices = top.start(options.header)
    if first is None:
        raise BadInput(
            "file",
            f"it has only a header, {rows[-1]}, and no data. Add rows, or state `header=false` if "
            "that row is data.",
        )
    sample = [row for row in rows if row.number >= first.number]
    cells = [cell for row in sample for cell in row.cells]
    decimal = options.decimal or spelling.evident_decimal(cells)
    if decimal is None and separator in ",;":
        notices += _doubt(cells, "," if separator == "," else ".")
    plain = _plain(sample, names, options, top.width)
    body = Body(text, separator, options, top, first.number, decimal, plain)
    (columns, numbers), odd = body.columns(), body.odd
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
    marks = frozenset[str]().union(*body.marks.values())
    return Table(columns, names, notices=notices, lines=numbers, decimal=decimal, marks=marks)


def _count_lines(text: bytes) -> int:
    """Refuses too many, or too long a one, before any is cut up."""
    codes, step = np.frombuffer(text, np.uint8), 1 << 20
    lines = sum(
        int(np.count_nonzero(codes[at : at + step] == 10)) for at in range(0, len(text), step)
    )
    limits.check_table(lines, 0)
    most, start = limits.LINE_BYTES, 0
    while len(text) - start > most:
        start = text.rfind(b"\n", start, start + most) + 1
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


def _first_rows(text: bytes, separator: str, options: ReadOptions) -> list[Row]:
    rows, count = [], 0
    for number, cells in records(
        text, separator, options, first=1, skip=options.skip, strict=False
    ):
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


def _plain(rows: list[Row], names: list[str] | None, options: ReadOptions, width: int) -> set[int]:
    """The columns that, to judge by these rows, hold plain numbers."""
    plain = set()
    sample = zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)
    for at, (name, cells) in enumerate(zip(column_names(names, width, []), sample, strict=False)):
        filled = [cell for cell in set(cells) if cell and cell not in options.missing]
        rest = [cell for cell in filled if cell.lower() not in spelling.MARKS]
        numeric = all(map(_PLAIN.fullmatch, rest)) and (rest or not filled)
        if numeric and options.types.get(name, options.types.get("*")) in (None, "number"):
            plain.add(at)
    return plain
