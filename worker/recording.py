"""Training a claimed run, and storing it as it goes."""

import logging
import time
from functools import partial
from typing import Any

from hebblab.registry import Registry
from hebblab.store import datasets, metrics, runs
from hebblab.store.blobs import PIECE_BYTES
from hebblab.store.lease import Lease, Lost
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.loop import Metrics, joined
from hebblab.training.plan import plan_run
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec

from .heartbeat import Heartbeat

log = logging.getLogger(__name__)

SAVE_SECONDS = 1
SAVING_SHARE = 0.05
"""The most of a run's time that goes on checkpoints, or on being picked up again."""


def train(lease: Lease, registry: Registry, heartbeat: Heartbeat) -> None:
    """Train until the run ends, or until it must be handed back."""
    began = time.monotonic()
    recorder = Recorder(lease, _picked_up(lease, registry))
    training, run_id = recorder.training, lease.claim.work_id
    stay_until = worth_staying_until(began)
    while not (training.ended or heartbeat.ending):
        if heartbeat.lost:
            raise Lost
        recorder.advance()
        leave = heartbeat.leaving or (heartbeat.in_the_way and time.monotonic() > stay_until)
        if not training.ended and (leave or recorder.due):
            recorder.save()
            if leave:
                log.info("run %s: handed back at epoch %d", run_id, training.loop.progress.epoch)
                return lease.release()
    results = training.results() | ({} if training.ended else heartbeat.ending or {})
    recorder.save(results)
    log.info("run %s: %s at epoch %d", run_id, results["status"], training.loop.progress.epoch)
    if recorder.saves > 1 or lease.claim.saved:
        metrics.merge(lease.db, run_id)


def worth_staying_until(began: float) -> float:
    """For work that has taken from then until now to pick up."""
    return began + min((time.monotonic() - began) / SAVING_SHARE, 2)


def next_save(began: float) -> float:
    """For a save that has taken from then until now."""
    return began + max(SAVE_SECONDS, (time.monotonic() - began) / SAVING_SHARE)


def _picked_up(lease: Lease, registry: Registry) -> Training:
    db, claim = lease.db, lease.claim
    spec = RunSpec.model_validate(claim.spec)
    parent = Checkpoint.from_bytes(runs.checkpoint(db, spec.from_run)) if spec.from_run else None
    training = Training(plan_run(spec, registry, partial(datasets.load, db, registry), parent))
    if claim.saved:
        training.resume(Checkpoint.from_bytes(runs.checkpoint(db, claim.work_id)))
        if not training.loop.progress.epoch:
            lease.start_over()
    return training


class Recorder:
    """Holds the epochs trained since the last checkpoint, and knows when the next is due."""

    def __init__(self, lease: Lease, training: Training) -> None:
        self.lease, self.training = lease, training
        self.saves = 0
        self._unsaved: list[Metrics] = []
        self._unsaved_bytes = 0
        self._due_at = time.monotonic() + SAVE_SECONDS

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due_at or self._unsaved_bytes > 4 * PIECE_BYTES

    def advance(self) -> None:
        self._unsaved.append(self.training.loop.advance())
        self._unsaved_bytes += sum(values.nbytes for values in self._unsaved[-1].values())

    def save(self, results: dict[str, Any] | None = None) -> None:
        """Store a checkpoint. With `results`, end the run."""
        began, training, plan = time.monotonic(), self.training, self.training.plan
        chosen = not self.saves and plan.params != self.lease.claim.spec["params"]
        self.lease.save(
            training.checkpoint(final=training.ended).to_bytes(),
            results or training.standing(),
            joined(self._unsaved),
            plan.resolved() if chosen else None,
        )
        self.saves += 1
        self._unsaved, self._unsaved_bytes = [], 0
        self._due_at = next_save(began)
