"""The tables. Times are seconds since 1970, by the database's clock."""

import re
import secrets
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, declared_attr, mapped_column, relationship

from hebblab.store.database import now

Status = Literal["queued", "running", "succeeded", "diverged", "failed", "cancelled"]
UNFINISHED = ("queued", "running")
_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
ID = re.compile(f"[{_LETTERS}]{{12}}")


def new_id() -> str:
    """Sixty random bits, in letters and digits that are hard to misread."""
    bits = secrets.randbits(60)
    return "".join(_LETTERS[bits >> n & 31] for n in range(0, 60, 5))


class AnyText(TypeDecorator[str]):
    """Text that both databases take. PostgreSQL refuses NUL, and neither takes half a character."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, _: object) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class Lines(TypeDecorator[list[str]]):
    """Names as the lines of one text, in which either database can find one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: list[str] | None, _: object) -> str:
        return "\n".join(["", *dict.fromkeys(value or ()), ""])

    def process_result_value(self, value: str | None, _: object) -> list[str]:
        return (value or "").split("\n")[1:-1]


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pk",
            "fk": "%(table_name)s_%(column_0_name)s_fk",
            "uq": "%(table_name)s_%(column_0_N_name)s_uq",
            "ix": "%(table_name)s_%(column_0_N_name)s_ix",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: AnyText,
        int: BigInteger().with_variant(Integer, "sqlite"),
        float: Double,
        dict[str, Any]: JSON,
        list[str]: JSON,
    }


def _belongs_to(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


_SEARCHED = JSON().with_variant(JSONB(), "postgresql")
Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Created = Annotated[float, mapped_column(default=now())]


class User(Table):
    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    admin: Mapped[bool] = mapped_column(default=False)
    created: Mapped[Created]
    limits: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Only those that differ from the lab's."""
    stored_bytes: Mapped[int] = mapped_column(default=0)
    used_seconds: Mapped[float] = mapped_column(default=0)
    """Worker time as it stood at `used_at`. It fades from then on."""
    used_at: Mapped[float] = mapped_column(default=0)
    password_hash: Mapped[str | None]
    made_by: Mapped[str | None] = mapped_column(ForeignKey("groups.id", ondelete="SET NULL"))
    """The group whose code or roster made the account."""
    resets: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    """Who has reset the password, and when."""


class Token(Table):
    """A secret that stands for a user: an API token, a browser's sign-in, or a one-time link."""

    __tablename__ = "tokens"

    id: Mapped[Id]
    user_id: Mapped[str] = _belongs_to("users", index=True)
    kind: Mapped[str]
    name: Mapped[str]
    hash: Mapped[str] = mapped_column(unique=True)
    created: Mapped[Created]
    expires: Mapped[float | None]


class Group(Table):
    __tablename__ = "groups"

    id: Mapped[Id]
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    code: Mapped[str | None] = mapped_column(unique=True)
    created: Mapped[Created]


class Member(Table):
    __tablename__ = "members"

    group_id: Mapped[str] = _belongs_to("groups", primary_key=True)
    user_id: Mapped[str] = _belongs_to("users", primary_key=True, index=True)
    leader: Mapped[bool] = mapped_column(default=False)


class Share(Table):
    """Leave to read a run, a study or a dataset, for a group or, with none, for everyone."""

    __tablename__ = "shares"

    id: Mapped[Id]
    run_id: Mapped[str | None] = _belongs_to("runs", index=True)
    study_id: Mapped[str | None] = _belongs_to("studies", index=True)
    dataset_id: Mapped[str | None] = _belongs_to("datasets", index=True)
    group_id: Mapped[str | None] = _belongs_to("groups", index=True)


class Dataset(Table):
    __tablename__ = "datasets"
    __table_args__ = ({"sqlite_autoincrement": True},)

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default=new_id)
    owner_id: Mapped[str] = _belongs_to("users", index=True)
    name: Mapped[str]
    hash: Mapped[str]
    created: Mapped[Created]
    blob: Mapped[str | None]
    """The stored table. Until it is whole this is empty, and nobody sees the dataset."""
    file_blob: Mapped[str | None]
    """The file as it was uploaded, from which a correction is read."""
    stored_bytes: Mapped[int] = mapped_column(default=0)
    description: Mapped[dict[str, Any]]

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True, viewonly=True)


