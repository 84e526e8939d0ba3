"""Reading the names in a class list."""

import csv
import io
import re

from hebblab.errors import BadInput, TooLarge, choices, listing
from hebblab.plugin.readers import decoding
from hebblab.settings import MB
from hebblab.store.groups import MOST_MEMBERS
from hebblab.store.people import folded

_HEADINGS = ("username", "login", "loginid", "user", "email", "emailaddress", "name", "fullname")
_VAGUE_HEADINGS = ("student", "students", "studentname", "studentid", "names", "id", "members")


def read_names(content: bytes, column: str | None = None) -> list[str]:
    """One name to a line, or a table with a header. `column` is the heading of the names."""
    if len(content) > 5 * MB:
        raise TooLarge("file", "a roster may have 5 MB at most. Send only the column of names.")
    text = decoding(content).unicode_markup or ""
    if re.search(r"[\x00-\x08\x0e-\x1f]", text):
        raise BadInput("file", "is not plain text. Save the roster as CSV.")
    rows, position = _below_header(_rows(text), column)
    lines: dict[str, int] = {}
    names = []
    for line, cells in rows:
        name = " ".join(cells[position].split()) if position < len(cells) else ""
        if not 1 <= len(name) <= 200:
            raise BadInput("file", f"row {line} needs a name of 1 to 200 characters. Correct it.")
        if (earlier := lines.setdefault(folded(name), line)) != line:
            message = f"rows {earlier} and {line} both have {name!r}. Give each person their own."
            raise BadInput("file", message)
        names.append(name)
    if not 1 <= len(names) <= MOST_MEMBERS:
        raise BadInput("file", f"has {len(names):,} names. Give 1 to {MOST_MEMBERS:,}.")
    return names


_Rows = list[tuple[int, list[str]]]


def _rows(text: str) -> _Rows:
    separator = max(",;\t", key=text.count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        # A row with no letter or digit is blank, or a ruled line.
        return [(reader.line_num, cells) for cells in reader if _key("".join(cells))]
    except csv.Error as error:
        raise BadInput("file", f"row {reader.line_num} cannot be read: {error}.") from None


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))


def _below_header(rows: _Rows, column: str | None) -> tuple[_Rows, int]:
    wanted = [_key(column)] if column else [*_HEADINGS, *_VAGUE_HEADINGS]
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    for index, (_, cells) in enumerate(rows[:10]):
        keys = [_key(cell) for cell in cells]
        heading = next((key for key in wanted if key in keys), None)
        # In a table, "User: ann" in the export's details is no header.
        if heading and widths[index] >= max(widths[index + 1 : index + 4], default=0):
            return rows[index + 1 :], keys.index(heading)
    if column and rows:
        raise BadInput("column", f"no heading is {column!r}. {choices(column, rows[0][1])}")
    if wide := next((row for row, width in zip(rows, widths, strict=True) if width > 1), None):
        raise BadInput(
            "file",
            f"row {wide[0]} has several cells ({listing(wide[1])}). Head the column of names "
            "`username`, or state its heading as `column`.",
        )
    return rows, 0
