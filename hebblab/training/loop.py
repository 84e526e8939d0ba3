"""The training loop: it sizes the calls to a rule, and decides when a run has ended."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from hebblab.plugin import AnyRule, Epochs, Material, Patterns, Sequences, State, chance
from hebblab.training.stopwatch import Stopwatch

Metrics = dict[str, NDArray[np.float64]]
StopReason = Literal[
    "epochs", "settled", "loss", "accuracy", "patience", "stalled", "seconds", "diverged"
]

CALL_SECONDS = 0.05
DIVERGENCE = 1e6
"""A run has diverged when its loss passes this many times max(1, the loss before training)."""
HEADWAY = 0.001
"""An epoch makes progress if its loss is lower, by this share, than at the last that did."""


class Stop(BaseModel):
    """Reasons to end a run before its last epoch. The first that is met ends it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    loss: float | None = None
    """Stop when an epoch's `train_loss` is at most this."""
    accuracy: float | None = Field(default=None, gt=0, le=1)
    """Stop when this fraction of the training patterns is right."""
    patience: int | None = Field(default=None, ge=1, le=10**9)
    """Stop after this many epochs with no lower `validation_loss`, and serve the best weights."""
    stalled: int | None = Field(default=None, ge=1, le=10**9)
    """Stop after this many epochs in which `train_loss` has not fallen by 0.1%."""
    seconds: float | None = Field(default=None, gt=0)
    """Stop after this much training time."""


@dataclass
class Progress:
    """How far a run has come. With the rule's state and the best state, it is all a run needs."""

    epoch: int = 0
    seconds: float = 0.0
    stop_reason: StopReason | None = None
    first_loss: float | None = None
    best_epoch: int = 0
    headway: tuple[int, float] | None = None
    """Under `stop.stalled`, the last epoch that made progress, and its loss."""
    served_metrics: dict[str, float] = field(default_factory=dict)
    """The metrics of the best epoch under early stopping, and otherwise of the last."""


