"""Training a run again, to reach the weights that it had at an earlier epoch."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.errors import BadInput, Conflict, TooLarge
from hebblab.journal import Journal
from hebblab.plugin import State
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import Plan
from hebblab.training.provenance import provenance
from hebblab.training.run import loop_for
from hebblab.training.threads import one_thread

_CAUSES = {
    "source_hash": "the rule's code has changed",
    "libraries": "the libraries' versions have changed",
    "cpu": "this is another kind of processor",
    "split_hash": "the data, their split or the world have changed",
}


@dataclass(frozen=True)
class History:
    """What a run recorded, against which its replay is checked."""

    losses: NDArray[np.float64]
    provenance: Mapping[str, Any]
    waypoint: Callable[[int], Checkpoint | None] = lambda _: None
    """Gives the last checkpoint that was kept at or before an epoch."""


def require_epoch(epoch: int, saved: int) -> None:
    """Refuse an epoch that the run has not reached."""
    if not 0 <= epoch <= saved:
        fault = f"this run has saved {saved:,} epochs, so it has no epoch {epoch:,}."
        raise BadInput("epoch", f"{fault} Ask for one of those.")


class TooFar(TooLarge):
    """A replay would outlast the time that it has."""


class Replay:
    """The run's own loop, with no scoring and no stops. It gives up at `seconds`."""

    def __init__(self, plan: Plan, history: History, seconds: float = math.inf) -> None:
        self.plan, self.history = plan, history
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._trained = 0
        self.loop = loop_for(plan, plan.data.material())

    def reach(self, epoch: int, journal: Journal | None = None) -> None:
        """Get to the end of this epoch, from the nearest waypoint or from where a journal was."""
        loop, journal = self.loop, journal or Journal()
        if at := journal.kept:
            first, loop.progress.epoch, loop.state = at["first"], at["epoch"], at["state"]
        elif waypoint := self.history.waypoint(epoch):
            first = loop.progress.epoch = waypoint.header.progress.epoch
            loop.state = waypoint.state
        else:
            first = 0
        for now in self._stretches(epoch):
            at = {"first": first, "epoch": now, "state": loop.state}
            journal.keep(at, (now - first) / (epoch - first))

    def train_to(self, epoch: int) -> None:
        """Go on to the end of this epoch."""
        for _ in self._stretches(epoch):
            pass

    def _stretches(self, epoch: int) -> Iterator[int]:
        """Yields each epoch at which it pauses, having checked every loss on the way."""
        loop, progress = self.loop, self.loop.progress
        loop.epochs, progress.stop_reason = epoch, None
        while (first := progress.epoch) < epoch:
            if progress.stop_reason:
                raise self._differs(f"it ended at epoch {first:,}")
            losses = loop.advance()["train_loss"]
            stored = self.history.losses[first : progress.epoch]
            if not (same := np.isclose(losses, stored, 1e-6, 0, equal_nan=True)).all():
                at = int(same.argmin())
                found = f"{losses[at]:.7g} where the run stored {stored[at]:.7g}"
                raise self._differs(f"in epoch {first + at + 1:,} its loss was {found}")
            self._trained += len(losses)
            pace = progress.seconds / self._trained if progress.seconds > 1 else 0.0
            self.check_time(pace * (epoch - progress.epoch))
            yield progress.epoch

    def check_time(self, still_needed: float = 0.0) -> None:
        """Give up as soon as it is clear that the time will not do."""
        if time.monotonic() + still_needed > self._deadline:
            raise TooFar("epoch", f"replaying that far would take over {self._seconds:g} s.")

    def _differs(self, how: str) -> Conflict:
        now, then = provenance(self.plan), self.history.provenance
        causes = [cause for key, cause in _CAUSES.items() if then.get(key) != now[key]]
        cause = " and ".join(causes) or "the run moved between processors, or its rule is erratic"
        return Conflict(
            f"The replay does not reproduce this run: {how}. The likely cause is that {cause}. "
            "Clone the run, and look at the clone."
        )


def state_at(
    plan: Plan,
    history: History,
    epoch: int,
    seconds: float = math.inf,
    journal: Journal | None = None,
) -> State:
    """The state at the end of an epoch, counting from 1. Epoch 0 is before training."""
    require_epoch(epoch, len(history.losses))
    with one_thread():
        replay = Replay(plan, history, seconds)
        replay.reach(epoch, journal)
        state = {name: array.copy() for name, array in replay.loop.state.items()}
        if not epoch:  # only the first loss can vouch for the first weights
            replay.train_to(min(1, len(history.losses)))
    return state
