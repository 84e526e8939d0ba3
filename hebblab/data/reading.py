"""Reading a file into a dataset, with whichever reader recognises it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from hebblab.data.cells import dataset_of
from hebblab.data.dataset import Dataset, digest
from hebblab.errors import BadInput, TooLarge, choices
from hebblab.plugin import File, Reader, ReadOptions, Table, limits

Readers = Mapping[str, type[Reader]]


def read(filename: str, content: bytes, options: ReadOptions, readers: Readers) -> Dataset:
    """The dataset, or a refusal with the place of the fault and the remedy."""
    table, formats = read_table(filename, content, options, readers)
    stated = json.dumps([formats, options.stated()], sort_keys=True)
    return dataset_of(table, options, digest(content, stated))


def read_table(
    filename: str,
    content: bytes,
    options: ReadOptions,
    readers: Readers,
    defaults: Mapping[str, Any] | None = None,
) -> tuple[Table, list[str]]:
    """The table, and the formats that it was packed in, outermost first.

    Unlike `options`, `defaults` need not apply to the file.
    """
    formats: list[str] = []

    def reader(file: File) -> Table:
        chosen = _chosen(file, readers)
        formats.append(chosen.name)
        limits.check("file", len(formats), "nested formats", limits.NESTING, "Unpack it.")
        try:
            return chosen.read(file)
        except BadInput:
            raise
        except MemoryError:
            raise TooLarge("file", "reading it needs more memory than there is.") from None
        except (Exception, pl.exceptions.PanicException) as error:
            # Each format's library has its own errors for a damaged file, and lists none of them.
            why = f"{type(error).__name__}: {error}"[:200]
            raise BadInput(
                "file",
                f"it cannot be read as {chosen.name} ({why}). Save it again, or state `format`.",
            ) from error

    file = File(filename, content, ReadOptions(**{**(defaults or {}), **options.stated()}), reader)
    table = reader(file)
    heeded = {"format", "missing", "types"}.union(*(readers[name].options for name in formats))
    if idle := options.stated().keys() - heeded:
        raise BadInput(min(idle), f"it does not apply to {formats[0]} files. Leave it out.")
    return replace(table, notices=[*file.notices, *table.notices]), formats


def _chosen(file: File, readers: Readers) -> Reader:
    if name := file.options.format:
        if name not in readers:
            raise BadInput("format", f"no reader is called {name!r}. {choices(name, readers)}")
        return readers[name]()
    candidates = (kind() for kind in reversed(list(readers.values())))
    return next((one for one in candidates if one.recognises(file)), readers["delimited"]())
