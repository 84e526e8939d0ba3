"""Uploading, describing and deleting datasets."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Literal

from apiflask.fields import UploadFile
from flask import Response, jsonify, request
from pydantic import ConfigDict

from hebblab.data import builtin
from hebblab.data.reading import ReadOptions, read
from hebblab.errors import BadInput, Forbidden, TooLarge
from hebblab.settings import MB
from hebblab.store import datasets
from hebblab.store.paging import Paging, page_of
from hebblab.store.tables import Dataset
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, View

routes = guarded_routes("datasets")


class Upload(Input, ReadOptions):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    file: UploadFile | None = None
    name: Name | None = None
    """By default, the file's."""
    reuse: bool = False
    """If you have already uploaded these bytes with these options, answer with that dataset."""


class DatasetSearch(Paging):
    builtin: bool = False
    """List the built-in datasets in place of uploaded ones."""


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


class DatasetList(Items[DatasetView]):
    pass


@routes.before_request
def _allow_a_large_file() -> None:
    if request.endpoint == "datasets.upload":
        limit = lab().limits(me()).upload_bytes
        request.max_content_length = limit + 10_000  # for the form's other parts
        if (request.content_length or 0) > request.max_content_length:
            remedy = "Send fewer rows or columns, or ask an admin."
            raise TooLarge("file", f"is past your limit of {limit / MB:,g} MB. {remedy}")


@routes.post("/datasets")
@routes.input(Upload, location="form_and_files", arg_name="form")
@routes.output(DatasetView, status_code=201)
def upload(form: Upload) -> Response:
    """Upload a file as a new dataset."""
    if form.file is None:
        raise BadInput("file", "is required. Send it as multipart form data: curl -F file=@my.csv")
    filename = PurePosixPath((form.file.filename or "data").replace("\\", "/")).name[-200:]
    options = ReadOptions(**form.model_dump(include=set(ReadOptions.model_fields)))
    contents, db, user = read(filename, form.file.read(), options), lab().db, me()
    dataset = (form.reuse and datasets.twin(db, user, contents)) or datasets.create(
        db, user, lab().limits(user), form.name or filename, contents
    )
    response = jsonify(_view(dataset))
    response.status_code = 201
    return response


@routes.get("/datasets")
@routes.input(DatasetSearch, location="query", arg_name="search")
@routes.output(DatasetList)
def list_datasets(search: DatasetSearch) -> Response:
    """List datasets, newest first."""
    if search.builtin:
        names = page_of(builtin.NAMES, search)
        return jsonify(DatasetList(items=[*map(_builtin_view, names.items)], next=names.next))
    page = datasets.listed(lab().db, me(), search)
    return jsonify(DatasetList(items=[*map(_view, page.items)], next=page.next))


@routes.get("/datasets/<dataset_id>")
@routes.output(DatasetView)
def get_dataset(dataset_id: str) -> Response:
    """Describe an uploaded or built-in dataset."""
    if dataset_id in builtin.NAMES:
        return jsonify(_builtin_view(dataset_id))
    return jsonify(_view(datasets.get(lab().db, me(), dataset_id)))


@routes.delete("/datasets/<dataset_id>")
@routes.output({}, status_code=204)
def delete_dataset(dataset_id: str) -> Response:
    """Delete a dataset. Runs that were trained on it still predict."""
    if dataset_id in builtin.NAMES:
        raise Forbidden("A built-in dataset cannot be deleted.")
    datasets.remove(lab().db, me(), dataset_id)
    return Response(status=204)


def _view(dataset: Dataset) -> DatasetView:
    fields = {name: getattr(dataset, name) for name in ("id", "name", "created", "hash")}
    return DatasetView.model_validate(dataset.description | fields | {"owner": dataset.owner.name})


def _builtin_view(name: str) -> DatasetView:
    contents = builtin.load(name)
    fields = {"id": name, "name": name, "owner": None, "created": None, "hash": contents.hash}
    return DatasetView.model_validate(contents.description() | fields)
