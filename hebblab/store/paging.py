"""Lists, a page at a time. A cursor names the last row seen, so a late page costs no more."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, TypeAdapter
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from hebblab import strict_json
from hebblab.errors import BadInput
from hebblab.validation import Input

Whole = Annotated[int, Field(ge=0, lt=2**63)]


class Paging(Input):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: str | None = Field(default=None, max_length=2000)
    """The `next` of the page before."""


@dataclass(frozen=True)
class Page[T]:
    items: list[T]
    next: str | None


def cursor_after(key: object) -> str:
    return urlsafe_b64encode(strict_json.dumps(key)).decode().rstrip("=")


def key_in(cursor: str, kind: Any) -> Any:
    try:
        return TypeAdapter(kind).validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        message = "is not from this list. Pass `next` as it came, with the same `sort`."
        raise BadInput("cursor", message) from None


def page[T](
    session: Session,
    query: Select[T],
    key: InstrumentedAttribute[Any],
    paging: Paging,
    *,
    descending: bool = False,
) -> Page[T]:
    """One page of `query`, in the order of a column whose values are unique."""
    if paging.cursor:
        last = key_in(paging.cursor, Whole if key.type.python_type is int else str)
        query = query.where(key < last if descending else key > last)
    ordered = query.order_by(key.desc() if descending else key)
    rows = list(session.scalars(ordered.limit(paging.limit + 1)))
    more = len(rows) > paging.limit
    return Page(rows[: paging.limit], cursor_after(getattr(rows[-2], key.key)) if more else None)


def page_of(names: Iterable[str], paging: Paging) -> Page[str]:
    """One page of names that are held in memory."""
    last = key_in(paging.cursor, str) if paging.cursor else ""
    rest = sorted(name for name in names if name > last)
    shown = rest[: paging.limit]
    return Page(shown, cursor_after(shown[-1]) if len(rest) > len(shown) else None)
