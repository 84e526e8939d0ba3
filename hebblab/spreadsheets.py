"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

_FORMULA_MARKS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


def as_text(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe. Numbers do not."""
    risky = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_MARKS)
    return f"'{value}" if risky else value


def csv_text(rows: Iterable[Sequence[Any]], *, guarded: bool = True) -> Iterator[str]:
    """The rows, a thousand at a time, with numbers at full precision."""
    remaining = iter(rows)
    while some := list(islice(remaining, 1000)):
        text = io.StringIO()
        # Quoted, text stays in one cell even where the spreadsheet splits on semicolons.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerows((map(as_text, row) for row in some) if guarded else some)
        yield text.getvalue()


class Predictions(NamedTuple):
    """A table with predictions beside its inputs, and what was assumed in making it."""

    csv: bytes
    notices: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """By column name, with numbers as floats and None for an empty cell."""
        text = io.StringIO(self.csv.decode(), newline="")
        rows = csv.DictReader(text, quoting=csv.QUOTE_NONNUMERIC)
        return [{_meant(name): _meant(cell) for name, cell in row.items()} for row in rows]


def _meant(cell: Any) -> Any:
    """What `csv_text` was given."""
    if not isinstance(cell, str):
        return cell
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell or None
