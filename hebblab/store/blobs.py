"""Large values, written in pieces so that no transaction holds the write lock for long."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import ColumnElement, insert, select
from sqlalchemy.orm import Session

from hebblab.store.tables import Piece, new_id

PIECE_BYTES = 4_000_000


@contextmanager
def storing(
    transaction: Callable[[], AbstractContextManager[Session]], content: bytes | Path, **owner: str
) -> Iterator[tuple[Session, str]]:
    """Write a piece to a transaction. Yields the last, in which the caller publishes the blob.

    `owner` is a `run_id`, a `dataset_id` or an `analysis_id`.
    """
    blob = new_id()
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        for start in range(0, size, PIECE_BYTES):
            row = {"blob": blob, "position": start, "content": file.read(PIECE_BYTES), **owner}
            with transaction() as session:
                session.connection().execute(insert(Piece), row)
                if start + PIECE_BYTES >= size:
                    yield session, blob


def copy(session: Session, blob: str, path: Path) -> None:
    """Write a blob to a file, without ever holding it whole."""
    positions = select(Piece.position).filter_by(blob=blob).order_by(Piece.position)
    with path.open("wb") as file:
        for position in session.scalars(positions).all():
            piece = select(Piece.content).filter_by(blob=blob, position=position)
            file.write(session.scalars(piece).one())


def load(session: Session, blob: str | ColumnElement[str | None]) -> bytes:
    """The blob that a subquery names, or nothing. One statement, so no newer blob slips in."""
    pieces = select(Piece.content).where(Piece.blob == blob).order_by(Piece.position)
    return b"".join(session.scalars(pieces))
