"""Uploading, describing and deleting datasets."""

from flask import Response, jsonify, request

from hebblab.errors import Forbidden
from hebblab.store import datasets
from hebblab.store.paging import Paging, page_of
from hebblab.store.tables import Dataset

from .. import shelving, uploads
from ..auth import guarded_routes, me
from ..lab import lab
from ..shelving import Correction, DatasetView, NewDataset
from ..views import Items

routes = guarded_routes("datasets")


class DatasetSearch(Paging):
    builtin: bool = False
    """List the built-in datasets in place of uploaded ones."""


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
    return _created(shelving.upload(form))


@routes.post("/datasets/<dataset_id>/corrections")
@routes.input(Correction, arg_name="correction")
@routes.output(DatasetView, status_code=201)
def correct(dataset_id: str, correction: Correction) -> Response:
    """Read your dataset's file again with other options, as a new dataset."""
    return _created(shelving.correct(dataset_id, correction))


def _created(dataset: Dataset) -> Response:
    response = jsonify(shelving.view(dataset))
    response.status_code = 201
    return response


@routes.get("/datasets")
@routes.input(DatasetSearch, location="query", arg_name="search")
@routes.output(DatasetList)
def list_datasets(search: DatasetSearch) -> Response:
    """List datasets, newest first."""
    if search.builtin:
        names = page_of(list(lab().registry.datasets), search)
        views, after = [*map(shelving.described, names.items)], names.next
    else:
        page = datasets.listed(lab().db, me(), search)
        views, after = [*map(shelving.view, page.items)], page.next
    brief = [view.model_copy(update={"preview": None}) for view in views]
    return jsonify(DatasetList(items=brief, next=after))


@routes.get("/datasets/<dataset_id>")
@routes.output(DatasetView)
def get_dataset(dataset_id: str) -> Response:
    """Describe an uploaded or built-in dataset."""
    return jsonify(shelving.described(dataset_id))


@routes.delete("/datasets/<dataset_id>")
@routes.output({}, status_code=204)
def delete_dataset(dataset_id: str) -> Response:
    """Delete a dataset. Runs that were trained on it still predict."""
    if dataset_id in lab().registry.datasets:
        raise Forbidden("A built-in dataset cannot be deleted.")
    datasets.remove(lab().db, me(), dataset_id)
    return Response(status=204)
