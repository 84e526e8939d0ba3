"""Taking datasets in, reading them again, and describing them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, model_validator

from hebblab.errors import Forbidden
from hebblab.plugin import ReadOptions
from hebblab.store import access, datasets
from hebblab.store.tables import Dataset
from hebblab.validation import Input, Name

from . import sandboxed, uploads
from .auth import me
from .lab import lab
from .views import View


class NewDataset(uploads.FileForm):
    name: Name | None = None
    """By default, the file's."""
    reuse: bool = False
    """If you have already uploaded these bytes with these options, answer with that dataset."""


class Correction(Input, ReadOptions):
    """Options that are left out stay as they were. One that is null goes back to its default."""

    name: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _withdrawn(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = ReadOptions().model_dump()
        return {name: defaults.get(name) if v is None else v for name, v in given.items()}


class ColumnView(View):
    model_config = ConfigDict(extra="allow")

    name: str
    type: Literal["number", "category", "text", "date"]
    missing: int
    usable: bool
    """Whether it is among the default features."""
    min: float | None = None
    max: float | None = None
    distinct: int | None = None
    classes: list[Any] | None = None
    """The first 50 of a category's `distinct` labels."""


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
    preview: list[list[Any]] | None = None
    """The first five rows. Lists leave it empty."""
    file: str | None = None
    options: dict[str, Any] | None = None
    """The reading options that were stated."""


def upload(form: NewDataset) -> Dataset:
    with uploads.received(form) as received:
        return _created(received, form.name or received.name, reuse=form.reuse)


def correct(dataset_id: str, correction: Correction) -> Dataset:
    if dataset_id in lab().registry.datasets:
        raise Forbidden("A built-in dataset has no file to read again.")
    dataset = datasets.get(lab().db, me(), dataset_id)
    # The file may hold more than its owner has shared, such as other sheets.
    access.require_owner(me(), dataset)
    changes = correction.model_dump(exclude_unset=True, exclude={"name"})
    options = dataset.description["options"] | changes
    with uploads.scratch(dataset.description["file"], options) as again:
        datasets.copy_file(lab().db, dataset, again.file)
        return _created(again, correction.name or dataset.name)


def _created(upload: sandboxed.Upload, name: str, *, reuse: bool = False) -> Dataset:
    hash_, description = uploads.sandboxed(sandboxed.read_dataset, upload)
    description |= {"file": upload.name, "options": upload.options.stated()}
    db, user = lab().db, me()
    read = datasets.Read(upload.file, upload.result, hash_, description)
    twin = datasets.twin(db, user, hash_) if reuse else None
    return twin or datasets.create(db, user, lab().limits(user), name, read)


def view(dataset: Dataset) -> DatasetView:
    fields = {name: getattr(dataset, name) for name in ("id", "name", "created", "hash")}
    return DatasetView.model_validate(dataset.description | fields | {"owner": dataset.owner.name})


def described(name: str) -> DatasetView:
    """A built-in dataset, or the uploaded one with this id."""
    if name not in lab().registry.datasets:
        return view(datasets.get(lab().db, me(), name))
    contents = lab().registry.dataset(name)
    fields = {"id": name, "name": name, "owner": None, "created": None, "hash": contents.hash}
    return DatasetView.model_validate(contents.description() | fields)
