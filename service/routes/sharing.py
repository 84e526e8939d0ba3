"""Who may read a run, a study or a dataset."""

from pydantic import Field

from hebblab.store import datasets, runs, sharing, studies
from hebblab.store.access import Owned
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..lab import lab
from ..views import SharingView

routes = guarded_routes("sharing")


class Audience(Input):
    everyone: bool = False
    """Everyone who is signed in."""
    groups: list[Name] = Field(default_factory=list, max_length=100)
    """Groups of yours, by name or id."""


class RunAudience(Audience):
    datasets: bool = False
    """Let the same people read those of its datasets that are yours."""


def _view(thing: Owned) -> SharingView:
    return SharingView.model_validate(sharing.shared(lab().db, me(), thing))


def _share(thing: Owned, audience: Audience) -> SharingView:
    sharing.share(lab().db, me(), thing, **dict(audience))
    return _view(thing)


@routes.get("/runs/<run_id>/sharing")
@routes.output(SharingView)
def get_run_sharing(run_id: str) -> SharingView:
    """See whom your run is shared with."""
    return _view(runs.get(lab().db, me(), run_id))


@routes.put("/runs/<run_id>/sharing")
@routes.input(RunAudience, arg_name="audience")
@routes.output(SharingView)
def share_run(run_id: str, audience: RunAudience) -> SharingView:
    """Say who may read your run. The answer lists its datasets that they cannot read."""
    return _share(runs.get(lab().db, me(), run_id), audience)


@routes.get("/studies/<study_id>/sharing")
@routes.output(SharingView)
def get_study_sharing(study_id: str) -> SharingView:
    """See whom your study is shared with."""
    return _view(studies.get(lab().db, me(), study_id))


@routes.put("/studies/<study_id>/sharing")
@routes.input(RunAudience, arg_name="audience")
@routes.output(SharingView)
def share_study(study_id: str, audience: RunAudience) -> SharingView:
    """Say who may read your study and its runs."""
    return _share(studies.get(lab().db, me(), study_id), audience)


@routes.get("/datasets/<dataset_id>/sharing")
@routes.output(SharingView)
def get_dataset_sharing(dataset_id: str) -> SharingView:
    """See whom your dataset is shared with."""
    return _view(datasets.get(lab().db, me(), dataset_id))


@routes.put("/datasets/<dataset_id>/sharing")
@routes.input(Audience, arg_name="audience")
@routes.output(SharingView)
def share_dataset(dataset_id: str, audience: Audience) -> SharingView:
    """Say who may read your dataset and train on it."""
    return _share(datasets.get(lab().db, me(), dataset_id), audience)
