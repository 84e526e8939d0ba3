"""What the rules of gradient descent share around their kernels: rates that adapt, and updates."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Epoch,
    Epochs,
    Floats,
    Patterns,
    Problem,
    Report,
    Rule,
    Sequences,
    State,
    Update,
    schedules,
)

from . import adapting, descent
from .descent import Course


class AdaptingParams(descent.DescentParams):
    adaptation: Literal["none", "bold_driver", "delta_bar_delta", "rprop"] = "none"
    """`bold_driver` raises the rate after an epoch that lowers the loss. After one that raises the
    loss, it undoes the epoch and lowers the rate. The last two give each weight a rate of its own,
    and update once an epoch. `learning_rate` is where the rates start."""
    rate_up: float | None = Field(None, ge=1, le=10)
    """What an adapting rate is raised by: a factor of 1.1, or 1.2 for Rprop. Delta-bar-delta adds
    (this − 1) × `learning_rate`."""
    rate_down: float = Field(0.5, gt=0, lt=1)
    """The factor by which an adapting rate is lowered."""
    momentum: float | None = Field(None, ge=0, lt=1)
    """The share of the last change that is made again: 0 by default. For Adam it is β₁, or 0.9."""
    adapt_momentum: bool = False
    """Under a bold driver, momentum falls and rises with the rate, up to the value given."""


_MAGNIFIED = 2.0**30


class Descending[P: AdaptingParams, D: Patterns | Sequences](Rule[P, D]):
    """A subclass defines `descend`. With no option on, that is given many epochs at a time."""

    prunable = True

    def __init__(self, params: P, problem: Problem) -> None:
        super().__init__(params, problem)
        if params.adapt_momentum and not (
            params.adaptation == "bold_driver" and params.momentum and self.optimizer == "sgd"
        ):
            needs = "adaptation 'bold_driver', a momentum, and any optimizer to be 'sgd'"
            raise BadInput("params.adapt_momentum", f"needs {needs}. Set those, or leave it out.")
        if params.adaptation == "none":
            return
        self.choose(schedule="constant", rate_up=1.2 if params.adaptation == "rprop" else 1.1)
        if params.adaptation == "rprop":
            self.choose(learning_rate=0.01)
        if self.rate_for_each_weight:
            given = params.model_dump(exclude_unset=True, exclude_none=True)
            for name, plain in {"optimizer": "sgd", "momentum": 0}.items():
                if given.get(name, plain) != plain:
                    fault = f"has no part in {params.adaptation}'s steps."
                    raise BadInput(f"params.{name}", f"{fault} Leave it out.")
            if given.get("batch_size", "all") != "all":
                fault = f"{params.adaptation} updates once an epoch."
                raise BadInput("params.batch_size", f"{fault} Give 'all', or leave it out.")
            if hasattr(params, "batch_size"):
                self.params = self.params.model_copy(update={"batch_size": "all"})

    @property
    def momentum(self) -> float:
        return self.params.momentum or 0.0

    @property
    def optimizer(self) -> str | None:
        return getattr(self.params, "optimizer", "sgd")

    @property
    def memories(self) -> tuple[str, ...]:
        """The suffixes of the arrays that the optimiser keeps for each array of weights."""
        if self.optimizer == "adam":
            return "_mean", "_square"
        return ("_change",) if self.momentum else ()

    def with_memories(self, weights: State) -> State:
        """The first state, given the first weights."""
        return weights | {
            n + m: np.zeros_like(w) for m in self.memories for n, w in weights.items()
        }

    @property
    def rate_for_each_weight(self) -> bool:
        return self.params.adaptation in ("delta_bar_delta", "rprop")

    @property
    def adapting_copies(self) -> int:
        """How many more arrays as large as the weights an adapting rate needs."""
        return 0 if self.params.adaptation == "none" else 8

    @property
    def epoch_by_epoch(self) -> bool:
        """Whether an option must act between epochs."""
        return self.params.adaptation != "none"

    def descend(self, state: State, data: D, course: Course, count: int) -> NDArray[np.float64]:
        """Train `count` epochs of a course, and give their losses."""
        raise NotImplementedError

    def prepared(self, state: State, data: D, epoch: Epoch) -> tuple[State, D]:
        """The arrays that learn in this epoch, which may be views, and what they learn from."""
        return state, data

    def train(self, state: State, data: D, epochs: Epochs) -> Report:
        if self.epoch_by_epoch:
            return super().train(state, data, epochs)
        course = descent.course(self.params, epochs, self.momentum)
        return Report({"train_loss": self.descend(state, data, course, epochs.count)})

    def train_epoch(self, state: State, data: D, epoch: Epoch) -> dict[str, float]:
        p, course = self.params, self._course(state, epoch)
        learning, data = self.prepared(state, data, epoch)
        if self.rate_for_each_weight:
            loss, downhill = self.downhill(learning, data, course)
            step = adapting.rprop if p.adaptation == "rprop" else adapting.delta_bar_delta
            share = course.rate / (p.learning_rate or 1.0)
            for name, slope in downhill.items():
                rates, past = self._kept(state, name, slope)
                learning[name] += share * step(rates, past, slope, self._pace)
            return {"train_loss": loss}
        before = self._snapshot(learning)
        loss = float(self.descend(learning, data, course, 1)[0])
        if not before:
            return {"train_loss": loss}
        kept = self._drive(state, before, learning, data)
        loss = loss if kept else self.loss(learning, data) or 0.0
        metrics = {"train_loss": loss, "learning_rate": course.rate, "undone": float(not kept)}
        return metrics | ({"momentum": course.momentum} if p.adapt_momentum else {})

    def downhill(self, state: State, data: D, course: Course) -> tuple[float, State]:
        """The loss of data that make one update, and minus its gradient.

        It is the kernel's own step on a copy, magnified so that none of it is lost to rounding.
        """
        trial = {name: state[name].copy() for name in state.keys() & {*self.weights, "context"}}
        plain = course._replace(rate=_MAGNIFIED, momentum=0.0, shuffle=False)
        loss = float(self.descend(trial, data, plain, 1)[0])
        return loss, {name: (trial[name] - state[name]) / _MAGNIFIED for name in self.weights}

    def deltas(self, state: State, one: D) -> State:
        """Each unit's −∂loss/∂net for one pattern, by the name of its layer's biases."""
        course = descent.course(self.params, Epochs(0, 1, 1, 0))._replace(bias=True)
        return self.downhill(state, one, course)[1]

    def updates(self, state: State, data: D, epoch: Epoch) -> Iterator[Update]:
        course, given = self._course(state, epoch), len(data)
        learning, data = self.prepared(state, data, epoch)
        before = self._snapshot(learning)
        for position, (row, pattern, one) in enumerate(self.singles(state, data, epoch)):
            # Adam counts its updates by the epoch, and each of these epochs has one.
            turn = course._replace(first=epoch.index * len(data) + position)
            learn = partial(self.descend, learning, one, turn, 1)
            yield Update(row if row < given else None, pattern, learn)
        if before:
            self._drive(state, before, learning, data)

    def singles(self, state: State, data: D, epoch: Epoch) -> Iterator[tuple[int, Patterns, D]]:
        """An epoch's rows in order, each as a pattern to show and as data to learn."""
        for row, pattern, _ in super().updates(state, data, epoch):
            yield row, pattern, pattern  # type: ignore[misc]

    @property
    def _pace(self) -> adapting.Pace:
        p = self.params
        return adapting.Pace(p.learning_rate or 1.0, p.rate_up or 1.0, p.rate_down)

    def _course(self, state: State, epoch: Epoch) -> Course:
        """The course of one epoch, with its schedule and its bold driver's shares worked in."""
        p = self.params
        course = descent.course(p, Epochs(epoch.index, 1, epoch.horizon, epoch.seed), self.momentum)
        rate, momentum = state.get("driven", (1.0, 1.0))
        return course._replace(
            rate=float(course.rate * rate * epoch.decay(p.schedule or "constant", p.decay_to)),
            momentum=float(course.momentum * momentum),
            schedule=schedules.CONSTANT,
        )

    def _kept(self, state: State, name: str, slope: Floats) -> list[Floats]:
        """The rates and the remembered slopes of those of an array's weights that are learning."""
        if f"{name}_rate" not in state:
            state[f"{name}_rate"] = np.full_like(state[name], self._pace.first)
            state[f"{name}_slope"] = np.zeros_like(state[name])
        return [state[name + kind][tuple(map(slice, slope.shape))] for kind in ("_rate", "_slope")]

    def _snapshot(self, learning: State) -> State:
        """What a bold driver needs to undo an epoch."""
        bold = self.params.adaptation == "bold_driver"
        return {name: array.copy() for name, array in learning.items()} if bold else {}

    def _drive(self, state: State, before: State, after: State, data: D) -> bool:
        """Adapt the rate to an epoch's outcome, and say whether the epoch is kept."""
        old, new = self._descended(before, data), self._descended(after, data)
        if not (kept := new <= old):
            for name, array in before.items():
                # The last change led uphill, and momentum would make it again.
                after[name][...] = 0 if name.endswith("_change") else array
        shares, both = state.get("driven", np.ones(2)), self.params.adapt_momentum
        state["driven"] = adapting.bold_driver(shares, old, new, self._pace, both)
        return kept

    def _descended(self, state: State, data: D) -> float:
        """The loss with the penalty of weight decay, which is what the steps lower."""
        loss, decay = self.loss(state, data) or 0.0, self.params.weight_decay
        matrices = (state[name] for name in self.weights if decay and state[name].ndim > 1)
        return loss + decay / 2 * sum(float(np.square(W, dtype=float).sum()) for W in matrices)
