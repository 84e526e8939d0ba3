"""Reading an uploaded file into a dataset."""

import polars as pl
from pydantic import BaseModel, ConfigDict

from hebblab.data.columns import Categories, Column, Numbers
from hebblab.data.dataset import Dataset, digest


class ReadOptions(BaseModel):
    """What the user may state about a file."""

    model_config = ConfigDict(extra="forbid")

    header: bool | None = None


def read(filename: str, content: bytes, options: ReadOptions) -> Dataset:
    """Read a comma-separated file."""
    frame = pl.read_csv(content, has_header=options.header is not False, infer_schema_length=None)
    columns: list[Column] = [
        Numbers(c.name, c.cast(pl.Float64).to_numpy())
        if c.dtype.is_numeric()
        else Categories.of(c.name, c.cast(pl.String))
        for c in frame
    ]
    return Dataset(tuple(columns), digest(content, options.model_dump_json()))
