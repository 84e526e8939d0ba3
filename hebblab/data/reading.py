"""Reading an uploaded file into a dataset."""

import json

from charset_normalizer import from_bytes

from hebblab.data import delimited
from hebblab.data.cells import Reading
from hebblab.data.dataset import Dataset, digest
from hebblab.data.options import ReadOptions
from hebblab.data.typed import shown
from hebblab.errors import BadInput

__all__ = ["ReadOptions", "read"]

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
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
    match = from_bytes(
        content,
        cp_isolation=[encoding] if encoding else _ENCODINGS,
        threshold=10,  # Tables are mostly digits and punctuation, which it would call noise.
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    if match is None and encoding:
        raise BadInput("encoding", f"the file is not in {shown(encoding)}. State another, or none.")
    if match is None or "\x00" in str(match):
        raise BadInput(
            "file",
            "it is not text, or it holds NUL characters. Save the table as CSV in UTF-8, or state "
            "its `encoding`, such as utf-16-le.",
        )
    guessed = match.encoding == "cp1252" and not encoding
    notices = ["Read as Windows-1252. If letters look wrong, state the `encoding`."] * guessed
    return str(match).lstrip("\ufeff").encode(), notices
