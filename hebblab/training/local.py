"""Training a spec in this process, with no server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hebblab import sources
from hebblab.data.cells import ASIDE
from hebblab.data.dataset import Dataset
from hebblab.data.reading import read
from hebblab.drawing import Drawn, Theme
from hebblab.errors import BadInput, choices
from hebblab.figures import catalogue
from hebblab.figures.scene import Subject
from hebblab.plugin import ReadOptions, State
from hebblab.probes import catalogue as probes
from hebblab.probes.settings import Settings
from hebblab.registry import Registry, installed
from hebblab.reports import Report
from hebblab.spreadsheets import Predictions, csv_text
from hebblab.training.arithmetic import Excerpt, arithmetic
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.loop import Metrics, joined
from hebblab.training.plan import Memo, Plan, plan_run
from hebblab.training.predicting import Question, answer, answer_file
from hebblab.training.replaying import History, state_at
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec
from hebblab.training.threads import one_thread
from hebblab.validation import parse


class Trained:
    """A network in this process, ready to use."""

    checkpoint: Checkpoint
    registry: Registry
    subject: Subject

    @property
    def weights(self) -> State:
        return self.checkpoint.weights

    def predict(
        self, inputs: Any, params: Mapping[str, Any] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Answer as the predict route does."""
        rows = sources.as_rows(inputs)
        question = Question.model_validate({"inputs": rows, "params": params or {}, **options})
        return answer(self.registry, self.checkpoint, question)

    def predict_file(self, data: Any, **options: Any) -> Predictions:
        """The table in a file, a frame or an array, with the predictions beside the inputs."""
        name, file = sources.opened(data)
        with file:
            stated = parse(ReadOptions, options)
            batch = answer_file(self.registry, self.checkpoint, name, file.read(), stated)
        return Predictions("".join(csv_text(batch.rows())).encode(), batch.notices)

    def probes(self) -> list[dict[str, Any]]:
        """The `name` and `title` of each probe, and what the run `lacks` for it, if anything."""
        return probes.listed(self.subject)

    def probe(self, name: str, **settings: Any) -> Report:
        """The tables and figures of a probe, such as `lesion`."""
        files = Files(self.registry)
        parsed = files.probe_settings(name, settings)
        return probes.probed(files.added_to(self.subject), name, parsed)

    def figures(self) -> list[dict[str, Any]]:
        """The `name` and `title` of each figure that the run has."""
        return catalogue.listed(self.subject)

    def figure(self, name: str, theme: Theme = "light") -> Drawn:
        """A Vega-Lite spec, which shows itself in a notebook and can `save` itself."""
        return catalogue.drawn(self.subject, name, theme)


@dataclass(frozen=True)
class Result(Trained):
    """A run that has ended. Its fields mean what they do in the HTTP API."""

    status: str
    stop_reason: str
    epoch: int
    best_epoch: int | None
    train_seconds: float
    presentations: int
    loss: str
    summary: dict[str, float]
    notices: list[str]
    spec: dict[str, Any] = field(repr=False)
    confusion: dict[str, Any] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    metrics: Metrics = field(repr=False)
    checkpoint: Checkpoint = field(repr=False)
    registry: Registry = field(repr=False)
    subject: Subject = field(repr=False)
    plan: Plan = field(repr=False)

    def arithmetic(self, **excerpt: Any) -> dict[str, Any]:
        """The working of `count` updates, from update `first` of an `epoch`, by replaying."""
        return arithmetic(self.plan, self._history, Excerpt.model_validate(excerpt))

    def weights_at(self, epoch: int) -> State:
        """The weights at the end of an epoch, by replaying. With 0, the initial ones."""
        state = state_at(self.plan, self._history, epoch)
        return {name: state[name] for name in self.plan.rule.weights}

    def figure(self, name: str, theme: Theme = "light", epoch: int | None = None) -> Drawn:
        """A Vega-Lite spec. With an `epoch`, it is of the run as it was then, by replaying."""
        if epoch is None:
            return super().figure(name, theme)
        earlier = self.subject.at(epoch, state_at(self.plan, self._history, epoch))
        return catalogue.drawn(earlier, name, theme)

    @property
    def _history(self) -> History:
        return History(self.metrics.get("train_loss", np.empty(0)), self.provenance)