class Work:
    """What runs and studies have in common."""

    number: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    id: Mapped[str] = mapped_column(unique=True, default=new_id, sort_order=-1)
    owner_id: Mapped[str] = _belongs_to("users", sort_order=-1)
    group_id: Mapped[str | None] = mapped_column(ForeignKey("groups.id", ondelete="SET NULL"))
    """The group that it was submitted to."""
    name: Mapped[str | None]
    tags: Mapped[list[str]] = mapped_column(Lines, default=list)
    notes: Mapped[str | None]
    created: Mapped[Created]
    stored_bytes: Mapped[int] = mapped_column(default=0)
    request_key: Mapped[str | None]
    request_hash: Mapped[str | None]

    @declared_attr
    def owner(cls) -> Mapped[User]:
        return relationship(User, lazy="joined", innerjoin=True, viewonly=True)

    @declared_attr
    def group(cls) -> Mapped[Group | None]:
        return relationship(Group, lazy="joined", viewonly=True)


class Study(Work, Table):
    __tablename__ = "studies"
    __table_args__ = (UniqueConstraint("owner_id", "request_key"), {"sqlite_autoincrement": True})

    conditions: Mapped[list[str]]
    runs_each: Mapped[int]
    """How many runs each condition should have."""
    spec: Mapped[dict[str, Any]] = mapped_column(deferred=True)


class Run(Work, Table):
    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "owner_id", "number"),
        Index(None, "group_id", "number"),
        Index(None, "group_id", "owner_id", "number"),
        Index(None, "status", "number"),
        Index(None, "rule", "number"),
        Index(None, "name", "number"),
        Index(None, "epoch", "number"),
        Index(None, "study_id", "number"),
        Index(None, "study_id", "status"),
        UniqueConstraint("owner_id", "request_key"),
        {"sqlite_autoincrement": True},
    )

    rule: Mapped[str]
    study_id: Mapped[str | None] = _belongs_to("studies")
    condition: Mapped[str | None]
    seed: Mapped[int]
    fold: Mapped[int | None]
    status: Mapped[str] = mapped_column(default="queued")
    stop_reason: Mapped[str | None]
    epoch: Mapped[int] = mapped_column(default=0)
    best_epoch: Mapped[int | None]
    train_seconds: Mapped[float] = mapped_column(default=0)
    presentations: Mapped[int] = mapped_column(default=0)
    started: Mapped[float | None]
    ended: Mapped[float | None]
    blob: Mapped[str | None]
    """The latest checkpoint, which at the end holds the weights that are served."""
    waypoints: Mapped[list[list[Any]] | None] = mapped_column(JSON, deferred=True)
    """The earlier checkpoints that are kept for replays."""
    spec_bytes: Mapped[int]
    loss: Mapped[str]
    error: Mapped[str | None]
    traceback: Mapped[str | None]
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notices: Mapped[list[str]]
    provenance: Mapped[dict[str, Any]]
    confusion: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    numbers: Mapped[dict[str, Any]] = mapped_column(_SEARCHED, deferred=True)
    """The settings that are numbers, by dotted path, for filtering and sorting."""
    words: Mapped[dict[str, Any]] = mapped_column(_SEARCHED, deferred=True)
    """The other settings, each as JSON text. Apart, each kind compares alike in both databases."""
    spec: Mapped[Spec] = relationship(lazy="joined", innerjoin=True, viewonly=True)

    @property
    def labels(self) -> dict[str, Any]:
        return {field: value for field in ("name", "tags") if (value := getattr(self, field))}

    @property
    def resolved(self) -> dict[str, Any]:
        return self.spec.body | self.labels


class Spec(Table):
    """Apart from its run, because inline data can be large and SQLite rewrites whole rows."""

    __tablename__ = "specs"

    run_id: Mapped[str] = _belongs_to("runs", primary_key=True)
    body: Mapped[dict[str, Any]]
    """The resolved spec, less the labels."""
    stated: Mapped[list[str]]
    """The dotted paths that the user wrote. The rest are defaults."""


