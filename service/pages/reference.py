"""The API's reference, from the lab's own OpenAPI document."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from apiflask import APIFlask
from flask import current_app, render_template
from markupsafe import Markup

from hebblab.schemas import allowed

from ..accounts import base_url
from . import visitor

pages = visitor.blueprint("reference", public=True)


@pages.get("/reference")
def reference() -> str:
    return render_template("reference.html", url=base_url(), **_rendered(current_app.name))


@cache
def _rendered(_app: str) -> dict[str, Any]:
    assert isinstance(current_app, APIFlask)
    document: Any = current_app.spec
    topics: dict[str, list[dict[str, Any]]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            listed = topics.setdefault(operation["tags"][0], [])
            listed.append(operation | {"method": method.upper(), "path": path})
    order = [tag["name"] for tag in document["tags"] if tag["name"] in topics]
    body = render_template(
        "operations.html",
        topics={name: topics[name] for name in order},
        schemas=document["components"]["schemas"],
        kinds=lambda schema: Markup(" or ").join(_kinds(schema)),
    )
    return {"topics": order, "body": Markup(body)}


def _kinds(schema: Mapping[str, Any]) -> Iterator[str]:
    """What a schema allows, with a link to each that has a name."""
    for each in schema.get("anyOf") or schema.get("oneOf") or [schema]:
        if name := each.get("$ref", "").rpartition("/")[2]:
            yield Markup('<a href="#{0}">{0}</a>').format(name)
        elif each.get("items"):
            yield Markup("list of ") + Markup(" or ").join(_kinds(each["items"]))
        elif isinstance(each.get("type", ""), str) and each.keys() & {"type", "enum", "const"}:
            yield from allowed(each)
        else:
            yield "any"
