"""A probe of a stored run or study. Its request has `probe`, `settings`, and `run` or `study`."""

from functools import partial
from itertools import islice

from hebblab import strict_json
from hebblab.analyses.orders import Later, Order
from hebblab.errors import BadInput, Conflict, NotFound
from hebblab.figures.scene import Subject
from hebblab.probes import catalogue, forgetting
from hebblab.probes.settings import Forgetting, Settings
from hebblab.probes.specimen import Specimen
from hebblab.store import runs, studies
from hebblab.store.analyses import Result
from hebblab.store.filters import Filters
from hebblab.store.selection import Stored
from hebblab.studies import probing
from hebblab.studies.conditions import conditions_of
from hebblab.training.admission import admit

KIND = "probe"
_MOST_CHECKED = 20


def probe(order: Order) -> Result:
    request, db, (name, settings) = order.request, order.reader.db, _asked(order)
    if "run" in request:
        report = catalogue.probed(_subject(order, request["run"]), name, settings, order.journal)
    elif studies.unfinished(db, request["study"]):  # it has been extended since this began
        raise Later([request["study"]])
    else:
        subject_of = partial(_member, order)
        report = probing.probed(_selection(order), subject_of, name, settings, order.journal)
    return Result(strict_json.dumps(report))


def check(order: Order) -> None:
    """Refuse what would fail on the run, or on every condition of the study."""
    (name, settings), refusals = _asked(order), []
    if "run" in order.request:
        return catalogue.check(_subject(order, order.request["run"]), name, settings)
    conditions = conditions_of(_selection(order))
    for condition in islice((one for one in conditions if one.succeeded), _MOST_CHECKED):
        try:
            return catalogue.check(_member(order, condition.succeeded[0].id), name, settings)
        except (BadInput, Conflict) as refusal:
            refusals.append(refusal)
    if len(refusals) == len(conditions):
        raise refusals[0]


def _asked(order: Order) -> tuple[str, Settings]:
    return order.request["probe"], catalogue.parsed(
        order.request["probe"], order.request["settings"]
    )


def _selection(order: Order) -> Stored:
    reader = order.reader
    return Stored(reader.db, reader.registry, reader.user, Filters(study=order.request["study"]))


def _subject(order: Order, run_id: str) -> Subject:
    subject, (_, settings) = order.reader.subject(run_id), _asked(order)
    if isinstance(settings, Forgetting):
        admit(forgetting.planned(Specimen(subject), settings), order.limits)
    return subject


def _member(order: Order, run_id: str) -> Subject:
    """One run that goes while its study is being probed is only left out."""
    try:
        runs.require_visible(order.reader.db, order.reader.user, [run_id])
    except NotFound:
        raise Conflict("They have been deleted, or are no longer shared with you.") from None
    return _subject(order, run_id)
