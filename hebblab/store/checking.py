"""Checking a spec against what one person may read, and against their limits."""

from collections.abc import Callable
from functools import partial

from hebblab.errors import BadInput, NotFound, choices
from hebblab.registry import Registry
from hebblab.settings import Limits
from hebblab.store import datasets, enqueuing, runs, studies
from hebblab.store.database import Database
from hebblab.store.enqueuing import Needed
from hebblab.store.tables import ID, UNFINISHED, User
from hebblab.studies.planning import Design
from hebblab.studies.spec import StudySpec
from hebblab.training.admission import admit
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import Memo, Plan, plan_run
from hebblab.training.run import outline
from hebblab.training.spec import RunSpec


class Checker:
    """Plans specs for one user, with what they may read and within their limits."""

    def __init__(self, db: Database, registry: Registry, user: User, limits: Limits) -> None:
        self.db, self.registry, self.user, self.limits = db, registry, user, limits
        self._datasets = set[str]()
        self._parents: dict[str, Checkpoint] = {}

    @property
    def needed(self) -> Needed:
        """What the specs so far read."""
        return Needed(self._datasets, self._parents.keys())

    def plan(self, spec: RunSpec, memo: Memo | None = None) -> Plan:
        for field, name in spec.data.datasets().items():
            self.check_dataset(field, name)
        parent = self._parent(spec.from_run) if spec.from_run else None
        plan = plan_run(
            spec, self.registry, partial(datasets.load, self.db, self.registry), parent, memo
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
        if name in self.registry.datasets or name in self._datasets:
            return
        if not ID.fullmatch(name):
            message = f"{name[:200]!r} is not a built-in dataset, nor the id that an upload gives."
            raise BadInput(field, f"{message} {choices(name, self.registry.datasets)}")
        found(field, partial(datasets.get, self.db, self.user, name))
        self._datasets.add(name)

    def _parent(self, run_id: str) -> Checkpoint:
        if run_id not in self._parents:
            run = found("from_run", partial(runs.get, self.db, self.user, run_id))
            if run.status in UNFINISHED:
                raise BadInput("from_run", f"that run is {run.status}. Wait for it, or cancel it.")
            if run.blob is None or (run.status == "diverged" and not run.best_epoch):
                raise BadInput("from_run", f"that run ({run.status}) has no usable weights.")
            self._parents[run_id] = Checkpoint.from_bytes(runs.checkpoint(self.db, run_id))
        return self._parents[run_id]


def found[T](field: str, get: Callable[[], T]) -> T:
    try:
        return get()
    except NotFound as error:
        raise NotFound(f"{field}: {error}") from None
