"""Whether the lab is up."""

from apiflask import APIBlueprint

from hebblab.store import queue

from ..lab import lab

routes = APIBlueprint("health", __name__)


@routes.get("/healthz")
def health() -> dict[str, str]:
    """Answer 200 once the API can take runs."""
    queue.any_waiting(lab().db)
    return {"status": "ok"}
