"""Reading an uploaded file into a dataset."""

import codecs
import json

from bs4.dammit import UnicodeDammit

from hebblab.data import delimited
from hebblab.data.cells import Reading
from hebblab.data.dataset import Dataset, digest
from hebblab.data.options import ReadOptions
from hebblab.errors import BadInput

__all__ = ["ReadOptions", "read"]

_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x93NUMPY": "a NumPy array",
    b"PAR1\x15": "a Parquet file",
    b"{\\rtf": "rich text",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"SNNS pattern": "an SNNS pattern file",
    b"version https://git-lfs": "a Git LFS pointer, and not the file that it points to",
}
_SUFFIXES = {"arff": "an ARFF file", "json": "JSON", "jsonl": "JSON", "wav": "a sound"}


def read(filename: str, content: bytes, options: ReadOptions) -> Dataset:
    """Read a table from delimited text, or refuse it with the place of the fault and the remedy."""
    kind = next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), None)
    if kind := kind or _SUFFIXES.get(filename.lower().rpartition(".")[2]):
        raise BadInput("file", f"it is {kind}. Save the table as CSV, and upload that.")
    text, notices = _as_utf8(content, options.encoding)
    grid = delimited.grid(text, options)
    del text
    columns, more = Reading(grid, options).columns()
    stated = json.dumps(options.model_dump(exclude_defaults=True), sort_keys=True)
    return Dataset(tuple(columns), digest(content, stated), (*notices, *more))


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    # It tries the stated encoding, a byte-order mark's, then these in turn, with no statistics.
    decoded = UnicodeDammit(
        content or b"\n",
        [encoding] if encoding else [],
        user_encodings=["utf-8", "cp1252", "latin-1"],
    )
    used = decoded.original_encoding or ""
    if encoding and content and codecs.lookup(used).name != encoding:
        raise BadInput("encoding", f"the file is not in {encoding}. State another, or none.")
    text = decoded.markup if used == "utf-8" else (decoded.unicode_markup or "").encode()
    if (at := text.find(b"\x00")) >= 0:
        line = text.count(b"\n", 0, at) + 1
        raise BadInput(
            "file",
            f"row {line} has a NUL character, so this is not plain text. Save the table as CSV in "
            "UTF-8, or state its `encoding`, such as utf-16-le.",
        )
    guessed = not encoding and not used.startswith("utf")
    return text, [f"Read as {used}. If letters look wrong, state the `encoding`."] * guessed
