"""What a group's leaders see of each member's work."""

from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import func, select

from hebblab.store import access
from hebblab.store.database import Database
from hebblab.store.tables import UNFINISHED, Group, Member, Run, User

LATEST = 3


class Standing(NamedTuple):
    id: str
    name: str
    runs: int
    """How many they have submitted to the group."""
    latest: list[Run]
    """The last few of those, newest first."""

    @property
    def failures(self) -> list[Run]:
        """Their latest ended runs, if two or more in a row have failed or diverged."""
        ended = (run for run in self.latest if run.status not in UNFINISHED)
        bad = list(takewhile(lambda run: run.status in ("failed", "diverged"), ended))
        return bad if len(bad) > 1 else []


def standings(db: Database, leader: User, group: Group) -> list[Standing]:
    """One for each member who is not a leader, by name."""
    theirs = Run.group_id == group.id, Run.owner_id == User.id
    newest = select(Run.number).where(*theirs).order_by(Run.number.desc()).limit(1)
    members = (
        select(User.id, User.name, select(func.count()).where(*theirs).scalar_subquery())
        .add_columns(*(newest.offset(back).scalar_subquery() for back in range(LATEST)))
        .join_from(User, Member)
        .where(Member.group_id == group.id, ~Member.leader)
        .order_by(User.folded_name)
    )
    with db.read() as session:
        access.require_leader(session, leader, group)
        rows = session.execute(members).all()
        wanted = Run.number.in_([number for row in rows for number in row[3:] if number])
        runs = {run.number: run for run in session.scalars(select(Run).where(wanted))}
    return [
        Standing(row[0], row[1], row[2], [runs[number] for number in row[3:] if number in runs])
        for row in rows
    ]
