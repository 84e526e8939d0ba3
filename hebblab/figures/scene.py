"""The scene of a stored run: its units in the user's terms, its rows, and its past weights."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isqrt
from typing import Any

import numpy as np

from hebblab.data.dataset import Dataset
from hebblab.data.features import Category, Feature
from hebblab.data.parts import Selection
from hebblab.data.plan import DataPlan, plan_data
from hebblab.data.scores import in_blocks
from hebblab.errors import Conflict, TooLarge
from hebblab.plugin import (
    AnyRule,
    Floats,
    Patterns,
    Prediction,
    Rows,
    Sequences,
    State,
    Units,
    charts,
)
from hebblab.registry import Registry
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.loop import Metrics, Progress
from hebblab.training.plan import plan_run
from hebblab.training.predicting import predicted
from hebblab.training.replaying import History, Replay
from hebblab.training.spec import RunSpec
from hebblab.validation import parse

MOST_ROWS, MOST_VALUES = 20_000, 8_000_000
MOST_REPLAY_SECONDS = 5
_LETTERS = 60


@dataclass(frozen=True)
class Subject:
    """A run, wherever it is kept. `find` gives a dataset by the name that the spec has for it."""

    registry: Registry
    checkpoint: Checkpoint
    spec: Mapping[str, Any]
    loss: str
    metrics: Callable[[], Metrics]
    confusion: Mapping[str, Any]
    find: Callable[[str], Dataset]
    find_new: Callable[[str], Dataset] | None = None
    """Gives the datasets that a probe brings, if `find` does not."""
    final: State | None = None
    """If it is shown at an earlier epoch, the state that it ended with."""

    def at(self, epoch: int, state: State) -> Subject:
        """The run as it was at the end of an earlier epoch, when it had this state."""
        header = self.checkpoint.header
        diverged = (header.progress.epoch, header.progress.stop_reason) == (epoch, "diverged")
        seconds = header.progress.seconds * epoch / max(1, header.progress.epoch)
        progress = Progress(epoch, seconds, "diverged" if diverged else None)
        return replace(
            self,
            checkpoint=Checkpoint(header.model_copy(update={"progress": progress}), state, {}),
            metrics=lambda: {name: values[:epoch] for name, values in self.metrics().items()},
            confusion={},
            final=self.checkpoint.served,
        )


def datasets_shown(spec: RunSpec) -> list[str]:
    """The datasets that a figure of rows reads."""
    return list(spec.data.model_copy(update={"monitor": None}).datasets().values())


def legible(labels: Iterable[object]) -> list[str]:
    """Labels as short, printable and distinct strings."""
    taken: dict[str, None] = {}
    for at, label in enumerate(labels, 1):
        text = str(label)
        text = "".join(c if c.isprintable() else "·" for c in text[:_LETTERS]) + "…" * (
            len(text) > _LETTERS
        )
        text = text if text.strip() else "␣"
        while text in taken:
            text += f" ({at})"
        taken[text] = None
    return list(taken)


class RunScene:
    """The `Scene` of a subject. It reads nothing until it is asked."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.header = subject, subject.checkpoint.header
        self.encoding, self.state = self.header.encoding, subject.checkpoint.served

    @cached_property
    def rule(self) -> AnyRule:
        kind = self.subject.registry[self.header.rule].rule
        return kind(parse(kind.Params, self.header.params, "params"), self.encoding.problem)

    @cached_property
    def inputs(self) -> Units:
        encoding = self.encoding
        if encoding.symbolic:
            symbols = encoding.features[0]
            assert isinstance(symbols, Category)
            return _plain(symbols.labels)
        units = _units(encoding.features)
        if not encoding.bits:
            return units
        (off, on), bipolar = encoding.bits, encoding.coding.inputs == "bipolar"
        spread, ones = (on - off) / (1 + bipolar), np.ones(len(units.names))
        return Units(units.names, (on - spread) * ones, spread * ones)

    @cached_property
    def outputs(self) -> Units:
        if self.encoding.targets:
            return _units(self.encoding.targets)
        return _plain(self.classes[len(self.classes) - self.encoding.sizes[1] :])

    @cached_property
    def classes(self) -> Sequence[str]:
        return legible(self.encoding.classes.labels if self.encoding.classes else ())

    @cached_property
    def picture(self) -> Sequence[int] | None:
        encoding, count = self.encoding, self.encoding.sizes[0]
        if self.header.picture:
            return self.header.picture
        if encoding.problem.task == "control":
            return None
        if count != len(encoding.features) or encoding.series or isqrt(count) ** 2 != count:
            return None
        return [isqrt(count)] * 2 if count >= (9 if encoding.bits else 64) else None

    @cached_property
    def train(self) -> Rows:
        return self._rows(self._data.selections["train"])

    @cached_property
    def test(self) -> Rows | None:
        selection = self._data.selections.get("test")
        return self._rows(selection) if selection else None

    def predictions(self, data: Patterns | Sequences) -> Iterable[tuple[slice, Prediction]]:
        return in_blocks(data, partial(predicted, self.rule, self.state))

    def answers(self, inputs: Floats) -> list[str]:
        encoding = self.encoding
        if encoding.coding.inputs != "real":
            inputs = inputs.clip(-1 if encoding.coding.inputs == "bipolar" else 0, 1)
        data = Patterns(np.ascontiguousarray(inputs), np.zeros((len(inputs), 0), np.float32))
        found: list[str] = []
        for _, prediction in self.predictions(data):
            if encoding.problem.targets == "units":
                found += self._switches(prediction.outputs)
                continue
            name = self.classes.__getitem__ if encoding.problem.targets == "classes" else str
            winners = encoding.winners(prediction).tolist()
            found += ["no answer" if at < 0 else name(at) for at in winners]
        return found

    def history(self, count: int) -> dict[int, State]:
        progress, subject = self.header.progress, self.subject
        if self._spec.from_run or progress.seconds > MOST_REPLAY_SECONDS:
            return {}
        losses = subject.metrics().get("train_loss", np.empty(0))
        plan = plan_run(self._spec, subject.registry, subject.find)
        replay = Replay(plan, History(losses, {}), 2 * MOST_REPLAY_SECONDS)
        last, found = progress.best_epoch or progress.epoch, {}
        # Weights move most at first.
        early = np.geomspace(1, max(last, 1), count - 1).round().astype(int).tolist()
        for epoch in range(last + 1) if last < count else sorted({0, *early}):
            try:
                replay.train_to(epoch)
            except Conflict, TooLarge:
                return {}
            found[epoch] = {name: replay.loop.state[name].copy() for name in self.header.weights}
        same = all(np.allclose(w, self.state[name], 1e-3) for name, w in found[last].items())
        return found if same else {}

    @cached_property
    def _spec(self) -> RunSpec:
        spec = RunSpec.model_validate(self.subject.spec)
        return spec.model_copy(update={"data": spec.data.model_copy(update={"monitor": None})})

    @cached_property
    def _data(self) -> DataPlan:
        """Planned as if to continue the run, which keeps its encoding and its split."""
        encoding = self.encoding
        return plan_data(
            self._spec.data,
            tasks=(encoding.problem.task,),
            coding=lambda _: encoding.coding,
            seed=self._spec.seed or 0,
            find=self.subject.find,
            earlier=encoding,
        )

    def _rows(self, selection: Selection) -> Rows:
        total, encoding = len(selection.rows), self.encoding
        most = max(1, min(MOST_ROWS, MOST_VALUES // sum(encoding.sizes)))
        if total > most and selection.starts is not None:
            starts = np.append(selection.starts[selection.starts < most], most)
            selection = replace(selection, rows=selection.rows[:most], starts=starts)
        elif total > most:
            kept = np.arange(most) if encoding.source.in_order else charts.spaced(total, most)
            selection = replace(selection, rows=selection.rows[kept])
        part, labels = selection.encoded(encoding), None
        if part.classes is not None and encoding.classes:
            names = legible([*encoding.classes.labels, *part.unseen, "no label"])
            labels = [names[at] for at in part.classes.tolist()]
        elif encoding.problem.targets == "units":
            labels = self._switches(part.data.targets)
        return Rows(part.data, labels, total)

    def _switches(self, outputs: Floats) -> list[str]:
        """Rows of on and off units, as the user would type them."""
        off, on = (f"{level:g}" for level in self.encoding.problem.levels)
        rows = np.where(self.encoding.switched_on(outputs[:, :_LETTERS]), on, off)
        return [" ".join(row) for row in rows.tolist()]


def _plain(labels: Sequence[object]) -> Units:
    return Units(legible(labels), np.zeros(len(labels)), np.ones(len(labels)))


def _units(features: Sequence[Feature]) -> Units:
    found: list[tuple[str, float, float]] = []
    for one in features:
        if isinstance(one, Category):
            found += [(f"{one.name} = {label}", 0.0, 1.0) for label in one.labels]
        else:
            found.append((one.name, one.centre, one.spread))
    names, centres, spreads = zip(*found, strict=True) if found else ((), (), ())
    return Units(legible(names), np.array(centres), np.array(spreads))