class Analysis(Table):
    """Queued work other than training, such as a probe. It goes with its run or its study."""

    __tablename__ = "analyses"
    __table_args__ = (
        Index(None, "owner_id", "status"),
        UniqueConstraint("owner_id", "request_key"),
        {"sqlite_autoincrement": True},
    )

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default=new_id)
    owner_id: Mapped[str] = _belongs_to("users")
    run_id: Mapped[str | None] = _belongs_to("runs", index=True)
    study_id: Mapped[str | None] = _belongs_to("studies", index=True)
    kind: Mapped[str]
    name: Mapped[str]
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    request_key: Mapped[str | None]
    request_hash: Mapped[str | None]
    status: Mapped[str] = mapped_column(default="queued")
    stop_reason: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0)
    created: Mapped[Created]
    started: Mapped[float | None]
    ended: Mapped[float | None]
    expires: Mapped[float | None] = mapped_column(index=True)
    error: Mapped[str | None]
    error_status: Mapped[int | None]
    """The HTTP status, if the error is a refusal."""
    traceback: Mapped[str | None]
    blob: Mapped[str | None]
    """Its journal or, once it has succeeded, its result."""
    media_type: Mapped[str | None]
    request_bytes: Mapped[int]
    stored_bytes: Mapped[int]

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True, viewonly=True)


class Job(Table):
    """A run or an analysis that has not ended. It waits while `worker` is empty."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index(
            "jobs_waiting_ix",
            "owner_id",
            "priority",
            "id",
            sqlite_where=text("worker IS NULL"),
            postgresql_where=text("worker IS NULL"),
        ),
        Index(
            "jobs_held_ix",
            "worker",
            sqlite_where=text("worker IS NOT NULL"),
            postgresql_where=text("worker IS NOT NULL"),
        ),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(default="train")
    run_id: Mapped[str | None] = _belongs_to("runs", index=True)
    analysis_id: Mapped[str | None] = _belongs_to("analyses", index=True)
    owner_id: Mapped[str]
    rule: Mapped[str]
    """The rule that its worker must have. If this is blank, any worker will do."""
    priority: Mapped[int] = mapped_column(default=0)
    """Among one person's jobs the lowest goes first: 0 for a single run, 1 for one of many."""
    worker: Mapped[str | None]
    spare: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    """Since the last checkpoint."""
    seconds: Mapped[float] = mapped_column(default=0)
    """Time on workers so far."""
    lease_ends: Mapped[float] = mapped_column(default=0)
    cancelled: Mapped[bool] = mapped_column(default=False)


class Need(Table):
    """A dataset or an earlier run that a job reads, and that may not be deleted meanwhile."""

    __tablename__ = "needs"

    job_id: Mapped[int] = _belongs_to("jobs", primary_key=True)
    needed_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class Awaited(Table):
    """A run or a study that must end before a job is taken."""

    __tablename__ = "awaited"

    job_id: Mapped[int] = _belongs_to("jobs", primary_key=True)
    awaited_id: Mapped[str] = mapped_column(primary_key=True)


class Process(Table):
    """What one of a worker's processes last said of itself."""

    __tablename__ = "processes"

    worker: Mapped[str] = mapped_column(primary_key=True)
    pid: Mapped[int] = mapped_column(primary_key=True)
    host: Mapped[str]
    slots: Mapped[int]
    rules: Mapped[dict[str, Any]]
    """The source hash of each, by name."""
    problems: Mapped[list[str]]
    memory_bytes: Mapped[int]
    seen: Mapped[float]


class Secret(Table):
    """A key that all of a lab's processes share."""

    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Piece(Table):
    """Part of a blob. Each belongs to a run, a dataset or an analysis, and goes when that does."""

    __tablename__ = "pieces"

    blob: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str | None] = _belongs_to("runs", index=True)
    dataset_id: Mapped[str | None] = _belongs_to("datasets", index=True)
    analysis_id: Mapped[str | None] = _belongs_to("analyses", index=True)
    content: Mapped[bytes]


class Chunk(Table):
    """A stretch of a run's epoch metrics, as little-endian float64, one metric after another."""

    __tablename__ = "chunks"

    run_id: Mapped[str] = _belongs_to("runs", primary_key=True)
    last_epoch: Mapped[int] = mapped_column(primary_key=True)
    names: Mapped[list[str]]
    content: Mapped[bytes]


class Score(Table):
    """An ended run's summary again, for sorting. NaN has no row."""

    __tablename__ = "scores"
    __table_args__ = (Index(None, "name", "value", "run_number"),)

    run_number: Mapped[int] = mapped_column(
        ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True
    )
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]
