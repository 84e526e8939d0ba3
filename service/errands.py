"""Reading stored runs in the pool's processes, so that weights and data never enter the API's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hebblab import drawing, strict_json
from hebblab.analyses.orders import Order
from hebblab.errors import Conflict
from hebblab.figures import catalogue as figures
from hebblab.probes import catalogue as probes
from hebblab.registry import installed
from hebblab.reports import Report
from hebblab.settings import Limits
from hebblab.store import analyses, people
from hebblab.store.reading import Reader
from hebblab.store.tables import User

from .lab import Lab
from .sandboxed import database


def send[T](lab: Lab, user: User, errand: Callable[..., T], *arguments: Any) -> T:
    """Call `errand(reader, *arguments)` in the pool, with a reader for this user."""
    where = lab.settings.database_url, lab.settings.plugins_dir
    found: T = lab.pool.call(user.id, _done, *where, user.id, errand, *arguments)
    return found


def _done[T](
    url: str, plugins_dir: Path | None, user_id: str, errand: Callable[..., T], *arguments: Any
) -> T:
    db = database(url)
    return errand(Reader(db, installed(plugins_dir), people.with_id(db, user_id)), *arguments)


def ordered[T](
    reader: Reader, work: Callable[[Order], T], limits: Limits, request: Any, seconds: float
) -> T:
    return work(Order(reader, limits, request, seconds=seconds))


def figures_of(reader: Reader, run_id: str) -> list[dict[str, Any]]:
    try:
        subject = reader.subject(run_id)
    except Conflict:  # it has saved nothing yet
        return []
    return figures.listed(subject)


def figure(reader: Reader, run_id: str, name: str, kind: str, theme: drawing.Theme) -> bytes:
    return drawing.rendered(figures.drawn(reader.subject(run_id), name, theme), kind)


def probes_of(reader: Reader, run_id: str) -> list[dict[str, Any]]:
    return probes.listed(reader.subject(run_id))


def exported(reader: Reader, analysis_id: str, file: str, theme: drawing.Theme) -> bytes:
    return Report(strict_json.loads(analyses.stored(reader.db, analysis_id))).exported(file, theme)


def abridged(reader: Reader, analysis_id: str, most_rows: int, most_columns: int) -> dict[str, Any]:
    """A report in which each table is its first corner, under a heading, and its whole size."""
    report = Report(strict_json.loads(analyses.stored(reader.db, analysis_id)))
    for name, rows in report["tables"].items():
        columns = list(dict.fromkeys(column for row in rows[:most_rows] for column in row))
        shown = columns[:most_columns]
        corner = [shown, *([*map(row.get, shown)] for row in rows[:most_rows])]
        report["tables"][name] = corner, len(rows), len(columns)
    return report
