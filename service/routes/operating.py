"""What admins watch: the workers, the queue and Prometheus's metrics."""

from apiflask.schemas import FileSchema
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hebblab.store import access

from .. import overseeing
from ..auth import guarded_routes, me
from ..lab import lab
from ..overseeing import Doomed
from ..views import CancelledView, QueueView

routes = guarded_routes("operating")
routes.before_request(lambda: access.require_admin(me()))


@routes.get("/queue")
@routes.output(QueueView)
def get_queue() -> QueueView:
    """See the workers, the runs that they hold, and who is waiting. For admins."""
    return overseeing.queue_view()


@routes.post("/queue/cancel")
@routes.input(Doomed, arg_name="doomed")
@routes.output(CancelledView)
def cancel_queued(doomed: Doomed) -> CancelledView:
    """Cancel anyone's run, or all of one person's. For admins."""
    return CancelledView(cancelled=overseeing.cancel(doomed))


@routes.get("/metrics")
@routes.output(FileSchema(), content_type="text/plain")
def get_prometheus_metrics() -> Response:
    """Get the lab's metrics, for Prometheus. For admins."""
    return Response(generate_latest(lab().gauges.registry), content_type=CONTENT_TYPE_LATEST)
