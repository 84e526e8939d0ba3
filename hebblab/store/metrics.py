"""Epoch metrics, kept as chunks of bytes: quick to read, and exact even for NaN."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from hebblab.store.blobs import PIECE_BYTES
from hebblab.store.database import Database
from hebblab.store.tables import Chunk, Run
from hebblab.training.loop import Metrics, joined


def append(session: Session, run_id: str, last_epoch: int, metrics: Metrics) -> None:
    content = np.array(list(metrics.values()), "<f8").tobytes()
    row = {"run_id": run_id, "last_epoch": last_epoch, "names": list(metrics), "content": content}
    session.connection().execute(insert(Chunk), row)


def each(db: Database, run_ids: Sequence[str], after: int = 0) -> Iterator[tuple[str, Metrics]]:
    """The metrics past epoch `after` of each run that has any, in order, a few runs at a time."""
    chunks = (
        select(Chunk.run_id, Chunk.last_epoch, Chunk.names, Chunk.content)
        .where(Chunk.last_epoch > after)
        .order_by(Chunk.run_id, Chunk.last_epoch)
    )
    for start in range(0, len(run_ids), 10):
        own: dict[str, list[Metrics]] = {run_id: [] for run_id in run_ids[start : start + 10]}
        with db.read() as session:
            for run_id, last, names, content in session.execute(
                chunks.where(Chunk.run_id.in_(own))
            ):
                own[run_id].append(_unpacked(names, content, last - after))
        yield from ((run_id, joined(parts)) for run_id, parts in own.items() if parts)


def read(db: Database, run_id: str, after: int = 0) -> Metrics:
    return dict(each(db, [run_id], after)).get(run_id, {})


def merge(db: Database, run_id: str) -> None:
    """Join an ended run's small chunks, of which it wrote about one a second."""
    end = func.sum(func.length(Chunk.content)).over(order_by=Chunk.last_epoch)
    with db.read() as session:
        ends = session.execute(select(Chunk.last_epoch, end).where(Chunk.run_id == run_id)).all()
    for _, group in groupby(sorted(ends), key=lambda row: row[1] // PIECE_BYTES):
        epochs = [row[0] for row in group]
        if len(epochs) == 1:
            continue
        within = Chunk.run_id == run_id, Chunk.last_epoch.between(epochs[0], epochs[-1])
        with db.write() as session:
            # Locking the run first keeps to the order in which deleting it takes its locks.
            session.execute(select(Run.id).where(Run.id == run_id).with_for_update())
            taken = delete(Chunk).where(*within)
            rows = session.execute(taken.returning(Chunk.last_epoch, Chunk.names, Chunk.content))
            if parts := [_unpacked(names, content, last) for last, names, content in sorted(rows)]:
                append(session, run_id, epochs[-1], joined(parts))


def _unpacked(names: list[str], content: bytes, last: int) -> Metrics:
    """The `last` epochs of a chunk, or all of it if it has fewer."""
    values = np.frombuffer(content, "<f8").reshape(len(names), -1)
    return dict(zip(names, values[:, -last:], strict=True))
