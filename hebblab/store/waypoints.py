"""The few earlier checkpoints of a long run that are kept, for replays to start from.

Each was written anyway, so keeping one costs only its room. A short run has none.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from hebblab.settings import MB
from hebblab.store import blobs
from hebblab.store.database import Database
from hebblab.store.tables import Run
from hebblab.training.checkpoint import Checkpoint

MOST, MOST_BYTES = 8, 200 * MB
LEAST_SECONDS = 5
"""Of training, between one and the next."""


class Waypoint(NamedTuple):
    epoch: int
    seconds: float
    blob: str
    size: int


def due(kept: Sequence[Waypoint], new: Waypoint) -> bool:
    """Whether a new checkpoint is far enough past the last waypoint to become one."""
    room, last = _room(new), kept[-1].seconds if kept else 0
    return room > 0 and new.seconds - last >= max(LEAST_SECONDS, new.seconds / (room + 1))


def thinned(kept: list[Waypoint]) -> list[Waypoint]:
    """Drop those that are missed least, so that the rest stay evenly spread."""
    while len(kept) > _room(kept[-1]):
        times = [0, *(one.seconds for one in kept)]
        at = min(range(len(kept) - 1), key=lambda k: times[k + 2] - times[k])
        kept = kept[:at] + kept[at + 1 :]
    return kept


def _room(waypoint: Waypoint) -> int:
    return min(MOST, MOST_BYTES // waypoint.size)


def nearest(db: Database, run_id: str, epoch: int) -> Waypoint | None:
    """The last one at or before an epoch. The caller has checked access."""
    with db.read() as session:
        stored = session.scalar(select(Run.waypoints).where(Run.id == run_id)) or ()
    return max((Waypoint(*one) for one in stored if one[0] <= epoch), default=None)


def checkpoint(db: Database, run_id: str, epoch: int) -> Checkpoint | None:
    """That of the `nearest`, unless the run has gone on and dropped it just now."""
    if not (waypoint := nearest(db, run_id, epoch)):
        return None
    with db.read() as session:
        stored = blobs.load(session, waypoint.blob)
    return Checkpoint.from_bytes(stored) if stored else None
