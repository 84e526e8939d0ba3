"""Filtering and sorting runs."""

from itertools import accumulate
from types import GenericAlias
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Select, and_, exists, false, literal, null, select, tuple_
from sqlalchemy.orm import Session

from hebblab.errors import BadInput, choices
from hebblab.settings import MB
from hebblab.store import access, groups
from hebblab.store.database import Database
from hebblab.store.paging import Page, Paging, Whole, cursor_after, key_in
from hebblab.store.people import folded
from hebblab.store.tables import Run, Score, Status, User
from hebblab.validation import Name

PAGE_BYTES = 32 * MB
"""A page ends early when its specs pass this size, which only inline data can bring about."""

_COLUMNS: dict[str, tuple[Any, Any]] = {
    "created": (Run.number, Whole),
    "ended": (Run.ended, float),
    "epoch": (Run.epoch, Whole),
    "name": (Run.name, str),
    "rule": (Run.rule, str),
    "status": (Run.status, str),
    "train_seconds": (Run.train_seconds, float),
}


class Search(Paging):
    rule: Name | None = None
    status: Status | None = None
    study: Name | None = None
    owner: Name | None = None
    """A user's name."""
    group: Name | None = None
    """The id or name of the group that the runs were submitted to."""
    sort: str = Field(default="-created", max_length=200)
    """A field, or a score such as `summary.test_accuracy`. A leading `-` puts the highest first.
    Runs without a value, or with NaN, come last both ways."""


def find(db: Database, user: User, search: Search) -> Page[Run]:
    conditions = [access.visible(user, Run)]
    if search.rule:
        conditions.append(Run.rule == search.rule)
    if search.status:
        conditions.append(Run.status == search.status)
    if search.owner:
        named = select(User.id).where(User.folded_name == folded(search.owner))
        conditions.append(Run.owner_id == named.scalar_subquery())
    if search.group:
        conditions.append(Run.group_id == groups.get(db, user, search.group).id)
    if search.study:
        conditions.append(false())
    with db.read() as session:
        keys = _keys(session, select(Run.number, Run.spec_bytes).where(*conditions), search)
        sizes = accumulate(size for _, size, _ in keys[: search.limit])
        shown = keys[: max(1, sum(size <= PAGE_BYTES for size in sizes))]
        numbers = [number for number, _, _ in shown]
        runs = {r.number: r for r in session.scalars(select(Run).where(Run.number.in_(numbers)))}
    following = cursor_after([shown[-1][2], numbers[-1]]) if len(keys) > len(shown) else None
    return Page([runs[number] for number in numbers if number in runs], following)


def _keys(session: Session, matching: Select[int, int], search: Search) -> list[Any]:
    """Rows of (number, spec size, sort value), for the page and one more.

    Runs with a value and runs without are read apart, so that the first can follow an index.
    """
    field, descending = search.sort.removeprefix("-"), search.sort.startswith("-")
    lacking: ColumnElement[bool]
    if field.startswith("summary."):
        scored = and_(Score.run_number == Run.number, Score.name == field.partition(".")[2])
        value, kind, tie = Score.value, float, Score.run_number
        having, lacking = matching.join_from(Run, Score, scored), ~exists().where(scored)
    elif field in _COLUMNS:
        (value, kind), tie = _COLUMNS[field], Run.number
        having, lacking = matching.where(value.is_not(None)), value.is_(None)
    else:
        remedy = choices(field, [*_COLUMNS, "summary.test_accuracy"])
        raise BadInput("sort", f"runs have no field {field!r} to sort by. {remedy}")
    rest = matching.where(lacking)
    if search.cursor:
        last, number = key_in(search.cursor, GenericAlias(tuple, (kind | None, Whole)))
        if last is None:
            having, rest = having.where(false()), rest.where(Run.number < number)
        else:
            key, seen = (
                tuple_(value, tie),
                tuple_(literal(last, value.type), literal(number, tie.type)),
            )
            having = having.where(key < seen if descending else key > seen)
    order = (value.desc(), tie.desc()) if descending else (value, tie)
    keys = list(session.execute(having.add_columns(value).order_by(*order).limit(search.limit + 1)))
    if room := search.limit + 1 - len(keys):
        keys += session.execute(rest.add_columns(null()).order_by(Run.number.desc()).limit(room))
    return keys
