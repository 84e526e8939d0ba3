"""Settings as text: what a JSON Schema allows, in words, and the values that people type."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from hebblab import strict_json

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


def cells(line: str) -> list[Any]:
    """Values with commas or spaces between them."""
    return [*map(literal, re.findall(r"[^,\s]+", line))]


def literal(text: str) -> Any:
    """A number, or anything else that JSON can spell. Other text stays as it is."""
    with suppress(ValueError):
        return strict_json.loads(text)
    with suppress(ValueError):
        if math.isfinite(number := float(text)) and "_" not in text:  # such as .5
            return number
    return text
