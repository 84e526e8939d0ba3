"""From a request to queued work."""

import hashlib
import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flask import request
from sqlalchemy.exc import IntegrityError

from hebblab.errors import BadInput, NotFound, Refusal, choices
from hebblab.store import analyses, datasets, enqueuing, groups, runs, studies
from hebblab.store.analyses import Asked
from hebblab.store.enqueuing import Needed
from hebblab.store.tables import ID, UNFINISHED, Analysis, Run, Study, User
from hebblab.studies.planning import Design
from hebblab.studies.spec import StudySpec
from hebblab.training.admission import admit
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import Memo, Plan, plan_run
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec

from .lab import Lab

log = logging.getLogger(__name__)
T = TypeVar("T")


class Checker:
    """Plans specs for one user, with what they may read and within their limits."""

    def __init__(self, lab: Lab, user: User) -> None:
        self.lab, self.user, self.limits = lab, user, lab.limits(user)
        self._datasets = set[str]()
        self._parents: dict[str, Checkpoint] = {}

    @property
    def needed(self) -> Needed:
        """What the specs so far read."""
        return Needed(self._datasets, self._parents.keys())

    def plan(self, spec: RunSpec, memo: Memo | None = None) -> Plan:
        lab = self.lab
        for field, name in spec.data.datasets().items():
            self.check_dataset(field, name)
        parent = self._parent(spec.from_run) if spec.from_run else None
        plan = plan_run(
            spec, lab.registry, partial(datasets.load, lab.db, lab.registry), parent, memo
        )
        admit(plan, self.limits)
        return plan

    def study(self, spec: StudySpec) -> studies.Checked:
        design, templates = Design(spec), {}
        for cell, plan in design.first_plans(self.plan):
            resolved = plan.resolved()
            fields = enqueuing.row_for(resolved) | outline(plan)
            fields["notices"] = []
            fields["provenance"]["split_hash"] = None  # each run's own is known when it starts
            templates[cell.condition] = studies.Template(
                enqueuing.spec_row(resolved, plan.stated()), fields
            )
        return studies.Checked(design, templates, self.needed)

    def check_dataset(self, field: str, name: str) -> None:
        if name in self.lab.registry.datasets or name in self._datasets:
            return
        if not ID.fullmatch(name):
            message = f"{name[:200]!r} is not a built-in dataset, nor the id that an upload gives."
            raise BadInput(field, f"{message} {choices(name, self.lab.registry.datasets)}")
        _found(field, partial(datasets.get, self.lab.db, self.user, name))
        self._datasets.add(name)

    def _parent(self, run_id: str) -> Checkpoint:
        if run_id not in self._parents:
            run = _found("from_run", partial(runs.get, self.lab.db, self.user, run_id))
            if run.status in UNFINISHED:
                raise BadInput("from_run", f"that run is {run.status}. Wait for it, or cancel it.")
            if run.blob is None or (run.status == "diverged" and not run.best_epoch):
                raise BadInput("from_run", f"that run ({run.status}) has no usable weights.")
            self._parents[run_id] = Checkpoint.from_bytes(runs.checkpoint(self.lab.db, run_id))
        return self._parents[run_id]


def submit(lab: Lab, user: User, spec: RunSpec, key: str | None = None) -> str:
    """Check the spec in full, against its data too, and queue it. Returns the run's id."""

    def create(fields: dict[str, Any]) -> str:
        checker = Checker(lab, user)
        plan = checker.plan(spec)
        fields |= outline(plan) | {"notes": spec.notes}
        return enqueuing.create(lab.db, user, checker.limits, plan, fields, checker.needed)

    return _once(lab, user, Run, spec.group, create, key)


def submit_study(lab: Lab, user: User, spec: StudySpec, key: str | None = None) -> str:
    def create(fields: dict[str, Any]) -> str:
        checker = Checker(lab, user)
        return studies.create(lab.db, user, checker.limits, checker.study(spec), fields)

    return _once(lab, user, Study, spec.group, create, key)


def submit_analysis(
    lab: Lab, user: User, check: Callable[[], Asked], key: str | None = None
) -> str:
    """Queue the work that `check` returns, having refused what it can. Returns its id."""

    def create(fields: dict[str, Any]) -> str:
        return analyses.create(lab.db, user, lab.limits(user), check(), fields)

    return _once(lab, user, Analysis, None, create, key)


def _once(
    lab: Lab,
    user: User,
    kind: type[Run | Study | Analysis],
    group: str | None,
    create: Callable[[dict[str, Any]], str],
    key: str | None = None,
) -> str:
    """A request sent again with the same `Idempotency-Key`, or `key`, gets what the first made."""
    key = key or request.headers.get("Idempotency-Key") or None
    if key and len(key) > 200:
        raise BadInput("Idempotency-Key", "may have 200 characters at most.")
    digest = key and hashlib.sha256(request.path.encode() + request.get_data()).hexdigest()
    try:
        fields = {"request_key": key, "request_hash": digest}
        made = create(fields | ({"group_id": group_id(lab, user, group)} if group else {}))
    except (IntegrityError, Refusal):
        # A repeat is found by failing, so that it costs a first request nothing and cannot race.
        if not (key and (earlier := enqueuing.requested(lab.db, kind, user, key))):
            raise
        if earlier[1] != digest:
            raise BadInput("Idempotency-Key", "was used for another spec. Use a new key.") from None
        return earlier[0]
    log.info("%s %s: queued by user %s", kind.__name__.lower(), made, user.id)
    lab.sweeper.nudge()
    return made


def group_id(lab: Lab, user: User, which: str | None) -> str | None:
    return _found("group", partial(groups.get, lab.db, user, which)).id if which else None


def _found(field: str, get: Callable[[], T]) -> T:
    try:
        return get()
    except NotFound as error:
        raise NotFound(f"{field}: {error}") from None
