"""The contract between hebblab and a reader of files, or a maker of built-in datasets."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, ClassVar

lazy from bs4.dammit import UnicodeDammit

from hebblab.errors import BadInput
from hebblab.plugin import limits
from hebblab.plugin.material import Scale, Task
from hebblab.plugin.options import ColumnType, ReadOptions

LABEL = "a label"
"""Why a column is set `aside` that may be a target, but would give it away as a feature."""


@dataclass(frozen=True)
class Declared:
    """What a dataset says about its own use. `None` leaves the choice to the usual defaults."""

    about: str | None = None
    target: str | list[str] | None = None
    task: Task | None = None
    test: float | None = None
    scale: Scale | None = None
    image: list[int] | None = None
    """The rows, columns and, if there are several, channels of the picture that the features make,
    in that order."""
    symbols: str | None = None
    """The column that, read downwards, is a sequence of symbols."""
    sequence: str | None = None
    """The column whose values tell one sequence from another."""
    reading: dict[str, Any] | None = None
    """The reading options under which another file gives features that mean the same."""


@dataclass(frozen=True, eq=False)
class Table:
    """What a file holds. The host names and types the columns, and finds ids and missing cells."""

    columns: list[Any]
    """Lists, NumPy arrays or polars series, of one length. `None` and NaN are missing cells.
    Strings that spell numbers become numbers."""
    names: list[str] | None = None
    """Without them, the columns are c1, c2, …"""
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    """The types that the file states. Such columns are taken exactly as they are."""
    aside: Mapping[str, str] = field(default_factory=dict)
    """Columns to leave out of the default features, with what each holds: "an id", or `LABEL`."""
    declared: Declared = Declared()
    notices: Sequence[str] = ()
    """What was skipped or assumed, in whole sentences."""
    lines: Any = None
    """Each row's line in the file, for messages."""
    decimal: str | None = "."
    """The decimal mark of numbers that are still strings, or `None` if the file leaves it open."""
    marks: frozenset[str] = frozenset()
    """The marks, such as `na`, that have already been taken for missing numbers."""


@dataclass(frozen=True, eq=False)
class File:
    """An uploaded file, and what the user has stated about it."""

    name: str
    content: bytes
    options: ReadOptions
    reader: Callable[[File], Table]
    """Reads a file with whichever reader recognises it."""
    notices: list[str] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        """In lower case, and without its point."""
        return PurePosixPath(self.name).suffix[1:].lower()

    @cached_property
    def head(self) -> str:
        """The start of the file as text, to recognise it by. It never refuses."""
        return decoding(self.content[: 1 << 16], self.options.encoding).unicode_markup or ""

    def utf8(self) -> bytes:
        """The whole file as UTF-8, whatever encoding it came in."""
        decoded = decoding(self.content, stated := self.options.encoding)
        used = decoded.original_encoding or ""
        if stated and self.content and codecs.lookup(used).name != stated:
            raise BadInput("encoding", f"the file is not in {stated}. State another, or none.")
        text: bytes = decoded.markup if used == "utf-8" else decoded.unicode_markup.encode()
        if (at := text.find(b"\x00")) >= 0:
            line = text.count(b"\n", 0, at) + 1
            raise BadInput(
                "file",
                f"row {line} has a NUL character, so this is not plain text. Save the table as CSV "
                "in UTF-8, or state its `encoding`, such as utf-16-le.",
            )
        if not stated and not used.startswith("utf"):
            self.notices.append(f"Read as {used}. If letters look wrong, state the `encoding`.")
        return text

    def lines(self) -> Iterable[tuple[int, str]]:
        """Each line that is not blank, stripped, after its number."""
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(self.utf8()), "utf-8"), 1):
            if line := line.strip():
                yield number, line

    def read_inner(self, name: str, content: bytes) -> Table:
        """Read a file that was packed inside this one."""
        options = self.options.model_copy(update={"format": None})
        return self.reader(replace(self, name=name, content=content, options=options))

    def read_rows(self, rows: Iterable[Sequence[Any]]) -> Table:
        """Find the header, titles and totals in rows of cells, as in delimited text."""
        text, count, mark = io.StringIO(), 0, self.options.decimal or "."
        writer = csv.writer(text, lineterminator="\n")
        for count, row in enumerate(rows, 1):
            limits.check_table(count, len(row))
            writer.writerow([_written(cell, mark) for cell in row])
        fixed = {"format": "delimited", "separator": ",", "quote": '"', "encoding": "utf-8"}
        options = self.options.model_copy(update=fixed)
        return self.reader(replace(self, content=text.getvalue().encode(), options=options))


def decoding(content: bytes, stated: str | None = None) -> Any:
    """It tries the stated encoding, a byte-order mark's, then three in turn, with no statistics."""
    usual = ["utf-8", "cp1252", "latin-1"]
    return UnicodeDammit(content or b"\n", [stated] if stated else [], user_encodings=usual)


def _written(cell: Any, mark: str) -> Any:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell


class Reader:
    """A file format. A subclass imports its libraries in `read`, so that start-up stays quick.

    On a server, `read` has a process of its own, with limits of time and memory.
    """

    name: ClassVar[str]
    """What the option `format` calls it."""
    signatures: ClassVar[tuple[bytes, ...]] = ()
    """The ways in which such a file starts."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    options: ClassVar[tuple[str, ...]] = ()
    """The reading options that it heeds. The host sees to `format`, `missing` and `types`."""

    def recognises(self, file: File) -> bool:
        """Whether the file is in this format. Readers that were installed later are asked first."""
        return file.content.startswith(self.signatures) or file.suffix in self.suffixes

    def read(self, file: File) -> Table:
        """Return the table, or raise `BadInput` with the place of the fault and the remedy."""
        raise NotImplementedError(f"{type(self).__name__} must define `read`")
