"""From a spec to a queued run."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from hebblab.data import builtin
from hebblab.errors import BadInput, NotFound, choices
from hebblab.store import datasets, runs
from hebblab.store.tables import ID, UNFINISHED, User
from hebblab.training.admission import admit
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import plan_run
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec

from .lab import Lab

T = TypeVar("T")


def submit(lab: Lab, user: User, spec: RunSpec) -> str:
    """Check the spec in full, against its data too, and queue it. Returns the run's id."""
    named = spec.data.datasets()
    stored = {field: name for field, name in named.items() if name not in builtin.NAMES}
    for field, name in stored.items():
        if not ID.fullmatch(name):
            message = f"{name[:200]!r} is not a built-in dataset, nor the id that an upload gives."
            raise BadInput(field, f"{message} {choices(name, builtin.NAMES)}")
        _found(field, partial(datasets.get, lab.db, user, name))
    parent = _parent(lab, user, spec.from_run) if spec.from_run else None
    plan = plan_run(spec, lab.registry, partial(datasets.load, lab.db), parent)
    limits = lab.limits(user)
    admit(plan, limits)
    run_id = runs.create(lab.db, user, limits, plan.resolved(), outline(plan), {*stored.values()})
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
