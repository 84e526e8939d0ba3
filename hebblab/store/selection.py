"""Stored runs, as comparisons and exports read them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, bindparam, select

from hebblab.errors import Refusal
from hebblab.registry import Registry
from hebblab.store import datasets, filters, metrics, runs, studies
from hebblab.store.database import Database
from hebblab.store.tables import Group, Run, Spec, User
from hebblab.studies.records import Record
from hebblab.training.loop import Metrics

_DERIVED = {"owner", "group", "study", "settings"}
_RECORDS = (
    select(*(getattr(Run, field.name) for field in fields(Record) if field.name not in _DERIVED))
    .add_columns(User.name.label("owner"), Group.name.label("group"), Run.study_id.label("study"))
    .add_columns(Run.number, Run.numbers, Run.words)
    .join_from(Run, User)
    .outerjoin_from(Run, Group, Group.id == Run.group_id)
    .order_by(Run.number)
    .limit(2000)
)


_SPEC = select(Spec.body).where(Spec.run_id == bindparam("id"))
_CONFUSION = select(Run.confusion).where(Run.id == bindparam("id"))


def record(row: Row[*tuple[Any, ...]]) -> Record:
    values = row._asdict()
    del values["number"]
    values["settings"] = filters.settings_in(values.pop("numbers"), values.pop("words"))
    values["summary"] = {name: float(value) for name, value in row.summary.items()}
    values["created"] = datetime.fromtimestamp(row.created, UTC).isoformat(timespec="seconds")
    return Record(**values)


class Stored:
    """The `Selection` of the runs that pass some filters, and that a user may see."""

    def __init__(
        self, db: Database, registry: Registry, user: User, chosen: filters.Filters
    ) -> None:
        self._db, self._registry, self._user = db, registry, user
        self._query = _RECORDS.where(*filters.matching(db, user, chosen))
        self._selected = set[str]()
        self.planned: dict[str, int] = {}
        runs.require_visible(db, user, chosen.ids())
        if chosen.study:
            study = studies.get(db, user, chosen.study)
            if not chosen.model_dump(
                include=set(filters.Filters.model_fields) - {"study"}, exclude_none=True
            ):
                self.planned = dict.fromkeys(study.conditions, study.runs_each)

    def records(self) -> Iterator[Record]:
        last = 0
        while True:
            with self._db.read() as session:
                rows = session.connection().execute(self._query.where(Run.number > last)).all()
            if not rows:
                return
            self._selected.update(row.id for row in rows)
            yield from map(record, rows)
            last = rows[-1].number

    def metrics(self, run_ids: Sequence[str]) -> Iterator[tuple[str, Metrics]]:
        return metrics.each(self._db, run_ids)

    def spec(self, run_id: str) -> dict[str, Any]:
        with self._db.read() as session:
            return dict(session.connection().execute(_SPEC, {"id": run_id}).scalar_one())

    def confusion(self, run_id: str) -> dict[str, Any]:
        with self._db.read() as session:
            return session.connection().execute(_CONFUSION, {"id": run_id}).scalar() or {}

    def checkpoint(self, run_id: str) -> bytes | None:
        with suppress(Refusal):
            if run_id not in self._selected:
                runs.require_visible(self._db, self._user, [run_id])
            return runs.checkpoint(self._db, run_id)
        return None

    def dataset(self, name: str) -> bytes | None:
        with suppress(Refusal):
            if name not in self._registry.datasets:
                datasets.get(self._db, self._user, name)
            return datasets.load(self._db, self._registry, name).to_bytes()
        return None
