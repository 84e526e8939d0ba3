"""A table that never changes, and the form in which it is stored."""

import hashlib
import io
import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import IO, Any

import polars as pl

from hebblab.data.columns import Categories, Column, Numbers, Texts
from hebblab.errors import Conflict
from hebblab.plugin import Declared

_FORMAT = 1
_PREVIEW_ROWS, _PREVIEW_LETTERS = 5, 100
_MEMOS = 8


def digest(*pieces: Any) -> str:
    """One SHA-256 hash of some strings, bytes and contiguous arrays."""
    total = hashlib.sha256()
    for piece in pieces:
        total.update(hashlib.sha256(piece.encode() if isinstance(piece, str) else piece).digest())
    return total.hexdigest()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Named columns of equal length. `hash` covers the file's bytes and the reading options."""

    columns: tuple[Column, ...]
    hash: str
    notices: tuple[str, ...] = ()
    declared: Declared = field(default_factory=Declared)
    _memos: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def nbytes(self) -> int:
        """The memory that the table takes."""
        return sum(column.nbytes for column in self.columns)

    @cached_property
    def named(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}

    def remembered[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Something derived from the table that a study's runs would otherwise each work out."""
        if (found := self._memos.get(key)) is None:
            if len(self._memos) >= _MEMOS:
                self._memos.clear()
            found = self._memos[key] = make()
        return found

    def description(self) -> dict[str, Any]:
        """What the user is shown, fit for JSON."""
        columns = [
            {"name": c.name, "type": c.type, "missing": c.missing, "usable": not c.aside}
            | c.facts()
            for c in self.columns
        ]
        declared = {k: v for k, v in asdict(self.declared).items() if v is not None}
        tops = [column.take(slice(_PREVIEW_ROWS)).values_list() for column in self.columns]
        preview = [
            [cell[:_PREVIEW_LETTERS] if isinstance(cell, str) else cell for cell in row]
            for row in zip(*tops, strict=True)
        ]
        shown = {"rows": self.rows, "columns": columns, "preview": preview}
        return shown | {"notices": list(self.notices), **declared}

    def write(self, file: IO[bytes]) -> None:
        """As Parquet with numbered columns, and all else as JSON in its metadata."""
        header = {
            "format": _FORMAT,
            "hash": self.hash,
            "notices": self.notices,
            "declared": asdict(self.declared),
            "columns": [(c.name, c.type, c.aside) for c in self.columns],
        }
        frame = pl.DataFrame({str(i): column.series() for i, column in enumerate(self.columns)})
        frame.write_parquet(
            file,
            compression="lz4",
            statistics=False,
            row_group_size=self.rows,  # A column in one piece becomes an array with no copying.
            metadata={"hebblab": json.dumps(header)},
        )

    def to_bytes(self) -> bytes:
        self.write(file := io.BytesIO())
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Dataset:
        header = json.loads(pl.read_parquet_metadata(io.BytesIO(stored))["hebblab"])
        if header["format"] > _FORMAT:
            raise Conflict("This dataset was stored by a newer hebblab. Upgrade hebblab to use it.")
        series = pl.read_parquet(stored).get_columns()[::-1]
        columns: list[Column] = []
        for name, kind, aside in header["columns"]:
            # Each is let go as it is converted, so that the table is never held twice.
            cells = series.pop()
            if kind == "number":
                columns.append(Numbers(name, cells.to_numpy(), aside))
            elif kind == "category":
                columns.append(Categories.of(name, cells, aside))
            else:
                columns.append(Texts(name, cells, aside, kind))
        declared = Declared(**header["declared"])
        return cls(tuple(columns), header["hash"], tuple(header["notices"]), declared)
