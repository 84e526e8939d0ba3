"""Showing a run's arithmetic, by giving its rule one pattern at a time.

Each epoch that is shown is trained twice from the same state: whole, as the run did, and update by
update. The first must give the stored loss, and the second must end where the first does.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.errors import BadInput, Conflict, TooLarge
from hebblab.journal import Journal
from hebblab.plugin import AnyRule, Epoch, State, Update
from hebblab.training.plan import Plan
from hebblab.training.replaying import History, Replay, require_epoch
from hebblab.training.threads import one_thread
from hebblab.validation import Input

MOST_VALUES = 2_000_000


class Excerpt(Input):
    """A stretch of a run's updates. It runs on into later epochs, and ends where the run does."""

    epoch: int = Field(default=1, ge=1, le=10**9)
    """The epoch in which it starts, from 1."""
    first: int = Field(default=1, ge=1, le=10**9)
    """Its first update in that epoch, from 1."""
    count: int = Field(default=10, ge=1, le=10_000)
    """The number of updates."""
    weights: bool = True
    """Show the weights and their changes. In a large network, they are most of the numbers."""


def arithmetic(
    plan: Plan,
    history: History,
    excerpt: Excerpt,
    seconds: float = math.inf,
    journal: Journal | None = None,
) -> dict[str, Any]:
    """The `updates` of an excerpt, and the `weights` before the first of them."""
    require_updates(plan)
    require_epoch(excerpt.epoch, len(history.losses))
    with one_thread(), np.errstate(all="ignore"):
        replay, sheet = Replay(plan, history, seconds), _Sheet(plan, excerpt)
        replay.reach(excerpt.epoch - 1, journal)
        for number in range(excerpt.epoch, len(history.losses) + 1):
            _work_through(replay, Epoch(number - 1, plan.epochs, plan.seed), sheet)
            if sheet.full:
                break
    return {"weights": sheet.first_weights, "updates": sheet.updates}


def require_updates(plan: Plan) -> None:
    if plan.rule.presentation is None:
        raise Conflict(
            f"With these settings {plan.spec.rule} does not learn a pattern at a time, so there "
            "are no such updates to show. Its weights at any epoch can still be replayed."
        )


def _work_through(replay: Replay, epoch: Epoch, sheet: _Sheet) -> None:
    loop, rule, number = replay.loop, replay.plan.rule, epoch.index + 1
    before, state = _copied(loop.state, loop.state), _copied(loop.state, loop.state)
    replay.train_to(number)
    position, first = 0, 1 if sheet.updates else sheet.excerpt.first
    for position, update in enumerate(rule.updates(state, loop.presented(epoch.index), epoch), 1):
        replay.check_time()
        if position < first or sheet.full:
            update.learn()
        else:
            sheet.add(state, update, {"epoch": number, "update": position})
    if position < first:
        fault = f"epoch {number:,} has {position:,} updates, so there is no update {first:,}."
        raise BadInput("first", f"{fault} Ask for an earlier one, or a later epoch.")
    if loop.progress.stop_reason != "diverged" and not _agree(rule, before, state, loop.state):
        raise Conflict(
            f"Made one at a time, the updates of epoch {number:,} do not end at that epoch's "
            f"weights. Either {rule.name} does not learn a pattern at a time in the order that it "
            "declares, or the epoch is so long that rounding has grown into a difference."
        )


def _agree(rule: AnyRule, before: State, stepped: State, whole: State) -> bool:
    """Whether they differ only by rounding: by a thousandth of what the epoch changed."""

    def length(arrays: Iterable[NDArray[Any]]) -> float:
        return math.hypot(*(np.linalg.norm(array.astype(np.float64)) for array in arrays))

    names = rule.learning_weights
    if any(stepped[name].shape != whole[name].shape for name in names):
        return False
    apart = length(stepped[name] - whole[name] for name in names)
    moved = length(_change(before[name], whole[name]) for name in names)
    return apart <= 1e-3 * moved + 1e-5 * length(whole[name] for name in names)


class _Sheet:
    """The updates that are shown, as lists of numbers."""

    def __init__(self, plan: Plan, excerpt: Excerpt) -> None:
        self.rule, self.excerpt = plan.rule, excerpt
        self.rows = plan.data.selections["train"].rows
        self.updates: list[dict[str, Any]] = []
        self.first_weights: dict[str, Any] = {}
        self._values = 0

    @property
    def full(self) -> bool:
        return len(self.updates) == self.excerpt.count

    def add(self, state: State, update: Update, place: Mapping[str, int]) -> None:
        """Make an update, and write it down."""
        before = _copied(state, self.rule.learning_weights if self.excerpt.weights else ())
        pattern, row = update.pattern, update.row
        values = {"inputs": pattern.inputs[0]}
        values |= {"targets": pattern.targets[0]} if pattern.targets.size else {}
        listed = self._listed(values | dict(self.rule.workings(state, pattern)))
        update.learn()
        if not self.updates:
            self.first_weights = self._listed(before)
        self.updates.append(
            {
                **place,
                "row": None if row is None else int(self.rows[row]) + 1,
                "values": listed,
                "changes": self._listed({k: _change(w, state[k]) for k, w in before.items()}),
                "weights": self._listed({name: state[name] for name in before}),
            }
        )

    def _listed(self, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        self._values += sum(np.size(array) for array in arrays.values())
        if self._values > MOST_VALUES:
            raise TooLarge(
                "count",
                f"only {len(self.updates):,} of these updates fit in {MOST_VALUES:,} numbers. Ask "
                "for no more than that, or set `weights` to false.",
            )
        return {name: np.asarray(array).tolist() for name, array in arrays.items()}


def _copied(state: State, names: Iterable[str]) -> State:
    return {name: state[name].copy() for name in names}


def _change(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
    """new − old. A unit that has just been added changes from 0."""
    common = tuple(map(slice, map(min, old.shape, new.shape, strict=True)))
    change = new.astype(np.float64)
    change[common] -= old[common]
    return change
