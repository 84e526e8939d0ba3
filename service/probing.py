"""Which probes a person can put to a run or a study, and queueing one."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

from hebblab.analyses import probes
from hebblab.errors import Conflict, NotFound
from hebblab.figures.scene import datasets_shown
from hebblab.probes import catalogue
from hebblab.store import runs, studies
from hebblab.store.analyses import Asked
from hebblab.store.reading import Reader
from hebblab.store.tables import UNFINISHED, Run, User
from hebblab.training.spec import RunSpec

from . import errands, submitting
from .lab import Lab
from .pool import PluginFault


def withheld(lab: Lab, user: User, some: Iterable[Run]) -> str | None:
    """Why the user may not read the rows of these runs, if they may not."""
    names = {name for run in some for name in datasets_shown(RunSpec.model_validate(run.spec.body))}
    return Reader(lab.db, lab.registry, user).withheld(sorted(names))


def available(lab: Lab, user: User, run_id: str) -> list[dict[str, Any]]:
    """The `name` and `title` of each probe, what the run `lacks`, and why it is `unavailable`."""
    why = withheld(lab, user, [runs.get(lab.db, user, run_id)])
    try:
        found = errands.send(lab, user, errands.probes_of, run_id)
    except Conflict as refusal:  # it has no weights that predict
        why = str(refusal)
        found = [{"name": n, "title": p.title, "lacks": None} for n, p in catalogue.PROBES.items()]
    return [one | {"unavailable": why} for one in found]


def submit(
    lab: Lab,
    user: User,
    name: str,
    settings: Mapping[str, Any],
    *,
    run_id: str | None = None,
    study_id: str | None = None,
    key: str | None = None,
) -> str:
    """Check a probe of a run or a study, and queue it. It starts when that has ended."""

    def checked() -> Asked:
        if study_id:
            some = studies.first_runs(lab.db, studies.get(lab.db, user, study_id))
            about, unfinished = {"study": study_id}, studies.unfinished(lab.db, study_id)
        else:
            some = [runs.get(lab.db, user, run_id or "")]
            about, unfinished = {"run": some[0].id}, some[0].status in UNFINISHED
        parsed = catalogue.parsed(name, settings)
        for field, dataset in parsed.datasets().items():
            submitting.Checker(lab, user).check_dataset(field, dataset)
        if why := withheld(lab, user, some):
            raise NotFound(why)
        request = {"probe": name, "settings": dict(settings), **about}
        if not unfinished:
            # If the check is too slow for the pool, the worker makes it.
            with suppress(PluginFault):
                errands.send(lab, user, errands.ordered, probes.check, lab.limits(user), request, 0)
        rule = some[0].rule if some and some[0].rule in lab.registry.rules else ""
        return Asked(probes.KIND, name, request, run_id, study_id, rule, about.values())

    with lab.heavy(user) if study_id else nullcontext():
        return submitting.submit_analysis(lab, user, checked, key)
