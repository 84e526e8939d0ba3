"""Choosing runs by their labels, settings and scores."""

import ast
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from sqlalchemy import (
    Boolean,
    ColumnElement,
    Text,
    exists,
    false,
    func,
    or_,
    select,
    type_coerce,
    union_all,
)

from hebblab import strict_json
from hebblab.errors import BadInput, choices
from hebblab.store import access, groups
from hebblab.store.database import Database
from hebblab.store.people import folded
from hebblab.store.tables import Run, Score, Status, Study, User
from hebblab.studies.records import settings_of
from hebblab.validation import COMPARISONS, Input, Name

MOST_IDS = 1000
FEW_RUNS = 2000
NUMBER_COLUMNS: dict[str, Any] = {
    "epoch": Run.epoch,
    "presentations": Run.presentations,
    "seed": Run.seed,
    "train_seconds": Run.train_seconds,
    "data.fold": Run.fold,
}
SETTING = re.compile(
    r"(params|data|stop|prune|initial_weights)(\.\w+)+|epochs|input_noise|from_run", re.ASCII
)
_TEST = re.compile(rf"\s*([\w.]+)\s*({'|'.join(COMPARISONS)})=?\s*(.+?)\s*")


def _moment(value: Any) -> Any:
    """pydantic would take a year for seconds since 1970."""
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("write it as 2027-01-31 or 2027-01-31T09:30+09:00") from None


Moment = Annotated[datetime, BeforeValidator(_moment)]


class Filters(Input):
    runs: str | None = None
    """Ids, with commas between."""
    study: Name | None = None
    in_study: bool | None = None
    """Only the runs of studies, or only the others."""
    condition: str | None = None
    rule: Name | None = None
    status: Status | None = None
    owner: Name | None = None
    """A user's name."""
    group: Name | None = None
    """The id or name of the group that the runs were submitted to."""
    tag: Name | None = None
    """Of the run, or of its study."""
    name: Name | None = None
    """Part of the run's name."""
    since: Moment | None = None
    """Submitted at or after this date or time. With no offset, it is in UTC."""
    until: Moment | None = None
    """Submitted before this date or time."""
    where: str | None = Field(default=None, max_length=2000)
    """Tests of settings and scores: `params.hidden=[12] and summary.test_accuracy>=0.9`."""

    def ids(self) -> list[str]:
        ids = [run_id.strip() for run_id in (self.runs or "").split(",") if run_id.strip()]
        if self.runs is not None and not 1 <= len(ids) <= MOST_IDS:
            raise BadInput("runs", f"names {len(ids):,} runs. Give 1 to {MOST_IDS:,}: runs=ID,ID")
        return ids


def searchable(spec: Mapping[str, Any]) -> dict[str, Any]:
    """A run's `numbers` and `words`. A list of one number, such as `hidden`, sorts as it does."""
    numbers, words = {}, {}
    for path, value in settings_of(spec).items():
        lone = value[0] if isinstance(value, list) and len(value) == 1 else value
        if _is_number(lone):
            numbers[path] = lone
        if not _is_number(value):
            words[path] = _word(value)
    return {"numbers": numbers, "words": words}


def settings_in(numbers: Mapping[str, Any], words: Mapping[str, str]) -> dict[str, Any]:
    settings = {**numbers, **{path: strict_json.loads(word) for path, word in words.items()}}
    return dict(sorted(settings.items(), key=lambda item: (item[0] != "rule", item[0])))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf


def _word(value: Any) -> str:
    return strict_json.dumps(value).decode()


def matching(db: Database, user: User, filters: Filters) -> list[ColumnElement[bool]]:
    """The conditions on runs that pass the filters, and that the user may see."""
    return [_visible(db, user), *_conditions(db, user, filters)]


