"""Forms from JSON Schemas: a field for each setting, and the way between its text and its value.

A field's name is its setting's dotted path, and one that is left blank is not stated.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

from pydantic import BaseModel

from hebblab.errors import BadInput, Refusal
from hebblab.schemas import cells, literal

from . import wording


@dataclass(frozen=True)
class Field:
    name: str
    schema: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    hint: str = ""
    choices: Mapping[str, Any] | None = None
    """For a menu: what each choice is called, by its text. Or groups of them, by heading."""
    required: bool = False
    lines: int = 0
    """The height of a box for several lines."""
    table: bool = False
    """Each of its lines is a row, with spaces or commas between the cells."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def offers(self, text: str) -> bool:
        choices = (self.choices or {}).items()
        return any(text == key if isinstance(one, str) else text in one for key, one in choices)

    @property
    def kinds(self) -> list[Mapping[str, Any]]:
        alternatives = self.schema.get("anyOf", [self.schema])
        return [kind for kind in alternatives if kind.get("type") != "null"]

    @property
    def default(self) -> str:
        """What a blank means, in words."""
        default = self.schema.get("default")
        if default is None or default in ([], {}, ""):
            return ""
        return str((self.choices or {}).get(text := self.text(default), text))

    def value(self, text: str) -> Any:
        """What cannot be read is passed on as text, for the model to refuse in its own words."""
        words = [word for kind in self.kinds for word in _listed(kind)]
        free = [kind for kind in self.kinds if not _listed(kind)]
        types, parsed = {kind.get("type") for kind in free}, literal(text)
        if types == {"string"} or text in words:
            return text
        if self.table and not text.startswith("["):
            rows = [cells(line) for line in text.splitlines() if line.strip()]
            flat = self.name.endswith("targets") and all(len(row) == 1 for row in rows)
            return [row[0] for row in rows] if flat else rows
        if types == {"array"} and not isinstance(parsed, list):
            if free[0].get("items", {}).get("type") == "string":
                return [cell.strip() for cell in text.split(",")]
            listed = literal(f"[{text}]")
            return listed if isinstance(listed, list) else cells(text)
        kind = _TYPES.get(type(parsed), set())
        return text if "string" in types and not kind & types else parsed

    def text(self, value: Any) -> str:
        """The plainest text that is read back as this value."""
        exact = json.dumps(value, ensure_ascii=False)
        plain = value if isinstance(value, str) else exact
        if isinstance(value, list) and self.table:
            rows = (row if isinstance(row, list) else [row] for row in value)
            plain = "\n".join(" ".join(map(str, row)) for row in rows)
        elif isinstance(value, list):
            plain = ", ".join(map(str, value))
        return plain if value == "" or (plain and self.value(plain.strip()) == value) else exact


_DEEPEST = 5
_TYPES: dict[type, set[str]] = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
}


@cache
def fields_of(model: type[BaseModel], prefix: str = "") -> Mapping[str, Field]:
    """A field for each of a model's, by its name without the prefix."""
    return fields_in(model.model_json_schema(), prefix)


def fields_in(schema: Mapping[str, Any], prefix: str = "") -> dict[str, Field]:
    def resolved(part: Mapping[str, Any]) -> dict[str, Any]:
        named = schema.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2], {})
        inner = {"anyOf": [*map(resolved, part["anyOf"])]} if "anyOf" in part else {}
        return {**named, **part, **inner}

    found = {}
    for name, part in schema.get("properties", {}).items():
        one = Field(prefix + name, resolved(part), wording.label(name), part.get("description", ""))
        found[name] = one.but(choices=_choices(one), required=name in schema.get("required", ()))
    return found


def _listed(kind: Mapping[str, Any]) -> list[Any]:
    return [kind["const"]] if "const" in kind else list(kind.get("enum", ()))


def _choices(one: Field) -> dict[str, str] | None:
    choices: dict[str, str] = {}
    for kind in one.kinds:
        if listed := _listed(kind):
            choices |= {text: text for text in map(one.text, listed)}
        elif kind.get("type") == "boolean":
            choices |= {"true": "yes", "false": "no"}
        else:
            return None
    return choices


def stated(fields: Iterable[Field], typed: Mapping[str, str]) -> dict[str, Any]:
    """The values of the fields that were filled in, nested by their paths."""
    spec: dict[str, Any] = {}
    for one in fields:
        if text := typed.get(one.name, "").strip():
            *parents, leaf = one.name.split(".")
            if len(parents) > _DEEPEST:
                raise BadInput(one.name[:100], "is not a known setting. Clear it.")
            inner = spec
            for parent in parents:
                if not isinstance(inner := inner.setdefault(parent, {}), dict):
                    raise BadInput(one.name, f"{parent} is given whole too. Clear one of them.")
            inner[leaf] = one.value(text if one.choices is None else typed[one.name])
    return spec


def complaints(refusal: Refusal | None, names: Iterable[str]) -> dict[str, str]:
    """A refusal's sentences by the field that each belongs beside, or by "" if there is none."""
    if not isinstance(refusal, BadInput):
        return {"": str(refusal)} if refusal else {}
    found: dict[str, str] = {}
    longest_first = sorted(names, key=len, reverse=True)
    parts = [refusal.field, *re.split(r" Also ([\w.]+): ", refusal.message)]
    for path, message in zip(parts[::2], parts[1::2], strict=True):
        name = next((name for name in longest_first if f"{path}.".startswith(f"{name}.")), "")
        found.setdefault(name, message if name else f"{path}: {message}")
    return found
