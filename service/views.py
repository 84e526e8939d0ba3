"""What the API answers with. Routes build these, and the OpenAPI document describes them."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AliasPath, BaseModel, ConfigDict, Field, SkipValidation

from hebblab.store.finding import Status

T = TypeVar("T")
Number = float | Literal["NaN", "Infinity", "-Infinity"]
Numbers = Annotated[list[Number], SkipValidation]
Epochs = Annotated[list[int], SkipValidation]


class View(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        validate_by_name=True,
        ser_json_inf_nan="strings",
        use_attribute_docstrings=True,
    )


class Items(View, Generic[T]):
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


class ColumnView(View):
    model_config = ConfigDict(extra="allow")

    name: str
    type: Literal["number", "category", "text", "date"]
    missing: int


class DatasetView(View):
    model_config = ConfigDict(extra="allow")

    id: str
    name: str
    owner: str | None
    """Empty for a built-in dataset."""
    created: datetime | None
    hash: str
    rows: int
    columns: list[ColumnView]
    notices: list[str]


class RunView(View):
    id: str
    name: str | None
    owner: str = Field(validation_alias=AliasPath("owner", "name"))
    rule: str
    status: Status
    stop_reason: str | None
    place: int | None = None
    """A waiting run's place in the queue, from 1. Lists leave it empty."""
    epoch: int
    """The epochs that have been saved."""
    best_epoch: int | None
    """Under early stopping, the epoch whose weights are served."""
    spec: dict[str, Any] = Field(validation_alias=AliasPath("spec", "body"))
    condition: str | None
    loss: str
    """What `train_loss` measures."""
    summary: dict[str, Number]
    train_seconds: float
    error: str | None
    traceback: str | None
    notices: list[str]
    provenance: dict[str, Any]
    created: datetime
    started: datetime | None
    ended: datetime | None


class MetricsView(View):
    epoch: Epochs
    metrics: dict[str, Numbers]


class ConfusionTable(View):
    labels: list[Any]
    counts: list[list[int]]
    """A row for each true label, and a column for each predicted one."""


class ConfusionView(View):
    train: ConfusionTable | None = None
    validation: ConfusionTable | None = None
    test: ConfusionTable | None = None


class AnswerView(View):
    predictions: list[Any]
    outputs: list[Any]
    details: dict[str, list[Any]]
    notices: list[str]
    generated: list[list[Any]] | None = None


class Curve(View):
    epoch: Epochs
    values: Numbers


class ComparisonView(View):
    metric: str
    runs: list[RunView]
    differences: dict[str, list[Any]]
    curves: dict[str, Curve]
    notices: list[str]


class UserView(View):
    id: str
    name: str
    admin: bool


class NewUserView(UserView):
    token: str
