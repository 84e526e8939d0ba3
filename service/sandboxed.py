"""The functions that run in the API's pools of processes."""

import gzip
import io
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

lazy import vl_convert

from hebblab import strict_json
from hebblab.data.reading import read
from hebblab.kernels.sources import cache_folder
from hebblab.plugin import Epoch, ReadOptions
from hebblab.registry import installed
from hebblab.spreadsheets import csv_text
from hebblab.store.database import Database
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.predicting import Question, answer, answer_file

database = cache(Database)
"""The process's own connection, by its URL."""


class Upload(NamedTuple):
    """A file on disk, how to read it, and where to write what is made of it."""

    name: str
    options: ReadOptions
    file: Path
    result: Path


def warm_readers() -> None:
    read("warm.csv", b"x,k\n1,a\n", ReadOptions(), installed().readers).write(io.BytesIO())


def read_dataset(plugins_dir: Path | None, upload: Upload) -> tuple[str, dict[str, Any]]:
    """Write the table in its stored form, and return its hash and description."""
    readers = installed(plugins_dir).readers
    dataset = read(upload.name, upload.file.read_bytes(), upload.options, readers)
    with upload.result.open("wb") as file:
        dataset.write(file)
    return dataset.hash, dataset.description()


def predict_file(plugins_dir: Path | None, upload: Upload, checkpoint: bytes) -> list[str]:
    """Write the table with its predictions, and return the notices."""
    registry, trained = installed(plugins_dir), Checkpoint.from_bytes(checkpoint)
    batch = answer_file(registry, trained, upload.name, upload.file.read_bytes(), upload.options)
    with upload.result.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_text(batch.rows()))
    return batch.notices


def warm() -> None:
    """Load a first kernel, which Numba is slow over."""
    Epoch(0, 1, 0).order(1)


def predict(plugins_dir: Path | None, checkpoint: bytes, question: Question) -> bytes:
    trained = Checkpoint.from_bytes(checkpoint)
    return strict_json.dumps(answer(installed(plugins_dir), trained, question))


def vega_script() -> bytes:
    """The script that draws figures in a browser, compressed. It takes seconds, so it is kept."""
    file = cache_folder() / f"vega-{version('vl-convert-python')}.js.gz"
    with suppress(OSError, EOFError, zlib.error):  # missing, or cut short
        if gzip.decompress(kept := file.read_bytes()):
            return kept
    made = gzip.compress(vl_convert.javascript_bundle().encode(), mtime=0)  # type: ignore[call-arg]
    with suppress(OSError):
        file.write_bytes(made)
    return made
