"""Uploading, describing and deleting datasets."""

from datetime import datetime
from typing import Any, Literal

from flask import Response, jsonify, request
from pydantic import ConfigDict, model_validator

from hebblab.errors import Forbidden
from hebblab.plugin import ReadOptions
from hebblab.store import access, datasets
from hebblab.store.paging import Paging, page_of
from hebblab.store.tables import Dataset
from hebblab.validation import Input, Name

from .. import sandboxed, uploads
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, View

routes = guarded_routes("datasets")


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


class DatasetSearch(Paging):
    builtin: bool = False
    """List the built-in datasets in place of uploaded ones."""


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


class DatasetList(Items[DatasetView]):
    pass


@routes.before_request
def _allow_a_large_file() -> None:
    if request.endpoint == "datasets.upload":
        uploads.allow_a_large_file()


@routes.post("/datasets")
@routes.input(NewDataset, location="form_and_files", arg_name="form")
@routes.output(DatasetView, status_code=201)
def upload(form: NewDataset) -> Response:
    """Upload a file as a new dataset."""
    with uploads.received(form) as received:
        return _created(received, form.name or received.name, reuse=form.reuse)


@routes.post("/datasets/<dataset_id>/corrections")
@routes.input(Correction, arg_name="correction")
@routes.output(DatasetView, status_code=201)
def correct(dataset_id: str, correction: Correction) -> Response:
    """Read your dataset's file again with other options, as a new dataset."""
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


def _created(upload: sandboxed.Upload, name: str, *, reuse: bool = False) -> Response:
    hash_, description = uploads.sandboxed(sandboxed.read_dataset, upload)
    description |= {"file": upload.name, "options": upload.options.stated()}
    db, user = lab().db, me()
    read = datasets.Read(upload.file, upload.result, hash_, description)
    twin = datasets.twin(db, user, hash_) if reuse else None
    response = jsonify(_view(twin or datasets.create(db, user, lab().limits(user), name, read)))
    response.status_code = 201
    return response


@routes.get("/datasets")
@routes.input(DatasetSearch, location="query", arg_name="search")
@routes.output(DatasetList)
def list_datasets(search: DatasetSearch) -> Response:
    """List datasets, newest first."""
    if search.builtin:
        names = page_of(list(lab().registry.datasets), search)
        views, after = [*map(_builtin_view, names.items)], names.next
    else:
        page = datasets.listed(lab().db, me(), search)
        views, after = [*map(_view, page.items)], page.next
    brief = [view.model_copy(update={"preview": None}) for view in views]
    return jsonify(DatasetList(items=brief, next=after))


@routes.get("/datasets/<dataset_id>")
@routes.output(DatasetView)
def get_dataset(dataset_id: str) -> Response:
    """Describe an uploaded or built-in dataset."""
    if dataset_id in lab().registry.datasets:
        return jsonify(_builtin_view(dataset_id))
    return jsonify(_view(datasets.get(lab().db, me(), dataset_id)))


@routes.delete("/datasets/<dataset_id>")
@routes.output({}, status_code=204)
def delete_dataset(dataset_id: str) -> Response:
    """Delete a dataset. Runs that were trained on it still predict."""
    if dataset_id in lab().registry.datasets:
        raise Forbidden("A built-in dataset cannot be deleted.")
    datasets.remove(lab().db, me(), dataset_id)
    return Response(status=204)


def _view(dataset: Dataset) -> DatasetView:
    fields = {name: getattr(dataset, name) for name in ("id", "name", "created", "hash")}
    return DatasetView.model_validate(dataset.description | fields | {"owner": dataset.owner.name})


def _builtin_view(name: str) -> DatasetView:
    contents = lab().registry.dataset(name)
    fields = {"id": name, "name": name, "owner": None, "created": None, "hash": contents.hash}
    return DatasetView.model_validate(contents.description() | fields)
