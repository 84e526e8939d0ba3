"""Training a spec in this process, with no server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from hebblab.data import builtin
from hebblab.data.dataset import Dataset
from hebblab.data.reading import ReadOptions, read
from hebblab.errors import BadInput, choices
from hebblab.plugin import State
from hebblab.registry import Registry, installed
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.loop import Metrics, joined
from hebblab.training.plan import plan_run
from hebblab.training.predicting import Question, answer
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec


@dataclass(frozen=True)
class Result:
    """A run that has ended. Its fields mean what they do in the HTTP API."""

    status: str
    stop_reason: str
    epoch: int
    best_epoch: int | None
    train_seconds: float
    loss: str
    summary: dict[str, float]
    notices: list[str]
    spec: dict[str, Any] = field(repr=False)
    confusion: dict[str, Any] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    metrics: Metrics = field(repr=False)
    checkpoint: Checkpoint = field(repr=False)
    registry: Registry = field(repr=False)

    @property
    def weights(self) -> State:
        return self.checkpoint.weights

    def predict(
        self, inputs: Any, params: Mapping[str, Any] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Answer as the predict route does."""
        rows = inputs.tolist() if hasattr(inputs, "tolist") else inputs
        question = Question.model_validate({"inputs": rows, "params": params or {}, **options})
        return answer(self.registry, self.checkpoint, question)


def train(
    spec: Mapping[str, Any],
    *,
    from_run: Result | None = None,
    plugins_dir: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Train a run spec here. Where the spec names a dataset, it may give the path of a file.

    `progress` is told the epochs done and planned, about 20 times a second.
    """
    parsed = RunSpec.model_validate(spec)
    if parsed.from_run:
        raise BadInput("from_run", "names a run on a server. Submit the spec to that server.")
    registry = installed(Path(plugins_dir) if plugins_dir else None)
    datasets = {name: _dataset(field, name) for field, name in parsed.data.datasets().items()}
    parent = from_run.checkpoint if from_run else None
    plan = plan_run(parsed, registry, datasets.__getitem__, parent)
    with threadpool_limits(1):  # as in a worker, so that sums are rounded in the same order
        training, stretches = Training(plan), []
        while not training.ended:
            stretches.append(training.loop.advance())
            if progress:
                progress(training.loop.progress.epoch, plan.epochs)
        return Result(
            **training.results(),
            spec=plan.resolved(),
            metrics=joined(stretches),
            checkpoint=training.checkpoint(final=True),
            registry=registry,
        )


def _dataset(field: str, name: str) -> Dataset:
    if name in builtin.NAMES:
        return builtin.load(name)
    try:
        content = Path(name).read_bytes()
    except (OSError, ValueError):
        message = f"{name!r} is neither a file that can be read nor a built-in dataset."
        raise BadInput(field, f"{message} {choices(name, builtin.NAMES)}") from None
    return read(Path(name).name, content, ReadOptions())
