"""A rule with its settings on one sample: what a check starts, trains and questions."""

import io
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hebblab.conformance.samples import FORMS, Ridge, Sample, Shape
from hebblab.data.dataset import Dataset
from hebblab.errors import BadInput
from hebblab.plugin import AnyRule, Epochs, Material, State, Task, World
from hebblab.registry import InstalledWorld, Registry
from hebblab.training.acting import played
from hebblab.training.checkpoint import npz
from hebblab.training.loop import Loop, Metrics
from hebblab.training.plan import Plan, plan_run
from hebblab.training.predicting import Question, answer, predicted
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec

EPOCHS = 5
SEED = 7


class Fault(AssertionError):
    """A check has failed. The message says what was seen, and what to change."""


@dataclass(frozen=True)
class Subject:
    """One rule, doing one of its tasks, with one set of settings."""

    registry: Registry
    name: str
    task: Task
    params: Mapping[str, Any]

    @property
    def kind(self) -> type[AnyRule]:
        return self.registry[self.name].rule

    def trials(self, shape: Shape) -> list[Trial]:
        """One for each form of the task that the rule accepts in its usual size."""
        trials, refusals = [], []
        for form in FORMS[self.task]:
            for bits in (False, True):
                try:
                    Trial(self, form(Shape(bits=bits))).begin()
                except BadInput as refusal:
                    refusals.append(refusal)
                else:
                    trials.append(Trial(self, form(replace(shape, bits=bits))))
                    break
        if not trials:
            raise Fault(
                f"it refused every sample of {self.task}, with defaults that should suit ordinary "
                f"data. {refusals[0]}"
            )
        return trials


@dataclass(frozen=True)
class Trial:
    """Each method that makes a run makes a new instance of the rule, and new patterns."""

    subject: Subject
    sample: Sample

    def plan(self, epochs: int | None = EPOCHS) -> Plan:
        subject = self.subject
        spec = {
            "rule": subject.name,
            "params": subject.params,
            "data": self.sample.data | {"task": subject.task},
            "epochs": epochs,
            "seed": SEED,
        }
        registry = copy(subject.registry)
        registry.worlds = {Ridge.name: InstalledWorld(Ridge, "")}
        return plan_run(RunSpec.model_validate(spec), registry, self._dataset)

    def begin(self, epochs: int | None = EPOCHS) -> Loop:
        """A run that has its first state. With `None`, it has the rule's default length."""
        return Training(self.plan(epochs)).loop

    def trained(self) -> Loop:
        loop = self.begin()
        train(loop, 0, EPOCHS)
        return loop

    def whole_run(self, epochs: int | None = EPOCHS) -> tuple[Training, dict[str, Any]]:
        """Train, score and predict as a lab does. Returns the run, and its fields and answers."""
        training = Training(self.plan(epochs))
        finish(training.loop)
        question = Question(inputs=self.sample.inputs)
        answers = answer(self.subject.registry, training.checkpoint(final=True), question)
        return training, training.results() | answers

    def _dataset(self, name: str) -> Dataset:
        assert self.sample.dataset is not None
        return self.sample.dataset


def train(loop: Loop, first: int, count: int) -> tuple[Metrics, bool]:
    """Train these epochs in one call. Returns their metrics, and whether the rule has settled."""
    report = loop.rule.train(loop.state, loop.data, Epochs(first, count, loop.epochs, loop.seed))
    return {name: np.array(v, float) for name, v in report.metrics.items()}, report.settled


def finish(loop: Loop) -> None:
    while not loop.progress.stop_reason:
        loop.advance()
    if loop.progress.stop_reason == "diverged":
        raise Fault(
            f"a weight or the loss was not finite, or huge, in epoch {loop.progress.epoch}."
        )


def reloaded(state: State) -> State:
    """The state as it comes back from a checkpoint."""
    with np.load(io.BytesIO(npz(state))) as archive:
        return dict(archive)


def outputs(rule: AnyRule, state: State, data: Material) -> State:
    """All that the rule answers: its prediction or, in a world, its actions in one episode."""
    if isinstance(data, World):
        return {"actions": np.array([moment.action for moment in played(rule, state, data, SEED)])}
    prediction = predicted(rule, state, data)
    winners = {} if prediction.winners is None else {"winners": prediction.winners}
    found = {"outputs": prediction.outputs, **winners, **prediction.details}
    return {name: np.array(values) for name, values in found.items()}


def differing(a: State, b: State, *, tolerance: float = 0.0) -> str:
    """The names of the arrays that are not the same in both, or nothing."""

    def same(name: str) -> bool:
        if name not in a or name not in b or np.shape(a[name]) != np.shape(b[name]):
            return False
        if tolerance:
            return np.allclose(a[name], b[name], tolerance, tolerance, equal_nan=True)
        return np.array_equal(a[name], b[name], equal_nan=True)

    return ", ".join(f"`{name}`" for name in {**a, **b} if not same(name))
