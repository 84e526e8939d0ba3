"""Stored runs and datasets as figures, probes and replays read them, for one person."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from hebblab.data.dataset import Dataset
from hebblab.errors import NotFound
from hebblab.figures.scene import Subject
from hebblab.registry import Registry
from hebblab.store import datasets, metrics, runs, waypoints
from hebblab.store.database import Database
from hebblab.store.tables import User
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import Plan, plan_run
from hebblab.training.replaying import History
from hebblab.training.spec import RunSpec


@dataclass(frozen=True)
class Reader:
    """Whatever the user may not see raises `NotFound`."""

    db: Database
    registry: Registry
    user: User

    def withheld(self, names: Iterable[str]) -> str | None:
        """Why the rows of one of these datasets cannot be had, if they cannot."""
        for name in names:
            try:
                if name not in self.registry.datasets:
                    datasets.get(self.db, self.user, name)
            except NotFound:
                return (
                    f"This needs rows of the dataset {name[:200]}, which has been deleted or is "
                    "not shared with you. Ask its owner."
                )
        return None

    def dataset(self, name: str) -> Dataset:
        if why := self.withheld([name]):
            raise NotFound(why)
        return datasets.load(self.db, self.registry, name)

    def checkpoint(self, run_id: str) -> Checkpoint:
        runs.require_visible(self.db, self.user, [run_id])
        return Checkpoint.from_bytes(runs.checkpoint(self.db, run_id))

    def subject(self, run_id: str) -> Subject:
        run, curves = runs.get(self.db, self.user, run_id), partial(metrics.read, self.db, run_id)
        recorded = run.spec.body, run.loss or "", curves, runs.confusion(self.db, run)
        return Subject(self.registry, self.checkpoint(run_id), *recorded, self.dataset)

    def replayable(self, run_id: str) -> tuple[Plan, History]:
        db, run = self.db, runs.get(self.db, self.user, run_id)
        spec = RunSpec.model_validate(run.spec.body)
        parent = self.checkpoint(spec.from_run) if spec.from_run else None
        losses = metrics.read(db, run_id).get("train_loss", np.empty(0))
        history = History(losses, run.provenance, partial(waypoints.checkpoint, db, run_id))
        return plan_run(spec, self.registry, self.dataset, parent), history
