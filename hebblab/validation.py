"""Checking users' input against pydantic models, with messages that name the field and remedy."""

import operator
import reprlib
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails

from hebblab.errors import BadInput, choices


def _one_line(text: str) -> str:
    if any(ord(letter) < 32 or 127 <= ord(letter) < 160 for letter in text):
        raise ValueError("holds a line break or a control character; use one line of plain text")
    return text


Name = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_one_line)]
Notes = Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00]*$")]
Tags = Annotated[list[Name], Field(max_length=50)]
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
"""How users write a comparison, in a filter or a criterion."""


class Input(BaseModel):
    """Something that a user writes. `model_validate` refuses it with `BadInput`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def model_validate(cls, obj: Any, **_: Any) -> Self:
        return parse(cls, obj)


def parse[M: BaseModel](model: type[M], value: Any, prefix: str = "") -> M:
    """Validate `value`, which is the field `prefix` of a request."""
    try:
        parsed: M = model.__pydantic_validator__.validate_python(value)
    except ValidationError as error:
        raise _explained(model, error.errors(include_url=False)[:20], prefix) from None
    return parsed


def _explained(model: type[BaseModel], errors: Sequence[ErrorDetails], prefix: str) -> BadInput:
    # A union fails once for each of its members, so gather the complaints by field.
    by_field: dict[str, list[ErrorDetails]] = {}
    owners = {}
    for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
        path, owner = _located(model, error)
        field = ".".join(filter(None, [prefix, path])) or "body"
        by_field.setdefault(field, []).append(error)
        owners[field] = owner
    (field, first), *rest = [(f, _message(e, owners[f])) for f, e in by_field.items()][:5]
    return BadInput(field, " ".join([first, *(f"Also {f}: {message}" for f, message in rest)]))


def _located(model: type[BaseModel], error: ErrorDetails) -> tuple[str, type[BaseModel]]:
    """An error's dotted path, without the names of union members, and the model that holds it."""
    path, owner, kinds = [], model, _kinds(model)
    for step in error["loc"]:
        fields = next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)
        holder = next((k for k in kinds if get_origin(k) in (dict, list, tuple)), None)
        unknown = error["type"] == "extra_forbidden" and step == error["loc"][-1]
        if fields and (unknown or step in fields.model_fields):
            field, owner = fields.model_fields.get(str(step)), fields
            kinds = _kinds(field.annotation) if field else []
        elif holder and isinstance(step, str) == (get_origin(holder) is dict):
            kinds = _kinds(get_args(holder)[get_origin(holder) is dict])
        elif isinstance(step, str):
            continue
        path.append(str(step)[:100])
    return ".".join(path), owner


def _kinds(annotation: Any) -> list[Any]:
    """The types that an annotation allows, other than `None`."""
    if get_origin(annotation) is Annotated:
        return _kinds(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _kinds(member)]
    return [] if annotation is NoneType else [annotation]


def _message(errors: list[ErrorDetails], owner: type[BaseModel]) -> str:
    first = errors[0]
    if first["type"] == "missing":
        return "is required. Add it."
    if first["type"] == "extra_forbidden":
        known = list(owner.model_fields)
        remedy = choices(str(first["loc"][-1]), known) if known else "Remove it."
        return f"is not a known field. {remedy}"
    if first["type"] == "value_error":
        return str(first["ctx"]["error"]).rstrip(".") + "."
    wanted = dict.fromkeys(
        "should be an object of named fields"
        if error["type"] in ("model_type", "dict_type")
        else error["msg"].removeprefix("Input ").replace("a valid tuple", "a list")
        for error in errors
    )
    text = ", or ".join(wanted)
    got = reprlib.repr(first["input"])
    bare = first["type"] in ("list_type", "tuple_type") and isinstance(first["input"], int | float)
    return f"{text[0].lower()}{text[1:]}; got {got}." + f" Write it as [{got}]." * bare
