"""The studies that an analysis has started. They are ordinary ones, known by their request keys."""

from collections.abc import Sequence

from sqlalchemy import select

from hebblab.store.database import Database
from hebblab.store.tables import Analysis, Study


def key(analysis_id: str, number: int | str) -> str:
    return f"analysis {analysis_id}, study {number}"


def of(db: Database, analysis: Analysis) -> Sequence[Study]:
    """Oldest first."""
    own = Study.owner_id == analysis.owner_id, Study.request_key.startswith(key(analysis.id, ""))
    with db.read() as session:
        return session.scalars(select(Study).where(*own).order_by(Study.number)).all()