class Loop:
    """Trains one run, a short stretch at a time, so that its caller can save or leave between.

    `given` weights replace the rule's initial ones. `watch` scores the state after every epoch.
    `noise` is the deviation of the Gaussian noise that each epoch adds to the inputs.
    """

    def __init__(
        self,
        rule: AnyRule,
        data: Material,
        *,
        epochs: int,
        seed: int,
        stop: Stop | None = None,
        given: State | None = None,
        watch: Callable[[State], Mapping[str, float]] | None = None,
        noise: float = 0.0,
    ) -> None:
        self.rule, self.data, self.seed, self.noise = rule, data, seed, noise
        self.epochs = self._horizon = epochs
        self.stop, self.given, self.watch = stop or Stop(), given or {}, watch
        self.state = self._initial_state()
        self.best: State = {}
        self.progress = Progress(stop_reason=None if epochs else "epochs")
        self._epoch_seconds = math.inf
        self._ceiling: float | None = None

    @property
    def served(self) -> State:
        """The state to score and predict from: under early stopping, the best so far."""
        return self.best or self.state

    def advance(self) -> Metrics:
        """Train for about 50 ms, and for one epoch at least. Returns those epochs' metrics."""
        progress, before = self.progress, self.progress.epoch
        budget = min(CALL_SECONDS, (self.stop.seconds or math.inf) - progress.seconds)
        count = min(max(1, int(budget / self._epoch_seconds)), self.epochs - before)
        with Stopwatch() as stopwatch, np.errstate(all="ignore"):
            metrics = self._train_singly(count) if self.watch or self.noise else self._train(count)
        progress.seconds += stopwatch.seconds
        self._epoch_seconds = max(stopwatch.seconds, 1e-6) / (progress.epoch - before)
        if not self.best:
            progress.served_metrics = {name: float(values[-1]) for name, values in metrics.items()}
        if progress.epoch == self.epochs:
            self._end("epochs")
        if progress.seconds >= (self.stop.seconds or math.inf):
            self._end("seconds")
        return metrics

    def presented(self, epoch: int) -> Material:
        """The data as the rule gets them in the epoch with this index."""
        if not self.noise:
            return self.data
        assert isinstance(self.data, Patterns | Sequences)
        rng = chance.generator(self.seed, chance.Purpose.INPUT_NOISE, epoch)
        inputs = rng.standard_normal(self.data.inputs.shape, np.float32)
        inputs *= self.noise
        inputs += self.data.inputs
        return replace(self.data, inputs=inputs)

    def _initial_state(self) -> State:
        state = self.rule.start(self.data, chance.generator(self.seed, chance.Purpose.WEIGHTS))
        for name, array in state.items():
            if not isinstance(array, np.ndarray):
                raise TypeError(f"the state's {name!r} must be a NumPy array, such as np.zeros(1)")
        return state | {name: array.astype(state[name].dtype) for name, array in self.given.items()}

    def _end(self, reason: StopReason | None) -> None:
        self.progress.stop_reason = self.progress.stop_reason or reason

    def _train(self, count: int) -> Metrics:
        """Train up to `count` epochs in one call. If a stop falls inside it, replay to there."""
        before = _copy(self.state) if count > 1 else {}
        epochs = Epochs(self.progress.epoch, count, self._horizon, self.seed)
        report = self.rule.train(self.state, self.presented(epochs.first), epochs)
        metrics = {name: np.asarray(values, np.float64) for name, values in report.metrics.items()}
        losses = _losses(metrics, count)
        if self.progress.first_loss is None:
            self.progress.first_loss = float(losses[0])
        keep, reason = self._first_stop(losses)
        headway = self.progress.headway
        if self.stop.stalled:
            headway, stalled_at = self._headway(losses[: keep - bool(reason)])
            keep, reason = (stalled_at, "stalled") if stalled_at else (keep, reason)
        if not all(np.isfinite(self.state[name]).all() for name in self.rule.weights):
            # The losses need not show when a weight overflowed, so close in on it by halves.
            keep, reason = min(keep, max(1, len(losses) // 2)), "diverged"
        if keep < len(losses):
            self.state = before
            return self._train(keep)
        self.progress.epoch += keep
        self.progress.headway = headway
        self._end(reason or ("settled" if report.settled else None))
        return metrics

    def _first_stop(self, losses: NDArray[np.float64]) -> tuple[int, StopReason | None]:
        """How many of these epochs the run keeps, and why it ends there."""
        diverged = ~np.isfinite(losses)
        if (losses > DIVERGENCE).any():
            diverged |= losses > self._loss_ceiling()
        stops = diverged if self.stop.loss is None else diverged | (losses <= self.stop.loss)
        at = int(stops.argmax())
        if not stops[at]:
            return len(losses), None
        return at + 1, "diverged" if diverged[at] else "loss"

    def _headway(self, losses: NDArray[np.float64]) -> tuple[tuple[int, float] | None, int]:
        """The last progress made in these epochs, and after how many of them it stalls, or 0."""
        headway, first = self.progress.headway, self.progress.epoch
        for epoch, loss in enumerate(losses.tolist(), first + 1):
            if headway is None or loss < headway[1] - HEADWAY * abs(headway[1]):
                headway = epoch, loss
            elif epoch - headway[0] == self.stop.stalled:
                return headway, epoch - first
        return headway, 0

    def _loss_ceiling(self) -> float:
        """Few runs come near it, so the loss before training is worked out only for those."""
        if self._ceiling is None:
            untrained = self.rule.loss(self._initial_state(), self.data)
            loss = self.progress.first_loss if untrained is None else untrained
            self._ceiling = DIVERGENCE * max(1.0, loss or 0.0)
        return self._ceiling

    def _train_singly(self, count: int) -> Metrics:
        rows: list[dict[str, float]] = []
        while len(rows) < count and not self.progress.stop_reason:
            row = {name: float(values[0]) for name, values in self._train(1).items()}
            rows.append(row | dict(self.watch(self.state) if self.watch else {}))
            if self.progress.stop_reason != "diverged":
                self._judge(rows[-1])
        return {name: np.array([row[name] for row in rows], np.float64) for name in rows[0]}

    def _judge(self, scores: Mapping[str, float]) -> None:
        progress, stop = self.progress, self.stop
        if stop.accuracy is not None and scores["train_accuracy"] >= stop.accuracy:
            self._end("accuracy")
        if stop.patience is None:
            return
        lowest = progress.served_metrics["validation_loss"] if self.best else math.inf
        if scores["validation_loss"] < lowest:
            progress.best_epoch, progress.served_metrics = progress.epoch, dict(scores)
            self.best = _copy(self.state)
        elif progress.epoch - progress.best_epoch >= stop.patience:
            self._end("patience")


def _copy(state: State) -> State:
    return {name: array.copy() for name, array in state.items()}


def _losses(metrics: Metrics, count: int) -> NDArray[np.float64]:
    losses = metrics.get("train_loss", np.empty(0))
    if not 1 <= losses.size <= count or any(v.shape != (losses.size,) for v in metrics.values()):
        raise ValueError("a rule must report train_loss, and every metric once for each epoch")
    return losses


def joined(stretches: list[Metrics]) -> Metrics:
    """The metrics of consecutive stretches of epochs, as one."""
    names = stretches[0] if stretches else ()
    return {name: np.concatenate([stretch[name] for stretch in stretches]) for name in names}