def _visible(db: Database, user: User) -> ColumnElement[bool]:
    """The same condition either way, in the form that leads a database to the quicker plan.

    Few runs are best gathered and then sorted. Many are best met in order, and checked one by one.
    """
    ways = access.ways_to_see(user, Run)
    numbers = union_all(*(select(Run.number).where(way).correlate(None) for way in ways))
    with db.read() as session:
        many = session.execute(numbers.offset(FEW_RUNS).limit(1)).first()
    return func.coalesce(or_(*ways), false(), type_=Boolean) if many else Run.number.in_(numbers)


def _conditions(db: Database, user: User, filters: Filters) -> Iterator[ColumnElement[bool]]:
    for column, value in (
        (Run.study_id, filters.study),
        (Run.condition, filters.condition),
        (Run.rule, filters.rule),
        (Run.status, filters.status),
        (Run.group_id, filters.group and groups.get(db, user, filters.group).id),
    ):
        if value:
            yield column == value
    if filters.in_study is not None:
        yield Run.study_id.in_(select(Study.id)) if filters.in_study else Run.study_id.is_(None)
    if ids := filters.ids():
        yield Run.id.in_(ids)
    if filters.owner:
        owner = select(User.id).where(User.folded_name == folded(filters.owner))
        yield Run.owner_id == owner.scalar_subquery()
    if filters.tag:
        tagged = select(Study.id).where(_has_tag(Study, filters.tag))
        yield or_(_has_tag(Run, filters.tag), Run.study_id.in_(tagged))
    if filters.name:
        named = select(Run.number).where(
            Run.name > "", Run.name.icontains(filters.name, autoescape=True)
        )
        yield Run.number.in_(named.correlate(None))  # this reads an index, and not every row
    if filters.since:
        yield Run.created >= _seconds(filters.since)
    if filters.until:
        yield Run.created < _seconds(filters.until)
    if filters.where:
        yield from map(_test, re.split(r"(?i)\sand\s", filters.where))


def _has_tag(kind: type[Run | Study], tag: str) -> ColumnElement[bool]:
    tags = type_coerce(kind.tags, Text)
    return func.replace(tags, f"\n{tag}\n", "") != tags  # LIKE would ignore case in SQLite


def _value(written: str) -> Any:
    """As JSON or Python would write it, or a bare word."""
    with suppress(ValueError):
        return strict_json.loads(written)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return strict_json.loads(json.dumps(ast.literal_eval(written)))
    if not re.fullmatch(r"[\w./-]+", written):
        remedy = "Put text in quotes, and join tests with `and`."
        raise BadInput("where", f"cannot read the value {written!r}. {remedy}")
    return {"true": True, "false": False}.get(written.lower(), written)


def _seconds(time: datetime) -> float:
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def _test(text: str) -> ColumnElement[bool]:
    if not (match := _TEST.fullmatch(text)):
        raise BadInput("where", f"cannot read {text!r}. Write it as params.learning_rate>=0.1.")
    path, sign, written = match.groups()
    value = _value(written)
    is_setting, passes = bool(SETTING.fullmatch(path)), COMPARISONS[sign]
    if not (is_setting or path in NUMBER_COLUMNS or path.startswith("summary.")):
        remedy = choices(
            path, ["params.NAME", "data.NAME", "summary.NAME", "epochs", *NUMBER_COLUMNS]
        )
        raise BadInput("where", f"runs have no setting or score {path!r}. {remedy}")
    test: ColumnElement[bool]
    if not (_is_number(value) and abs(value) < 1e300):
        if not is_setting or sign not in ("=", "!="):
            raise BadInput("where", f"{text!r} needs a number after {sign}.")
        word = Run.words[path].as_string()
        test = word == _word(value) if sign == "=" else word.is_distinct_from(_word(value))
    elif is_setting:
        number = Run.numbers[path].as_float()
        test = (
            number.is_distinct_from(float(value)) if sign == "!=" else passes(number, float(value))
        )
    elif path in NUMBER_COLUMNS:
        test = passes(NUMBER_COLUMNS[path], float(value))
    else:
        score = Score.run_number == Run.number, Score.name == path.removeprefix("summary.")
        test = exists().where(*score, passes(Score.value, float(value))).correlate(Run)
    return test
