"""The installed rules."""

from flask import Response, jsonify

from hebblab.errors import NotFound, choices
from hebblab.store.paging import Paging, page_of

from ..auth import guarded_routes
from ..lab import lab
from ..views import Items, RuleView

routes = guarded_routes("rules")


class RuleList(Items[RuleView]):
    pass


@routes.get("/rules")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(RuleList)
def list_rules(paging: Paging) -> Response:
    """List the learning rules, with their settings."""
    names = page_of(lab().registry.rules, paging)
    return jsonify(RuleList(items=[_view(name) for name in names.items], next=names.next))


@routes.get("/rules/<name>")
@routes.output(RuleView)
def get_rule(name: str) -> Response:
    """Describe a rule."""
    if name not in (names := lab().registry.rules):
        raise NotFound(f"No rule is called {name[:200]!r}. {choices(name, names)}")
    return jsonify(_view(name))


def _view(name: str) -> RuleView:
    return RuleView(**lab().registry[name].described())
