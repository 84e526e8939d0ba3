"""What a user may state about a file, where the reader would otherwise decide or refuse."""

import codecs
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from hebblab.plugin import limits

ColumnType = Literal["number", "category", "text", "date"]

_SPELT = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "point": ".",
}


class ReadOptions(BaseModel):
    """Each may come as a string from a form, where an empty one means that it is not stated."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format: str | None = Field(None, max_length=100)
    """The reader to use, such as `delimited`, `words` or `letters`."""
    header: bool | None = None
    """Whether the first row, after those skipped, names the columns."""
    skip: int = Field(0, ge=0, le=10_000)
    """How many lines to pass over at the top."""
    separator: str | None = Field(None, pattern=r"^[\t !#-&(-/:-@\[-`{-~]$")
    """One punctuation mark, `tab`, or `space` for runs of spaces and tabs."""
    quote: Literal['"', "'", "none"] = '"'
    """The mark round a cell that holds a separator."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = Field(None, pattern=r"^[\w -]{1,40}$")
    """The text encoding, such as `utf-16-le` or `cp1251`."""
    missing: list[str] = Field([], max_length=100)
    """More marks for a missing cell, with commas between them: `-999,unknown`."""
    types: dict[str, ColumnType] = {}
    """Columns' types: `zip:category,age:number`, with `*` for all other columns. A category keeps
    its labels as they are."""
    sheet: str | None = Field(None, max_length=200, coerce_numbers_to_str=True)
    """A workbook's sheet, by name or by number from 1. By default, the largest."""
    member: str | None = Field(None, max_length=1000)
    """The file or folder to read in a zip archive, or the key in a JSON object."""
    arrays: list[str] = Field([], max_length=1000)
    """The arrays to read from an `.npz` or `.mat` file: `x_test,y_test`."""
    transpose: bool | None = None
    """Whether patterns run along the arrays' last dimension, as in MATLAB's toolbox."""
    size: str | None = Field(None, pattern=r"^[1-9][0-9]{0,3} ?[x×] ?[1-9][0-9]{0,3}$")
    """The rows and columns to scale pictures to: `30x32`."""
    colour: bool | None = None
    """Whether pictures keep red, green and blue. By default, if any has colour."""
    bins: int | None = Field(None, ge=1, le=1000)
    """The number of frequency bands for sounds. By default, 60."""
    hertz: int | None = Field(None, ge=100, le=500_000)
    """The top of the highest band. By default, 8,000 or all that the clips hold, if less."""
    vocabulary: int | None = Field(None, ge=2, le=limits.SYMBOLS)
    """The most different words or letters to keep from plain text."""

    def stated(self) -> dict[str, Any]:
        """The reading options that differ from their defaults."""
        return self.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)

    @model_validator(mode="before")
    @classmethod
    def _stated(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value != ""}

    @field_validator("separator", "decimal", mode="before")
    @classmethod
    def _spelt(cls, value: Any) -> Any:
        return _SPELT.get(value.lower(), value) if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "".encode(name)
        except LookupError, UnicodeError:
            raise ValueError("give a text encoding, such as utf-8, utf-16-le or cp1251") from None
        return codecs.lookup(name).name

    @field_validator("missing", "arrays", mode="before")
    @classmethod
    def _marks(cls, value: Any) -> Any:
        if isinstance(value, str | int | float):
            return [mark.strip() for mark in str(value).split(",")]
        return [str(mark) for mark in value] if isinstance(value, list) else value

    @field_validator("types", mode="before")
    @classmethod
    def _pairs(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pairs = [pair.rpartition(":") for pair in value.split(",")]
        return {name.strip(): kind.strip() for name, _, kind in pairs}
