"""Finding the table in a sheet of cells: its header, and the titles and totals round it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from hebblab.data import spelling
from hebblab.data.typed import shown
from hebblab.errors import BadInput

_TOTAL = re.compile(r"(?i)((grand|overall) )?(total[es]?|summe|gesamt|somme)( all)?:?( ?\(.*\))?")
_SUMMARY = re.compile(r"(?i)(sum|mean|average|avg|median|sd|std|stdev):?")
"""These may as well be labels, so they mark a summary only in the first column or among numbers."""
_AMOUNT = re.compile(r"(?<![\w^/*-])\d+(?![\w/^*])")
FOOTER_ROWS = 10


@dataclass(frozen=True)
class Row:
    """A row that is not blank. `number` is its line in the file, counting from 1."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """Its length, without the empty cells at its end."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=0)

    def __str__(self) -> str:
        return f"row {self.number} ({shown(', '.join(filter(None, self.cells[:6])))})"


def usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of the rows that have it."""
    counts = Counter(len(row.cells) for row in rows)
    width = max(counts, key=lambda width: (counts[width], width))
    return width, counts[width] / len(rows)


def ragged(row: Row, width: int) -> BadInput:
    return BadInput(
        "file",
        f"{row} has {len(row.cells)} cells, and the table has {width} columns. Correct the row, "
        "and put quotes round any cell that holds the separator. Or state `separator`, or `skip` "
        "the rows above the table.",
    )


class Top:
    """The first rows of a sheet, and what they show of where its names and its data start."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.width = usual_width(rows)[0]
        full = [row for row in rows if len(row.cells) == self.width]
        self.body = full[len(full) // 2 :]
        self.reach = max(row.reach for row in self.body)
        self.numeric = {
            at
            for at, cells in enumerate(zip(*(row.cells for row in self.body), strict=True))
            if (tally := _tally(cells))[0] >= max(1, tally[1])
        }

    def start(self, header: bool | None) -> tuple[list[str] | None, Row | None, list[str]]:
        """The columns' names, the first row of data, and notices of what was passed over."""
        rows, notices = self.rows, []
        at = self._header() if header is None else 0 if header else None
        if header and self._is_title(rows[0]):
            at = next((i for i, row in enumerate(rows) if not self._is_title(row)), 0)
        if at is None:
            first = 0 if header is False else self._first_of_headless()
            names, passed = None, rows[:first]
            if passed and passed[-1].number + 1 == rows[first].number:
                self._check_not_cut_numbers(passed[-1], rows[first])
            if header is None:
                notices.append(
                    f"There seems to be no header, so the columns are c1, c2, … If "
                    f"{rows[first]} names them, state `header=true`."
                )
        else:
            names, first = self._names(rows[at]), at + 1
            while first < min(len(rows) - 1, at + 3) and self._is_units(rows[first]):
                first += 1
            passed = rows[:at] + rows[at + 1 : first]
            if header is None and (not self.numeric or _tally(rows[at].cells)[0]):
                notices.append(
                    f"Took {rows[at]} as the header. If it is data, state `header=false`."
                )
        if passed:
            more = f" and {len(passed) - 3} more" if len(passed) > 3 else ""
            notices.append(f"Skipped {', '.join(map(str, passed[:3]))}{more}, above the data.")
        return names, rows[first] if first < len(rows) else None, notices

    def _check_not_cut_numbers(self, above: Row, first: Row) -> None:
        """Decimal commas in a comma-separated file make its header look like a title."""
        whole = all(cell.lstrip("-").isdecimal() for cell in first.cells)
        if whole and 2 * len(above.cells) == self.width and not above.cells[0].startswith("#"):
            raise ragged(first, len(above.cells))

    def _tally(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words a row has where the table has numbers."""
        return _tally([row.cells[at] for at in self.numeric if at < len(row.cells)])

    def _is_title(self, row: Row) -> bool:
        return 2 * row.filled <= self.reach and (row.filled < 2 or self.reach > 3)

    def _is_data(self, row: Row) -> bool:
        numbers, words = self._tally(row)
        return numbers > words and len(row.cells) >= self.reach

    def _recurs(self, row: Row) -> bool:
        """One of its labels is found again in the same column, so it is a row like the others."""
        below = [other.cells for other in self.rows if other.number > row.number]
        return any(
            cell and not spelling.decimals(cell) and any(b[at : at + 1] == [cell] for b in below)
            for at, cell in enumerate(row.cells)
            if at not in self.numeric
        )

    def _is_units(self, row: Row) -> bool:
        amounts = any(_AMOUNT.search(cell) or spelling.decimals(cell) for cell in row.cells)
        worded = self._tally(row)[1] > 0 or all(re.fullmatch("[-=_:]*", c) for c in row.cells)
        return worded and not amounts and not self._recurs(row)

    def _may_be_header(self, row: Row) -> bool:
        numbers, words = self._tally(row)
        if len(row.cells) == self.width and not row.cells[0] and row.reach == row.filled + 1:
            return words >= numbers and not self._recurs(row)  # An index often has no name.
        return words >= max(1, numbers) and not self._is_title(row)

    def _header(self) -> int | None:
        rows = self.rows
        wide = [i for i, row in enumerate(rows) if not self._is_title(row)]
        if not self.numeric:
            first = next((i for i in wide if len(rows[i].cells) >= self.reach - 1), 0)
            return None if self._recurs(rows[first]) else first
        data = next((i for i in wide if self._is_data(rows[i])), len(rows))
        above = [at for at in range(data) if self._may_be_header(rows[at])]
        if not above:
            return data if data < len(rows) and self._is_numbering(rows[data]) else None

        def fit(at: int) -> tuple[bool, int, int]:
            """A units row follows its header directly, where a title tends to stand apart."""
            row = rows[at]
            return row.reach <= self.width, row.filled - self._tally(row)[0], row.number - at

        return max(above, key=fit)

    def _is_numbering(self, row: Row) -> bool:
        """Its numbers rise evenly, as no other row's do: 0, 1, 2, or years, or wavelengths."""

        def even(row: Row) -> bool:
            numbers = [int(cell) for cell in row.cells if cell.isdecimal() and len(cell) < 10]
            steps = {b - a for a, b in pairwise(numbers)}
            return len(numbers) == _tally(row.cells)[0] > 2 and len(steps) == 1 and min(steps) > 0

        others = [other for other in self.rows if other is not row]
        return (
            len(others) >= 10 and even(row) and not any(map(even, others)) and not self._recurs(row)
        )

    def _first_of_headless(self) -> int:
        return next(
            at
            for at, row in enumerate([*self.rows, self.body[0]])
            if self._tally(row)[0]
            or not self._is_title(row)
            or row is self.body[0]
            or (len(row.cells) == self.width and self._recurs(row))
        )

    def _names(self, header: Row) -> list[str]:
        names = header.cells
        if names[0].startswith("# ") or (names[0] == "#" and len(names) > self.width):
            names = [names[0][2:], *names[1:]] if names[0] != "#" else names[1:]
        if len(names) == self.reach - 1 and self._has_row_names():
            names = ["", *names]
        if len(names) < self.reach or any(names[self.width :]):
            raise ragged(self.body[0], len(names))
        return (names + [""] * self.width)[: self.width]

    def _has_row_names(self) -> bool:
        """R's write.table puts each row's name or number first, and no name above them."""
        firsts = [row.cells[0] for row in self.body]
        if all(cell.isdecimal() and len(cell) < 10 for cell in firsts):
            return len(firsts) > 1 and all(int(a) < int(b) for a, b in pairwise(firsts))
        return 0 not in self.numeric and len(set(firsts)) == len(firsts)

    def is_footer(self, row: Row, columns: Sequence[pl.Series]) -> bool:
        """Whether the last row of these columns is a total, or a note under the table."""
        for at, (cell, column) in enumerate(zip(row.cells, columns, strict=False)):
            heads = at in self.numeric or (at == 0 and len(column) > 10)
            named = _TOTAL.fullmatch(cell) or (heads and _SUMMARY.fullmatch(cell))
            if named and self._tally(row)[0] and (column.str.strip_chars() == cell).sum() == 1:
                return True
        if self._adds_up(row, columns):
            return True
        note = row.cells[0]
        if self.reach < 2 or not note or _tally([note]) != (0, 1) or self._tally(row)[0]:
            return False
        if len(row.cells) < self.reach:
            return True
        return row.filled == 1 and (0 in self.numeric or (" " in note and self.reach > 2))

    def _adds_up(self, row: Row, columns: Sequence[pl.Series]) -> bool:
        """Each of its numbers is the sum of those above, and it has no label that others have."""
        sums, other, large = 0, len(columns[0]) > 10, False
        for cell, column in zip(row.cells, columns, strict=False):
            if not spelling.decimals(cell):
                if (
                    cell
                    and column.dtype == pl.String
                    and (column.str.strip_chars() == cell).sum() > 1
                ):
                    return False
                other = True
                continue
            if column.dtype == pl.String:
                bare = spelling.without_unit(column.str.strip_chars())[0]
                column = max((spelling.numbers(bare, mark) for mark in ".,"), key=pl.Series.count)
            values = column.to_numpy()
            total, above = values[-1], np.nan_to_num(values[:-1], posinf=0, neginf=0)
            with np.errstate(over="ignore", invalid="ignore"):
                if not abs(total - above.sum()) <= 1e-4 * abs(total) < np.inf:
                    return False
            sums += bool(np.count_nonzero(above) > 2)
            large |= abs(total) > 1.01 * np.abs(above).max()
        return large and sums > (not other)


def _tally(cells: Sequence[str]) -> tuple[int, int]:
    """How many of these cells are numbers, and how many are words."""
    present = [cell for cell in cells if cell and cell.lower() not in spelling.MARKS]
    numbers = sum(bool(spelling.decimals(cell)) for cell in present)
    return numbers, len(present) - numbers
