"""A classic experiment on a server. Its request has `experiment`, `options`, `files` and `group`.

Each turn on a worker follows the definition from its start. It queues the first stage that has not
been queued, and leaves until that has ended. The last turn writes the report.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count

from hebblab import strict_json
from hebblab.analyses.orders import Later, Order
from hebblab.errors import Conflict, NotFound
from hebblab.experiments import catalogue
from hebblab.experiments.conducting import conducted, first_specs
from hebblab.experiments.definition import Experiment, Files, Given, Options, Sheet, Spec, Study
from hebblab.store import analyses, datasets, groups, offshoots, repeats, studies, tables
from hebblab.store.analyses import Result
from hebblab.store.checking import Checker
from hebblab.store.filters import Filters
from hebblab.store.selection import Stored
from hebblab.studies.planning import Design
from hebblab.studies.spec import StudySpec

KIND = "experiment"


def experiment(order: Order) -> Result:
    keep, train = partial(_kept, order), partial(_stage, order, count())
    report = conducted(*_asked(order), keep, train, order.journal)
    return Result(strict_json.dumps(report))


def check(order: Order) -> None:
    """Refuse files that the experiment cannot use."""
    first_specs(*_asked(order), lambda sheet: sheet.name)


def _asked(order: Order) -> tuple[Experiment, Options, Files]:
    request = order.request
    chosen = catalogue.named(request["experiment"])
    files = {name: Given(one, order.reader.dataset(one)) for name, one in request["files"].items()}
    return chosen, chosen.checked(request["options"], files), files


def _kept(order: Order, sheet: Sheet) -> str:
    reader = order.reader

    def stored() -> str:
        upload = sheet.name, sheet.content(), sheet.reading
        return datasets.of_content(
            reader.db, reader.registry, reader.user, order.limits, *upload
        ).id

    return order.journal.step(sheet.name, stored)


def _stage(order: Order, numbers: Iterator[int], specs: list[Spec]) -> list[Study]:
    keys = [offshoots.key(order.id, next(numbers)) for _ in specs]
    ids = [
        order.journal.step(key, partial(_queued, order, key, spec))
        for key, spec in zip(keys, specs, strict=True)
    ]
    if any(studies.unfinished(order.reader.db, one) for one in ids):
        raise Later(ids)
    return [_ended(order, one, spec) for one, spec in zip(ids, specs, strict=True)]


def _queued(order: Order, key: str, spec: Spec) -> str:
    """The key finds a study that a worker made just before it died."""
    db, user, group = order.reader.db, order.reader.user, order.request["group"]
    if earlier := repeats.requested(db, tables.Study, user, key):
        return earlier[0]
    checker = Checker(db, order.reader.registry, user, order.limits)
    checked = checker.study(StudySpec.model_validate(spec))
    fields = {"request_key": key, "group_id": group and groups.get(db, user, group).id}
    study_id = studies.create(db, user, order.limits, checked, fields)
    # Whoever called the experiment off meanwhile could not yet see this study.
    if analyses.called_off(db, order.id):
        studies.cancel(db, user, studies.get(db, user, study_id), 0)
    return study_id


class _Attentive(Stored):
    """Reading each run's weights is a moment at which the work can be cancelled."""

    order: Order

    def checkpoint(self, run_id: str) -> bytes | None:
        self.order.journal.pause(self.order.journal)
        return super().checkpoint(run_id)


def _ended(order: Order, study_id: str, spec: Spec) -> Study:
    reader, again = order.reader, "Start the experiment again."
    try:
        selection = _Attentive(reader.db, reader.registry, reader.user, Filters(study=study_id))
    except NotFound:
        raise Conflict(f"The study {spec['name']!r} has been deleted. {again}") from None
    if sum(selection.planned.values()) != len(Design(StudySpec.model_validate(spec)).cells):
        raise Conflict(f"The study {spec['name']!r} was extended while it was in use. {again}")
    selection.order, study = order, Study(selection, reader.registry)
    study.id = study_id
    return study
