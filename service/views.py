"""What the API answers with. Routes build these, and the OpenAPI document describes them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from hebblab.settings import Limits
from hebblab.store.tables import Status

Number = float | Literal["NaN", "Infinity", "-Infinity"]


class View(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        validate_by_name=True,
        json_schema_mode_override="serialization",
        ser_json_inf_nan="strings",
        use_attribute_docstrings=True,
    )


class Items[T](View):
    items: list[T]
    next: str | None = None
    """The `cursor` of the next page, if there is one."""


class RuleView(View):
    name: str
    description: str
    tasks: list[str]
    epochs: int
    """The default length of a run."""
    params: dict[str, Any]
    """The JSON Schema of its settings."""


class WorkView(View):
    id: str
    name: str | None
    owner: str = Field(validation_alias=AliasPath("owner", "name"))
    group: str | None = Field(default=None, validation_alias=AliasPath("group", "name"))
    """The group that it was submitted to."""
    tags: list[str]
    notes: str | None
    created: datetime


class RunView(WorkView):
    rule: str
    status: Status
    stop_reason: str | None
    place: int | None = None
    """A waiting run's place in the queue, from 1. Lists leave it empty."""
    waiting_for: str | None = None
    """What keeps a queued run from starting, if it is more than its turn. Not in lists."""
    epoch: int
    """The epochs that have been saved."""
    best_epoch: int | None
    """Under early stopping, the epoch whose weights are served."""
    spec: dict[str, Any] = Field(validation_alias="resolved")
    study: str | None = Field(validation_alias="study_id")
    condition: str | None
    loss: str
    """What `train_loss` measures."""
    summary: dict[str, Number]
    train_seconds: float
    presentations: int
    error: str | None
    traceback: str | None
    notices: list[str]
    provenance: dict[str, Any]
    started: datetime | None
    ended: datetime | None


class AnalysisView(View):
    id: str
    kind: str
    """Such as `probe`, `replay` or `experiment`."""
    name: str
    run: str | None = Field(validation_alias="run_id")
    study: str | None = Field(validation_alias="study_id")
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    waiting_for: str | None = None
    """What keeps it from starting, if it is more than its turn. Not in lists."""
    progress: float
    """The share of the work that has been saved."""
    error: str | None
    traceback: str | None
    stored_bytes: int
    created: datetime
    started: datetime | None
    ended: datetime | None
    expires: datetime | None
    """When it is deleted, if it can simply be made again."""


class MetricsView(View):
    epoch: list[int]
    metrics: dict[str, list[Number]]


class ConfusionTable(View):
    labels: list[Any]
    counts: list[list[int]]
    """A row for each true label, and a column for each predicted one."""


class ConfusionView(View):
    train: ConfusionTable | None = None
    validation: ConfusionTable | None = None
    test: ConfusionTable | None = None


class UserView(View):
    id: str
    name: str
    admin: bool
    has_password: bool
    stored_bytes: int
    limits: Limits
    notices: list[str]
    """Each time that the account has been reset, and by whom."""


class LinkView(View):
    link: str
    """It works once, within seven days, to choose a password."""


class NewUserView(LinkView, UserView):
    token: str


class TokenView(View):
    id: str
    name: str
    created: datetime


class NewTokenView(View):
    id: str
    name: str
    token: str


class JoinedView(NewTokenView):
    terms: str | None
    """What the leaders of the group that made the account can do."""


class InvitationView(View):
    name: str
    leaders: list[str]
    terms: str
    """What its leaders can do."""


class GroupView(InvitationView):
    id: str
    role: Literal["leader", "member"] | None
    code: str | None
    join_url: str | None
    members: list[str] | None


class EnrolledView(View):
    name: str
    status: Literal["made", "member", "taken"]
    """`taken` is the name of an account outside the group. Its owner can join with the code."""
    link: str | None


class Named(View):
    id: str
    name: str


class SharingView(View):
    everyone: bool
    groups: list[str]
    unshared_datasets: list[Named]
    """Your datasets that the run used and that some of its readers cannot read."""


class WorkerView(View):
    name: str
    host: str
    slots: int
    rules: dict[str, str]
    """The source hash of each."""
    problems: list[str]
    memory_bytes: int
    seen: datetime


class HeldView(View):
    run_id: str
    """Of the run or the analysis."""
    kind: str
    """`train`, or the kind of an analysis."""
    owner: str
    rule: str
    worker: str
    spare: bool
    attempt: int
    epoch: int | None
    seconds: float


class WaitingView(View):
    owner: str
    runs: int
    recent_seconds: float


class QueueView(View):
    workers: list[WorkerView]
    running: list[HeldView]
    waiting: list[WaitingView]
    problems: list[str]


class CancelledView(View):
    cancelled: int
