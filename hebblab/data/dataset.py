"""A table that never changes, and the form in which it is stored."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import polars as pl

from hebblab.data.columns import Categories, Column, Numbers, Texts
from hebblab.plugin import Scale, Task

_FORMAT = 1


def digest(*pieces: Any) -> str:
    """One SHA-256 hash of some strings, bytes and contiguous arrays."""
    total = hashlib.sha256()
    for piece in pieces:
        total.update(hashlib.sha256(piece.encode() if isinstance(piece, str) else piece).digest())
    return total.hexdigest()


@dataclass(frozen=True)
class Declared:
    """What a dataset says about its own use. `None` leaves the choice to the usual defaults."""

    about: str | None = None
    target: str | None = None
    task: Task | None = None
    test: float | None = None
    scale: Scale | None = None
    image: list[int] | None = None
    """The rows and columns of the picture that the features make, row by row."""
    symbols: str | None = None
    """The column that, read downwards, is a sequence of symbols."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Named columns of equal length. `hash` covers the file's bytes and the reading options."""

    columns: tuple[Column, ...]
    hash: str
    notices: tuple[str, ...] = ()
    declared: Declared = Declared()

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

    def description(self) -> dict[str, Any]:
        """What the user is shown, fit for JSON."""
        columns = [
            {"name": c.name, "type": c.type, "missing": c.missing, "usable": not c.aside}
            | c.facts()
            for c in self.columns
        ]
        declared = {k: v for k, v in asdict(self.declared).items() if v is not None}
        return {"rows": self.rows, "columns": columns, "notices": list(self.notices), **declared}

    def to_bytes(self) -> bytes:
        """A Parquet file with numbered columns, and all else as JSON in its metadata."""
        header = {
            "format": _FORMAT,
            "hash": self.hash,
            "notices": self.notices,
            "declared": asdict(self.declared),
            "columns": [(c.name, c.type, c.aside) for c in self.columns],
        }
        frame = pl.DataFrame({str(i): column.series() for i, column in enumerate(self.columns)})
        stored = io.BytesIO()
        frame.write_parquet(
            stored,
            compression="lz4",
            statistics=False,
            row_group_size=self.rows,  # A column in one piece becomes an array with no copying.
            metadata={"hebblab": json.dumps(header)},
        )
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Dataset":
        header = json.loads(pl.read_parquet_metadata(io.BytesIO(stored))["hebblab"])
        if header["format"] != _FORMAT:
            raise ValueError("this dataset was stored by a newer version of hebblab")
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
