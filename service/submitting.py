"""From a spec to a queued run."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from sqlalchemy.exc import IntegrityError

from hebblab.errors import BadInput, NotFound, Refusal, choices
from hebblab.store import datasets, groups, runs
from hebblab.store.tables import ID, UNFINISHED, User
from hebblab.training.admission import admit
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import plan_run
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec

from .lab import Lab

log = logging.getLogger(__name__)
T = TypeVar("T")


class Once(NamedTuple):
    """What makes a request that is sent twice count once."""

    request_key: str
    request_hash: str

    @classmethod
    def of(cls, key: str | None, body: bytes) -> Self | None:
        if key and len(key) > 200:
            raise BadInput("Idempotency-Key", "may have 200 characters at most.")
        return cls(key, hashlib.sha256(body).hexdigest()) if key else None


def submit(lab: Lab, user: User, spec: RunSpec, once: Once | None = None) -> str:
    """Check the spec in full, against its data too, and queue it. Returns the run's id."""
    try:
        return _queued(lab, user, spec, once._asdict() if once else {})
    except (IntegrityError, Refusal):
        # A repeat is found by failing, so that it costs a first request nothing and cannot race.
        if not (once and (earlier := runs.requested(lab.db, user, once.request_key))):
            raise
    if earlier[1] != once.request_hash:
        raise BadInput("Idempotency-Key", "was used for a different spec. Use a new key.")
    return earlier[0]


def group_id(lab: Lab, user: User, which: str | None) -> str | None:
    return _found("group", partial(groups.get, lab.db, user, which)).id if which else None


def _queued(lab: Lab, user: User, spec: RunSpec, fields: dict[str, Any]) -> str:
    fields["group_id"] = group_id(lab, user, spec.group)
    named = spec.data.datasets()
    stored = {field: name for field, name in named.items() if name not in lab.registry.datasets}
    for field, name in stored.items():
        if not ID.fullmatch(name):
            message = f"{name[:200]!r} is not a built-in dataset, nor the id that an upload gives."
            raise BadInput(field, f"{message} {choices(name, lab.registry.datasets)}")
        _found(field, partial(datasets.get, lab.db, user, name))
    parent = _parent(lab, user, spec.from_run) if spec.from_run else None
    plan = plan_run(spec, lab.registry, partial(datasets.load, lab.db, lab.registry), parent)
    limits = lab.limits(user)
    admit(plan, limits)
    fields |= outline(plan)
    run_id = runs.create(lab.db, user, limits, plan.resolved(), fields, {*stored.values()})
    log.info("run %s: queued by user %s", run_id, user.id)
    lab.sweeper.nudge()
    return run_id


def _parent(lab: Lab, user: User, run_id: str) -> Checkpoint:
    run = _found("from_run", partial(runs.get, lab.db, user, run_id))
    if run.status in UNFINISHED:
        raise BadInput("from_run", f"that run is {run.status}. Wait for it to end, or cancel it.")
    if run.blob is None or (run.status == "diverged" and not run.best_epoch):
        raise BadInput(
            "from_run", f"that run ({run.status}) has no usable weights. Choose another."
        )
    return Checkpoint.from_bytes(runs.checkpoint(lab.db, run_id))


def _found(field: str, get: Callable[[], T]) -> T:
    try:
        return get()
    except NotFound as error:
        raise NotFound(f"{field}: {error}") from None
