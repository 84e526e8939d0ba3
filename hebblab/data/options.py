"""What a user may state about a file, where the reader would otherwise decide or refuse."""

import codecs
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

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
    types: dict[str, Literal["number", "category", "text", "date"]] = {}
    """Columns' types: `zip:category,age:number`. A category keeps its labels as they are."""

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
        except (LookupError, UnicodeError):
            raise ValueError("give a text encoding, such as utf-8, utf-16-le or cp1251") from None
        return codecs.lookup(name).name

    @field_validator("missing", mode="before")
    @classmethod
    def _marks(cls, value: Any) -> Any:
        return [mark.strip() for mark in value.split(",")] if isinstance(value, str) else value

    @field_validator("types", mode="before")
    @classmethod
    def _pairs(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pairs = [pair.rpartition(":") for pair in value.split(",")]
        return {name.strip(): kind.strip() for name, _, kind in pairs}
