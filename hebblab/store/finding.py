"""Listing runs in any order, a page at a time."""

from difflib import get_close_matches
from itertools import accumulate
from types import GenericAlias
from typing import Any

from pydantic import Field
from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    and_,
    exists,
    false,
    func,
    literal,
    null,
    select,
    tuple_,
    type_coerce,
)
from sqlalchemy.orm import Session

from hebblab.errors import BadInput, choices
from hebblab.settings import MB
from hebblab.store import filters
from hebblab.store.database import Database
from hebblab.store.filters import NUMBER_COLUMNS, SETTING, Filters
from hebblab.store.paging import Page, Paging, Whole, cursor_after, key_in
from hebblab.store.tables import AnyText, Group, Run, Score, User

PAGE_BYTES = 32 * MB
"""A page ends early when its specs pass this size, which only inline data can bring about."""

_COLUMNS: dict[str, tuple[Any, Any]] = {
    "created": (Run.number, Whole),
    "ended": (Run.ended, float),
    "name": (Run.name, str),
    "condition": (Run.condition, str),
    "rule": (Run.rule, str),
    "status": (Run.status, str),
    "tags": (func.nullif(type_coerce(Run.tags, Text), "\n", type_=AnyText), str),
    "owner": (select(User.folded_name).where(User.id == Run.owner_id).scalar_subquery(), str),
    "group": (select(Group.folded_name).where(Group.id == Run.group_id).scalar_subquery(), str),
} | {
    name: (column, float if name == "train_seconds" else Whole)
    for name, column in NUMBER_COLUMNS.items()
}


_USUAL = ["quantization_error", "test_reward"] + [
    f"{part}_{kind}"
    for part in ("train", "validation", "test")
    for kind in ("accuracy", "loss", "mse", "r2", "purity", "quantization_error")
]


class Search(Paging, Filters):
    sort: str = Field(default="-created", max_length=200)
    """A field, a setting such as `params.momentum`, or a score such as `summary.test_accuracy`.
    A leading `-` puts the highest first. Runs without a value, or with NaN, come last both ways."""


def find(db: Database, user: User, search: Search) -> Page[Run]:
    conditions = filters.matching(db, user, search)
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
        _refuse_misspelt(session, field.partition(".")[2])
        scored = and_(Score.run_number == Run.number, Score.name == field.partition(".")[2])
        value, kind, tie = Score.value, float, Score.run_number
        having, lacking = matching.join_from(Run, Score, scored), ~exists().where(scored)
    elif field in _COLUMNS or SETTING.fullmatch(field):
        (value, kind), tie = _COLUMNS.get(field) or _setting(session, matching, field), Run.number
        having, lacking = matching.where(value.is_not(None)), value.is_(None)
    else:
        remedy = choices(field, [*_COLUMNS, "params.NAME", "summary.NAME"])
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


def _refuse_misspelt(session: Session, score: str) -> None:
    """Runs without the score come last, so a slip of the pen would pass for an order."""
    if score in _USUAL or session.scalar(select(Score.name).where(Score.name == score).limit(1)):
        return
    if close := get_close_matches(score, _USUAL, n=1, cutoff=0.85):
        raise BadInput("sort", f"no run has the score {score!r}. Did you mean {close[0]!r}?")


def _setting(session: Session, matching: Select[int, int], path: str) -> tuple[Any, Any]:
    """A setting's value: as a number if any of these runs has it as one, and otherwise as text."""
    number = Run.numbers[path].as_float()
    if session.execute(matching.where(number.is_not(None)).limit(1)).first():
        return number, float
    return type_coerce(Run.words[path].as_string(), AnyText), str
