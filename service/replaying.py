"""Replaying a stored run, in one of the pool's processes, which reads the data for itself."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hebblab import strict_json
from hebblab.registry import installed
from hebblab.store import datasets, metrics, runs
from hebblab.training.arithmetic import Excerpt, arithmetic
from hebblab.training.checkpoint import Checkpoint, npz
from hebblab.training.plan import Plan, plan_run
from hebblab.training.replaying import History, weights_at
from hebblab.training.spec import RunSpec

from .sandboxed import database


class Stored(NamedTuple):
    """A run that the person who asks could submit again, and the time that its replay may take."""

    database_url: str
    plugins_dir: Path | None
    id: str
    spec: RunSpec
    provenance: dict[str, Any]
    seconds: float


def arithmetic_json(run: Stored, excerpt: Excerpt) -> bytes:
    return strict_json.dumps(arithmetic(*_read(run), excerpt, run.seconds))


def weights_npz(run: Stored, epoch: int) -> bytes:
    return npz(weights_at(*_read(run), epoch, run.seconds))


def _read(run: Stored) -> tuple[Plan, History]:
    db, registry, spec = database(run.database_url), installed(run.plugins_dir), run.spec
    parent = Checkpoint.from_bytes(runs.checkpoint(db, spec.from_run)) if spec.from_run else None
    plan = plan_run(spec, registry, partial(datasets.load, db, registry), parent)
    return plan, History(metrics.read(db, run.id).get("train_loss", np.empty(0)), run.provenance)
