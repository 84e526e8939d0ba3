"""Whether the lab is up."""

from apiflask import APIBlueprint
from flask import Response

from hebblab.store import queue, workers

from ..lab import lab
from ..problems import problem

routes = APIBlueprint("health", __name__)


@routes.get("/healthz")
def health() -> dict[str, str]:
    """Answer 200 once the API can take runs."""
    queue.any_waiting(lab().db)
    return {"status": "ok"}


@routes.get("/readyz")
def readiness() -> dict[str, str] | Response:
    """Answer 200 when a run would be trained: the database, the broker and a worker are all up."""
    if not workers.live(lab().db):
        return problem(503, "No worker is alive.")
    if lab().sweeper.tickets.problem:
        return problem(503, "The broker cannot be reached.")
    return {"status": "ready"}
