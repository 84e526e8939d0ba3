"""The functions that run in the API's pools of processes."""

import io
from pathlib import Path
from typing import Any, NamedTuple

from hebblab import strict_json
from hebblab.data.dataset import Dataset
from hebblab.data.reading import read
from hebblab.plugin import Epoch, ReadOptions
from hebblab.registry import installed
from hebblab.spreadsheets import csv_text
from hebblab.training import arithmetic as workings
from hebblab.training import replaying
from hebblab.training.checkpoint import Checkpoint, npz
from hebblab.training.plan import Plan, plan_run
from hebblab.training.predicting import Question, answer, answer_file
from hebblab.training.spec import RunSpec


class Upload(NamedTuple):
    """A file on disk, how to read it, and where to write what is made of it."""

    name: str
    options: ReadOptions
    file: Path
    result: Path


class StoredRun(NamedTuple):
    """All that it takes to train a run again: uploaded `datasets` and a `parent` as stored."""

    spec: RunSpec
    datasets: dict[str, bytes]
    parent: bytes | None
    history: replaying.History

    def plan(self, plugins_dir: Path | None) -> Plan:
        registry = installed(plugins_dir)
        own = {name: Dataset.from_bytes(stored) for name, stored in self.datasets.items()}
        parent = Checkpoint.from_bytes(self.parent) if self.parent else None
        return plan_run(
            self.spec, registry, lambda name: own.get(name) or registry.dataset(name), parent
        )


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


def arithmetic(
    plugins_dir: Path | None, run: StoredRun, excerpt: workings.Excerpt, seconds: float
) -> bytes:
    plan = run.plan(plugins_dir)
    return strict_json.dumps(workings.arithmetic(plan, run.history, excerpt, seconds))


def weights_at(plugins_dir: Path | None, run: StoredRun, epoch: int, seconds: float) -> bytes:
    return npz(replaying.weights_at(run.plan(plugins_dir), run.history, epoch, seconds))
