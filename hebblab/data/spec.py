"""The `data` field of a run's spec."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from hebblab.plugin import Scale, limits

_OPTIONS = {
    "dataset": (
        *("target", "features", "task", "scale"),
        *("window", "ahead", "letters", "sequence"),
        *("test", "folds", "fold", "validation", "group", "time", "monitor"),
    ),
    "inputs": ("targets", "task"),
    "sequences": ("targets", "task"),
    "world": ("settings", "episodes", "task"),
}
_AS_TYPED = {"test": 0, "validation": 0, "scale": "none", "monitor": []}
"""What inline data do anyway, so it is no mistake to ask for it."""


class DataSpec(BaseModel):
    """What a run learns from: exactly one of `dataset`, `inputs`, `sequences` and `world`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    dataset: str | None = None
    """A dataset's id, or the name of a built-in one."""
    target: str | Annotated[list[str], Field(min_length=1, max_length=limits.COLUMNS)] | None = None
    """The column to learn, or several of numbers. By default, what the dataset declares, or its
    last column if that is its only category. An unsupervised rule uses it only for labels."""
    features: list[str] | None = Field(None, min_length=1, max_length=limits.COLUMNS)
    """The columns to learn from. By default, all but the target, ids, dates and free text."""
    task: (
        Literal[
            "classification",
            "regression",
            "clustering",
            "projection",
            "memory",
            "association",
            "sequence",
            "control",
        ]
        | None
    ) = None
    """By default, classification for categories and two-valued numbers, else regression."""
    test: float | str | None = None
    """The fraction of the rows to hold out for testing, or another dataset's id. By default, 0.2
    for a supervised rule on a table."""
    folds: int | None = Field(None, ge=2, le=limits.ROWS)
    """For cross-validation, in place of `test`: the number of parts that the seed cuts the rows
    into."""
    fold: int | None = Field(None, ge=0)
    """The part to test on, from 0 to `folds` − 1."""
    validation: float | str | None = None
    """The fraction of the rows to score after each epoch, or another dataset's id."""
    group: str | None = None
    """A column, such as the speaker. Rows with the same value stay on one side of the split."""
    time: Literal[True] | str | None = None
    """The column that puts the rows in time order, or `true` if they are in order already. The
    last rows are then the ones held out."""
    sequence: str | None = None
    """The column whose values tell one sequence of rows from another."""
    window: int | None = Field(None, ge=1, le=limits.WINDOW)
    """A tapped delay line: each pattern holds this many consecutive rows of the features."""
    ahead: int | None = Field(None, ge=-limits.WINDOW, le=limits.ROWS)
    """How many rows the target is past the newest input. By default, 1 if its own past is among
    the features, and 0 if not. A window of `letters` is centred on it."""
    letters: bool | None = None
    """Each cell is a word, whose letters are the steps. A target has a symbol for each letter."""
    scale: Scale | None = None
    """How to scale numbers, fitted on the training rows. The default suits the rule and data."""
    monitor: list[str] | None = Field(None, max_length=limits.MONITORS)
    """Other datasets to score after each epoch."""
    inputs: list[Any] | None = Field(None, min_length=1)
    """Rows of numbers, used as typed: with no scaling and no split."""
    targets: list[Any] | None = None
    """For each row of `inputs`, a label, a value, or a row of targets for the output units.
    With `sequences`, a target for each step."""
    sequences: list[Any] | None = Field(None, min_length=1)
    """Lists of symbols, or lists of rows of numbers. The rule learns to predict the next step."""
    world: str | None = Field(None, max_length=200)
    """A name from `GET /worlds`: a place where the network acts, and earns rewards."""
    settings: dict[str, Any] | None = None
    """The world's own settings."""
    episodes: int | None = Field(None, ge=1, le=1000)
    """How many new episodes score the trained network. By default 10, or 1 if all are alike."""

    @field_validator("test", "validation", mode="before")
    @classmethod
    def _fraction_or_id(cls, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1:
            raise ValueError("give a fraction from 0 to below 1, such as 0.2, or a dataset's id")
        return value

    @field_validator("monitor", "features", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _OPTIONS) != 1:
            raise ValueError("give exactly one of `dataset`, `inputs`, `sequences` and `world`")
        for name, value in self:
            if name in self._keys or value is None or value == _AS_TYPED.get(name):
                continue
            if self.world is not None:
                raise ValueError(f"`{name}` means nothing in a `world`. Leave it out")
            if name in _OPTIONS["world"]:
                raise ValueError(f"`{name}` applies only to a `world`. Leave it out")
            if self.dataset is not None:
                raise ValueError("`targets` is for inline data. Name a column as `target`")
            raise ValueError(
                f"`{name}` applies only to a `dataset`. Inline data are used as typed, with their "
                f"`targets`: leave `{name}` out, or upload the data as a file"
            )
        return self

    @model_validator(mode="after")
    def _control_in_worlds(self) -> Self:
        if self.task and (self.task == "control") != (self.world is not None):
            raise ValueError("`task` is `control` in a world, and nowhere else. Leave it out")
        return self

    @model_validator(mode="after")
    def _one_order(self) -> Self:
        if self.letters and self.sequence:
            raise ValueError("with `letters`, each row is a sequence. Leave `sequence` out")
        return self

    @property
    def ordering(self) -> set[str]:
        """The columns that arrange the rows, and so are no default features."""
        return {name for name in (self.sequence, self.time, self.group) if isinstance(name, str)}

    @model_validator(mode="after")
    def _one_fold(self) -> Self:
        if self.folds is None and self.fold is None:
            return self
        if self.folds is None or self.fold is None or self.fold >= self.folds:
            raise ValueError("give `folds` together with a `fold` from 0 to `folds` − 1")
        if self.test:
            raise ValueError("`folds` takes the place of `test`. Leave one of them out")
        return self

    @property
    def _keys(self) -> tuple[str, ...]:
        kind = next(kind for kind in _OPTIONS if getattr(self, kind) is not None)
        return (kind, *_OPTIONS[kind])

    def datasets(self) -> dict[str, str]:
        """Each dataset's id or name, by the path of the field that mentions it."""
        named = {"dataset": self.dataset, "test": self.test, "validation": self.validation}
        named |= {f"monitor.{i}": name for i, name in enumerate(self.monitor or ())}
        return {f"data.{field}": name for field, name in named.items() if isinstance(name, str)}

    def renamed(self, mapping: Mapping[str, str]) -> DataSpec:
        """A copy in which each id that is a key of `mapping` is replaced."""
        changes: dict[str, Any] = {
            field: mapping.get(name, name)
            for field in ("dataset", "test", "validation")
            if isinstance(name := getattr(self, field), str)
        }
        if self.monitor:
            changes["monitor"] = [mapping.get(name, name) for name in self.monitor]
        return self.model_copy(update=changes)

    def resolved(self) -> dict[str, Any]:
        """The JSON form, with only the keys that apply. It can be submitted again."""
        return {key: value for key in self._keys if (value := getattr(self, key)) is not None}
