"""JSON that any parser reads: non-finite numbers are "NaN", "Infinity" and "-Infinity"."""

from typing import Any

from pydantic_core import from_json, to_json


def dumps(value: Any, indent: int | None = None) -> bytes:
    return to_json(value, inf_nan_mode="strings", indent=indent, fallback=_plain)


def loads(text: str | bytes) -> Any:
    """Raises `ValueError` for bad JSON, a bare `NaN`, or nesting past 200 levels."""
    return from_json(text, allow_inf_nan=False)


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers, as Python's."""
    return value.tolist()
