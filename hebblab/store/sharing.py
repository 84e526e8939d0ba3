"""Letting groups, or everyone signed in, read a run, a study or a dataset."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, select

from hebblab.sources import each_dataset
from hebblab.store import access, needs, studies
from hebblab.store.access import Owned
from hebblab.store.database import Database
from hebblab.store.groups import get as get_group
from hebblab.store.tables import Dataset, Group, Run, Share, User

Audience = set[str | None]
"""The ids of groups, with `None` for everyone."""


class Shared(NamedTuple):
    everyone: bool
    groups: list[str]
    unshared_datasets: list[Dataset]
    """The owner's datasets that a run used, and that some of its audience cannot read."""


def _audience(db: Database, thing: Owned) -> Audience:
    with db.read() as session:
        theirs = select(Share.group_id).where(access.share_key(type(thing)) == thing.id)
        return set(session.scalars(theirs))


def _own_datasets(db: Database, thing: Owned) -> Sequence[Dataset]:
    if isinstance(thing, Dataset):
        return []
    ids: list[Any] = []
    each_dataset(thing.spec.body if isinstance(thing, Run) else studies.spec(db, thing), ids.append)
    with db.read() as session:
        own = select(Dataset).where(
            Dataset.id.in_({*map(str, ids)}), Dataset.owner_id == thing.owner_id
        )
        return session.scalars(own).all()


def shared(db: Database, user: User, thing: Owned) -> Shared:
    access.require_owner(user, thing)
    audience = _audience(db, thing)
    with db.read() as session:
        names = session.scalars(select(Group.name).where(Group.id.in_(audience - {None}))).all()
    unshared = [
        dataset
        for dataset in _own_datasets(db, thing)
        if None not in (theirs := _audience(db, dataset)) and not audience <= theirs
    ]
    return Shared(None in audience, sorted(names), unshared)


def share(
    db: Database,
    user: User,
    thing: Owned,
    *,
    everyone: bool,
    groups: Sequence[str],
    datasets: bool = False,
) -> None:
    """Replace its audience. With `datasets`, add that audience to the owner's datasets of a run."""
    access.require_owner(user, thing)
    audience: Audience = {get_group(db, user, which).id for which in groups}
    audience |= {None} if everyone else set()
    wanted = [(thing, audience)]
    if datasets:
        wanted += [(one, audience | _audience(db, one)) for one in _own_datasets(db, thing)]
    with db.write() as session:
        for one, readers in wanted:
            key = access.share_key(type(one))
            needs.hold(session, type(one), [one.id])
            session.execute(delete(Share).where(key == one.id))
            session.add_all(Share(group_id=reader, **{key.key: one.id}) for reader in readers)
