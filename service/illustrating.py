"""Drawing a stored run, in one of the pool's processes.

It reads the weights and the data for itself, so that they never pass through the API's memory.
"""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hebblab import drawing
from hebblab.data.dataset import Dataset
from hebblab.errors import Conflict, NotFound
from hebblab.figures import catalogue
from hebblab.figures.scene import Subject
from hebblab.registry import installed
from hebblab.store import datasets, metrics, runs
from hebblab.training.checkpoint import Checkpoint

from .sandboxed import database


class Stored(NamedTuple):
    """A run that the person who asks may see."""

    database_url: str
    plugins_dir: Path | None
    id: str
    spec: dict[str, Any]
    loss: str
    confusion: dict[str, Any]
    withheld: str | None
    """Why they may not see its rows, if they may not."""


def listed(run: Stored) -> list[dict[str, Any]]:
    try:
        subject = _subject(run)
    except Conflict:  # it has saved nothing yet
        return []
    return catalogue.listed(subject)


def rendered(run: Stored, name: str, kind: str, theme: drawing.Theme) -> bytes:
    return drawing.rendered(catalogue.drawn(_subject(run), name, theme), kind)


def _subject(run: Stored) -> Subject:
    db, registry = database(run.database_url), installed(run.plugins_dir)

    def find(name: str) -> Dataset:
        if run.withheld:
            raise NotFound(run.withheld)
        return datasets.load(db, registry, name)

    checkpoint = Checkpoint.from_bytes(runs.checkpoint(db, run.id))
    curves = partial(metrics.read, db, run.id)
    return Subject(registry, checkpoint, run.spec, run.loss, curves, run.confusion, find)