def train(
    spec: Mapping[str, Any],
    *,
    from_run: Result | None = None,
    plugins_dir: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Train a run spec here. Where the spec names a dataset, it may give a path, a data frame or
    an array, or `{"file": any of those, **reading options}`.

    `progress` is told the epochs done and planned, about 20 times a second.
    """
    files = Files(installed(Path(plugins_dir) if plugins_dir else None))
    parsed = RunSpec.model_validate(sources.with_datasets(spec, files.add))
    plan = files.plan(parsed, parent=from_run.checkpoint if from_run else None)
    result = trained(plan, files.registry, progress, find=files.__getitem__)
    for where in (data := result.spec["data"]).keys() & sources.DATASET_FIELDS:
        data[where] = files.restored(data[where])
    # On a server, these come with the upload.
    read_as = dict.fromkeys(notice for dataset in files.values() for notice in dataset.notices)
    result.notices.extend(notice for notice in read_as if not notice.startswith(ASIDE))
    return result


def trained(
    plan: Plan,
    registry: Registry,
    progress: Callable[[int, int], None] | None = None,
    until: int | None = None,
    find: Callable[[str], Dataset] | None = None,
) -> Result:
    """Train a plan to its end or, with its schedules unchanged, `until` an earlier epoch."""
    with one_thread():
        training, stretches = Training(plan), []
        training.loop.epochs = until or plan.epochs
        while not training.ended:
            stretches.append(training.loop.advance())
            if progress:
                progress(training.loop.progress.epoch, plan.epochs)
        results, metrics = training.results(), joined(stretches)
    checkpoint, find = training.checkpoint(final=True), find or registry.dataset
    recorded = results["loss"], metrics.copy, results["confusion"]
    return Result(
        **results,
        spec=plan.resolved(),
        metrics=metrics,
        checkpoint=checkpoint,
        registry=registry,
        subject=Subject(registry, checkpoint, plan.resolved(), *recorded, find),
        plan=plan,
    )


class Files(dict[str, Dataset]):
    """The datasets that a spec names, by the names under which it is planned."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.stated: dict[str, dict[str, Any]] = {}
        """For each file that has reading options, what to write in the spec again."""

    def add(self, data: Any, options: dict[str, Any]) -> str:
        """Read a file, a frame or an array, and return a name for it."""
        path, options = isinstance(data, str | PathLike), dict(options)
        name = str(data) if path and not options else f"data {len(self) + 1}"
        if path and options:
            self.stated[name] = {"file": str(data), **options}
        try:
            filename, file = sources.opened(data, options.pop("targets", None))
        except OSError, ValueError:
            fault = f"{str(data)!r} is neither a file that can be read nor a built-in dataset."
            remedy = choices(str(data), self.registry.datasets)
            raise BadInput("data", f"{fault} {remedy}") from None
        with file:
            self[name] = read(
                filename, file.read(), parse(ReadOptions, options), self.registry.readers
            )
        return name

    def plan(
        self, spec: RunSpec, memo: Memo | None = None, parent: Checkpoint | None = None
    ) -> Plan:
        if spec.from_run and not parent:
            raise BadInput("from_run", "names a run on a server. Submit the spec to that server.")
        for where, name in spec.data.datasets().items():
            self._find(where, name)
        return plan_run(spec, self.registry, self.__getitem__, parent, memo)

    def probe_settings(self, name: str, settings: Mapping[str, Any]) -> Settings:
        """A probe's settings, with the files that they name read."""
        parsed = probes.parsed(name, sources.with_datasets(settings, self.add))
        for where, dataset in parsed.datasets().items():
            self._find(where, dataset)
        return parsed

    def added_to(self, subject: Subject) -> Subject:
        """The subject, with these as the datasets that a probe's settings name."""
        return replace(subject, find_new=self.__getitem__)

    def _find(self, field: str, name: str) -> None:
        if name in self.registry.datasets:
            self[name] = self.registry.dataset(name)
        elif name not in self:
            try:
                self.add(name, {})
            except BadInput as error:
                raise BadInput(field, error.message) if error.field == "data" else error from None

    def restored(self, value: Any) -> Any:
        if isinstance(value, list):
            return [*map(self.restored, value)]
        return self.stated.get(value, value)
