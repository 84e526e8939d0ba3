"""Studies and bundles with no server."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from hebblab import sources
from hebblab.data.dataset import Dataset
from hebblab.errors import Conflict, NotFound, Refusal
from hebblab.figures.scene import Subject
from hebblab.journal import Journal
from hebblab.registry import Registry, installed
from hebblab.reports import Report
from hebblab.studies.bundles import Bundled
from hebblab.studies.comparison import Comparing, compare
from hebblab.studies.curves import Drawing, mean_curves
from hebblab.studies.exports import Exporting, exported
from hebblab.studies.planning import Design, Planner, at_cell
from hebblab.studies.probing import probed
from hebblab.studies.records import Record, Selection, settings_of
from hebblab.studies.results import Results
from hebblab.studies.spec import Cell, StudySpec
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.local import Files, Result, Trained, trained
from hebblab.training.loop import Metrics


@dataclass(frozen=True, kw_only=True)
class LocalRun(Record, Trained):
    """One run of a local study or a bundle. It has `weights`, and can `predict`."""

    selection: Selection = field(repr=False)
    registry: Registry = field(repr=False)

    @property
    def spec(self) -> dict[str, Any]:
        return self.selection.spec(self.id)

    @property
    def metrics(self) -> Metrics:
        return dict(self.selection.metrics([self.id])).get(self.id, {})

    @cached_property
    def checkpoint(self) -> Checkpoint:  # type: ignore[override]
        if not (stored := self.selection.checkpoint(self.id)):
            raise Conflict(f"The run {self.id} ({self.status}) saved no weights.")
        return Checkpoint.from_bytes(stored)

    @property
    def subject(self) -> Subject:  # type: ignore[override]
        recorded = self.loss, lambda: self.metrics, self.selection.confusion(self.id)
        return Subject(self.registry, self.checkpoint, self.spec, *recorded, self._dataset)

    def _dataset(self, name: str) -> Dataset:
        if name in self.registry.datasets:
            return self.registry.dataset(name)
        if not (stored := self.selection.dataset(name)):
            raise NotFound(f"This figure shows rows of the dataset {name}, which is not included.")
        return Dataset.from_bytes(stored)


class LocalResults(Results):
    """The runs of a study that was trained here, or of a bundle."""

    def __init__(self, selection: Selection, registry: Registry) -> None:
        self.selection, self.registry = selection, registry
        self.runs = [
            LocalRun(**vars(run), selection=selection, registry=registry)
            for run in selection.records()
        ]

    def comparison(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        return compare(self.selection, Comparing.model_validate({"metric": metric, **options}))

    def curves(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        return mean_curves(self.selection, Drawing.model_validate({"metric": metric, **options}))

    def probe(self, name: str, **settings: Any) -> Report:
        return self._probed(name, settings, Journal())

    def _probed(self, name: str, settings: dict[str, Any], journal: Journal) -> Report:
        files, runs = Files(self.registry), {run.id: run for run in self.runs}
        asked = name, files.probe_settings(name, settings), journal
        return probed(self.selection, lambda one: files.added_to(runs[one].subject), *asked)

    def exported(self, file: str, **options: Any) -> Iterator[bytes]:
        return exported(file, self.selection, Exporting.model_validate(options))


def open_bundle(path: str | PathLike[str], plugins_dir: str | Path | None = None) -> LocalResults:
    """Open a bundle, to compare its runs and predict from them."""
    return LocalResults(Bundled(path), installed(Path(plugins_dir) if plugins_dir else None))


def designed(spec: Mapping[str, Any], plugins_dir: str | Path | None) -> tuple[Design, Files]:
    """A study spec expanded, and the files that it names, each read once."""
    files = Files(installed(Path(plugins_dir) if plugins_dir else None))
    return Design(StudySpec.model_validate(sources.with_datasets(spec, files.add))), files


def study(
    spec: Mapping[str, Any],
    *,
    plugins_dir: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> LocalResults:
    """Train a study here, one run after another. `progress` is told the runs done and planned."""
    design, files = designed(spec, plugins_dir)
    kept = Kept(design, files)
    kept.train_all(files.plan, progress)
    return LocalResults(kept, files.registry)


class Kept:
    """The `Selection` of a study's runs in memory. Their ids count up from `first`."""

    def __init__(self, design: Design, files: Files, first: int = 1) -> None:
        self._design, self._files, self._first = design, files, first
        self.planned = dict.fromkeys(design.conditions, len(design.cells) // len(design.conditions))
        self._records: list[Record] = []
        self._specs: dict[str, dict[str, Any]] = {}
        self._results: dict[str, Result] = {}

    def train_all(self, planner: Planner, progress: Callable[[int, int], None] | None) -> None:
        cells = self._design.cells
        for _ in self._design.first_plans(planner):  # so that a mistake costs no training
            pass
        for done, cell in enumerate(cells, 1):
            self._train(cell, planner)
            if progress:
                progress(done, len(cells))

    def _train(self, cell: Cell, planner: Planner) -> None:
        design, run_id = self._design, str(self._first + len(self._records))
        spec = at_cell(design.conditions[cell.condition], cell, design.spec.folds)
        try:
            result = self._results[run_id] = trained(
                design.plan(planner, cell, {}), self._files.registry
            )
        except Exception as error:  # one run's fault is a result, as it is on a server
            why = (
                str(error)
                if isinstance(error, Refusal)
                else traceback.format_exception_only(error)[-1]
            )
            outcome: dict[str, Any] = {
                "status": "failed",
                "stop_reason": "error",
                "error": why.strip(),
            }
        else:
            shared = {f.name for f in fields(Record)} & vars(result).keys()
            spec, outcome = result.spec, {name: getattr(result, name) for name in shared}
        self._specs[run_id] = spec
        place = {"id": run_id, "name": spec.get("name"), **cell._asdict()}
        self._records.append(Record(**place, **outcome, settings=settings_of(spec)))

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def metrics(self, run_ids: Sequence[str]) -> Iterator[tuple[str, Metrics]]:
        found = ((run_id, self._results.get(run_id)) for run_id in run_ids)
        return ((run_id, result.metrics) for run_id, result in found if result and result.metrics)

    def spec(self, run_id: str) -> dict[str, Any]:
        return self._specs[run_id]

    def confusion(self, run_id: str) -> dict[str, Any]:
        return self._results[run_id].confusion if run_id in self._results else {}

    def checkpoint(self, run_id: str) -> bytes | None:
        return self._results[run_id].checkpoint.to_bytes() if run_id in self._results else None

    def dataset(self, name: str) -> bytes | None:
        return self._files[name].to_bytes() if name in self._files else None
