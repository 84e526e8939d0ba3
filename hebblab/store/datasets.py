"""Stored datasets. They never change, so a process may keep those that it has loaded."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import Select, delete, or_, select, update
from sqlalchemy.orm import Session

from hebblab.data.dataset import Dataset as Contents
from hebblab.data.reading import read
from hebblab.errors import NotFound
from hebblab.plugin import ReadOptions
from hebblab.registry import Registry
from hebblab.settings import MB, Limits
from hebblab.store import access, blobs, needs, quotas
from hebblab.store.database import Database, Unavailable, now
from hebblab.store.paging import Page, Paging, page
from hebblab.store.tables import Dataset, User, new_id

_CACHE_BYTES = 90 * MB
_STORING = threading.Lock()


class Read(NamedTuple):
    """A file that has been read, and the stored form of its table."""

    file: Path
    table: Path
    hash: str
    description: dict[str, Any]


def create(db: Database, owner: User, limits: Limits, name: str, read: Read) -> Dataset:
    size = read.file.stat().st_size + read.table.stat().st_size
    dataset = Dataset(
        id=new_id(),
        owner_id=owner.id,
        name=name,
        hash=read.hash,
        stored_bytes=size,
        description=read.description,
    )
    db.require_room(size)
    with db.write() as session:
        quotas.take_bytes(session, owner.id, size, limits, "file")
        session.add(dataset)
    try:
        for column, path in (("file_blob", read.file), ("blob", read.table)):
            with blobs.storing(partial(_in_turn, db), path, dataset_id=dataset.id) as (
                session,
                blob,
            ):
                session.execute(update(Dataset).filter_by(id=dataset.id).values({column: blob}))
    except Unavailable:
        remove_abandoned(db, dataset.id)
        raise
    return get(db, owner, dataset.id)


def of_content(
    db: Database,
    registry: Registry,
    owner: User,
    limits: Limits,
    name: str,
    content: bytes,
    options: Mapping[str, Any],
) -> Dataset:
    """Store a file that hebblab has made for someone, unless they have it already."""
    stated = ReadOptions(**options)
    table = read(name, content, stated, registry.readers)
    if same := twin(db, owner, table.hash):
        return same
    description = table.description() | {"file": name, "options": stated.stated()}
    with TemporaryDirectory(prefix="hebblab-") as folder:
        made = Read(Path(folder, "file"), Path(folder, "table"), table.hash, description)
        made.file.write_bytes(content)
        made.table.write_bytes(table.to_bytes())
        return create(db, owner, limits, name, made)


@contextmanager
def _in_turn(db: Database) -> Iterator[Session]:
    """Uploads queue among themselves, so that other writers wait for one piece at most."""
    with _STORING, db.write() as session:
        yield session


def _visible(user: User) -> Select[Dataset]:
    return select(Dataset).where(access.visible(user, Dataset), Dataset.blob.is_not(None))


def get(db: Database, user: User, dataset_id: str) -> Dataset:
    with db.read() as session:
        if dataset := session.scalar(_visible(user).where(Dataset.id == dataset_id)):
            return dataset
    raise NotFound(
        f"You can see no dataset {dataset_id[:40]!r}. GET /datasets lists those you can."
    )


def names(db: Database, user: User, ids: Collection[str] | None = None) -> dict[str, str]:
    """By id: those of these datasets that the user may see, or else the newest that they may."""
    seen = _visible(user).with_only_columns(Dataset.id, Dataset.name)
    newest = seen.order_by(Dataset.number.desc()).limit(200)
    with db.read() as session:
        return dict(
            session.execute(newest if ids is None else seen.where(Dataset.id.in_(ids))).all()
        )


def copy_file(db: Database, dataset: Dataset, path: Path) -> None:
    """Write out the file that a dataset was read from."""
    with db.read() as session:
        blobs.copy(session, dataset.file_blob or "", path)
    if not path.stat().st_size:
        raise NotFound(f"The dataset {dataset.id} has been deleted.")


def twin(db: Database, owner: User, hash: str) -> Dataset | None:
    """A dataset of the owner's that was read from the same bytes in the same way."""
    same = _visible(owner).where(Dataset.owner_id == owner.id, Dataset.hash == hash)
    with db.read() as session:
        return session.scalar(same.limit(1))


def listed(db: Database, user: User, paging: Paging) -> Page[Dataset]:
    with db.read() as session:
        return page(session, _visible(user), Dataset.number, paging, descending=True)


def remove(db: Database, user: User, dataset_id: str) -> None:
    access.require_owner(user, get(db, user, dataset_id))
    with db.write() as session:
        gone = delete(Dataset).where(Dataset.id == dataset_id).returning(Dataset.stored_bytes)
        size = session.scalar(gone) or 0
        needs.refuse_if_needed(session, [dataset_id], "dataset")
        quotas.count_bytes(session, user.id, -size)


def remove_abandoned(db: Database, failed_id: str | None = None) -> None:
    """Clear away uploads that were left half stored: the one named, and any from long ago."""
    given_up = or_(Dataset.id == failed_id, Dataset.created < now() - 900)
    abandoned = delete(Dataset).where(Dataset.blob.is_(None), given_up)
    with db.write() as session:
        gone = session.execute(abandoned.returning(Dataset.owner_id, Dataset.stored_bytes))
        for owner_id, size in gone.all():
            quotas.count_bytes(session, owner_id, -size)


def load(db: Database, registry: Registry, name: str) -> Contents:
    """A built-in dataset, or the stored one with this id. The caller has checked access."""
    return registry.dataset(name) if name in registry.datasets else _stored(db, name)


# A run's training, validation and test sets always fit together, however large.
@cached(
    LRUCache(_CACHE_BYTES, getsizeof=lambda contents: min(contents.nbytes, _CACHE_BYTES // 3)),
    condition=threading.Condition(),
)
def _stored(db: Database, dataset_id: str) -> Contents:
    blob = select(Dataset.blob).where(Dataset.id == dataset_id).scalar_subquery()
    with db.read() as session:
        stored = blobs.load(session, blob)
    if not stored:
        raise NotFound(f"The dataset {dataset_id} has been deleted.")
    return Contents.from_bytes(stored)
