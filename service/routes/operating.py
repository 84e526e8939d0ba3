"""What admins watch: the workers, the queue and Prometheus's metrics."""

from apiflask.schemas import FileSchema
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hebblab.errors import BadInput
from hebblab.store import access, people, queue, workers
from hebblab.store.tables import Job
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..lab import lab
from ..views import CancelledView, QueueView

routes = guarded_routes("operating")
routes.before_request(lambda: access.require_admin(me()))


class Doomed(Input):
    run: Name | None = None
    owner: Name | None = None
    """All of this person's unfinished runs."""


@routes.get("/queue")
@routes.output(QueueView)
def get_queue() -> QueueView:
    """See the workers, the runs that they hold, and who is waiting. For admins."""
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


@routes.post("/queue/cancel")
@routes.input(Doomed, arg_name="doomed")
@routes.output(CancelledView)
def cancel_queued(doomed: Doomed) -> CancelledView:
    """Cancel anyone's run, or all of one person's. For admins."""
    if bool(doomed.run) == bool(doomed.owner):
        raise BadInput("body", "give either `run` or `owner`.")
    here = lab()
    owner = doomed.owner and people.get(here.db, me(), doomed.owner)
    which = Job.owner_id == owner.id if owner else Job.run_id == doomed.run
    return CancelledView(cancelled=queue.cancel(here.db, here.settings.grace_seconds, which))


@routes.get("/metrics")
@routes.output(FileSchema(), content_type="text/plain")
def get_prometheus_metrics() -> Response:
    """Get the lab's metrics, for Prometheus. For admins."""
    return Response(generate_latest(lab().gauges.registry), content_type=CONTENT_TYPE_LATEST)
