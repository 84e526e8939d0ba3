"""Large values, written in pieces so that no transaction holds the write lock for long."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import ColumnElement, insert, select
from sqlalchemy.orm import Session

from hebblab.store.tables import Piece, new_id

PIECE_BYTES = 4_000_000


@contextmanager
def storing(
    transaction: Callable[[], AbstractContextManager[Session]], content: bytes, **owner: str
) -> Iterator[tuple[Session, str]]:
    """Write a piece to a transaction. Yields the last, in which the caller publishes the blob.

    `owner` is a `run_id` or a `dataset_id`.
    """
    blob = new_id()
    for start in range(0, len(content), PIECE_BYTES):
        piece = content[start : start + PIECE_BYTES]
        with transaction() as session:
            row = {"blob": blob, "position": start, "content": piece, **owner}
            session.connection().execute(insert(Piece), row)
            if start + PIECE_BYTES >= len(content):
                yield session, blob


def load(session: Session, blob: ColumnElement[str | None]) -> bytes:
    """The blob that a subquery names, or nothing. One statement, so no newer blob slips in."""
    pieces = select(Piece.content).where(Piece.blob == blob).order_by(Piece.position)
    return b"".join(session.scalars(pieces))
