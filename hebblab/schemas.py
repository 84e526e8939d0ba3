"""Putting a setting's JSON Schema into words."""

from collections.abc import Iterator, Mapping
from typing import Any

_BOUNDS = {"exclusiveMinimum": ">", "minimum": "≥", "exclusiveMaximum": "<", "maximum": "≤"}


def allowed(schema: Mapping[str, Any]) -> Iterator[str]:
    """What a setting's schema allows, in words."""
    for each in schema.get("anyOf", [schema]):
        bounds = [f"{sign} {each[key]:g}" for key, sign in _BOUNDS.items() if key in each]
        if listed := each.get("enum") or ("const" in each and [each["const"]]):
            yield ", ".join(map(str, listed))
        elif "items" in each:
            yield f"list, each {' or '.join(allowed(each['items']))}"
        elif (kind := each.get("type", "object")) != "null":
            yield " ".join([kind, " and ".join(bounds)]).strip()
