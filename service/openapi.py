"""What the OpenAPI document needs beyond the routes' own declarations."""

from typing import Any

from apiflask import APIFlask

from hebblab.plugin import Params
from hebblab.registry import Registry

from .lab import Lab
from .problems import MEDIA_TYPE, Problem

_SCHEMAS = "#/components/schemas/"


def install(app: APIFlask, lab: Lab) -> None:
    app.config.update(
        OPENAPI_VERSION="3.1.0",
        AUTO_SERVERS=False,
        SERVERS=[{"url": lab.settings.public_url or "/"}],
        AUTO_404_RESPONSE=False,
        AUTO_AUTH_ERROR_RESPONSE=False,
        AUTO_VALIDATION_ERROR_RESPONSE=False,
    )
    app.spec_processor(lambda document: _completed(document, lab.registry))


def _completed(document: Any, registry: Registry) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    content = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"]["default"] = {"description": "A problem", "content": content}
    schemas["RunSpec"]["properties"]["rule"]["enum"] = list(registry.rules)
    rules = {name: entry.rule.Params for name, entry in registry.rules.items()}
    worlds = {name: entry.world.Params for name, entry in registry.worlds.items()}
    schemas["RunSpec"]["properties"]["params"] = _any_of(schemas, "Params", rules)
    data = schemas["RunSpec"]["properties"]["data"]["$ref"].removeprefix(_SCHEMAS)
    schemas[data]["properties"]["settings"] = _any_of(schemas, "Settings", worlds)
    return dict(document)


def _any_of(schemas: dict[str, Any], kind: str, models: dict[str, type[Params]]) -> dict[str, Any]:
    """Add the schema of each plugin's settings, and refer to them."""
    for name, model in models.items():
        title = f"{kind}.{name}"
        schema = model.model_json_schema(ref_template=f"{_SCHEMAS}{title}.{{model}}")
        schemas |= {f"{title}.{inner}": value for inner, value in schema.pop("$defs", {}).items()}
        schemas[title] = schema | {"title": name}
    return {"anyOf": [{"$ref": f"{_SCHEMAS}{kind}.{name}"} for name in models]}
