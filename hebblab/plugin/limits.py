"""The limits of size on data. docs/files.md and docs/data.md list them."""

from hebblab.errors import TooLarge

ROWS = 20_000_000
LINE_BYTES = 10_000_000
CELLS = 100_000_000
COLUMNS = 20_000
CATEGORIES = 1_000
"""In one feature, and the classes of a table's target."""
SYMBOLS = 20_000
INLINE_VALUES = 10_000_000
LABEL_LENGTH = 1_000
"""Characters in a column's name, a label or a symbol."""
PATTERN_VALUES = 500_000_000
"""In all the encoded parts of a run."""
SEQUENCE_OUTPUTS = 50_000_000
"""A sequence's steps times the output units: a sequence is predicted in one piece."""
TEST_STEPS = 2_000_000
"""In all the episodes that score a run in a world."""
MONITORS = 10
WINDOW = 1_000
UNPACKED_BYTES = 1_000_000_000
MEMBERS = 500_000
"""Files in an archive."""
NESTING = 3
"""Formats inside one another: a workbook in a zip archive is three, with its sheet."""
PIXELS = 80_000_000
"""In one picture, before it is scaled."""


def check(field: str, count: int, what: str, most: int, remedy: str) -> None:
    """Refuse a count that is past its limit."""
    if count > most:
        raise TooLarge(field, f"{count:,} {what} are over the limit of {most:,}. {remedy}")


def check_table(rows: int, columns: int) -> None:
    """Refuse a table of this size. A reader calls it before it builds one."""
    check("file", rows, "rows", ROWS, "Upload a sample of them.")
    check("file", columns, "columns", COLUMNS, "Upload fewer.")
    check("file", rows * columns, "cells", CELLS, "Upload fewer rows or columns.")
