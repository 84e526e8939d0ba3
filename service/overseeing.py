"""The whole queue, as an admin sees and clears it. The caller has checked that they are one."""

from hebblab.errors import BadInput
from hebblab.store import people, queue, workers
from hebblab.store.tables import Job
from hebblab.validation import Input, Name

from .auth import me
from .lab import lab
from .views import QueueView


class Doomed(Input):
    run: Name | None = None
    owner: Name | None = None
    """All of this person's unfinished runs."""


def queue_view() -> QueueView:
    here = lab()
    broker = here.sweeper.tickets.problem
    return QueueView.model_validate(
        {
            "workers": workers.live(here.db),
            "running": workers.running(here.db),
            "waiting": workers.waiting(here.db),
            "problems": here.registry.complaints + ([f"The broker: {broker}"] if broker else []),
        }
    )


def cancel(doomed: Doomed) -> int:
    if bool(doomed.run) == bool(doomed.owner):
        raise BadInput("body", "give either `run` or `owner`.")
    here = lab()
    owner = doomed.owner and people.get(here.db, me(), doomed.owner)
    which = Job.owner_id == owner.id if owner else queue.WORK_ID.in_([doomed.run])
    return queue.cancel(here.db, here.settings.grace_seconds, which)
