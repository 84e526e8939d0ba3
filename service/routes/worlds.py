"""The installed worlds."""

from typing import Any

from flask import Response, jsonify

from hebblab.errors import NotFound, choices
from hebblab.store.paging import Paging, page_of

from ..auth import guarded_routes
from ..lab import lab
from ..views import Items, View

routes = guarded_routes("worlds")


class WorldView(View):
    name: str
    description: str
    settings: dict[str, Any]
    """The JSON Schema of a run's `data.settings`."""


class WorldList(Items[WorldView]):
    pass


@routes.get("/worlds")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(WorldList)
def list_worlds(paging: Paging) -> Response:
    """List the worlds that a network can act in, with their settings."""
    worlds = lab().registry.worlds
    names = page_of(worlds, paging)
    items = [WorldView(**worlds[name].described()) for name in names.items]
    return jsonify(WorldList(items=items, next=names.next))


@routes.get("/worlds/<world>")
@routes.output(WorldView)
def get_world(world: str) -> Response:
    """Describe a world."""
    if world not in (worlds := lab().registry.worlds):
        raise NotFound(f"No world is called {world[:200]!r}. {choices(world, worlds)}")
    return jsonify(WorldView(**worlds[world].described()))
