"""Training a run again, to reach the weights that it had at an earlier epoch."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hebblab.errors import BadInput, Conflict, TooLarge
from hebblab.plugin import State
from hebblab.training.plan import Plan
from hebblab.training.provenance import provenance
from hebblab.training.run import loop_for

_CAUSES = {
    "source_hash": "the rule's code has changed",
    "libraries": "the libraries' versions have changed",
    "cpu": "this is another kind of processor",
    "split_hash": "the data or their split have changed",
}


@dataclass(frozen=True)
class History:
    """What a run recorded, against which its replay is checked."""

    losses: NDArray[np.float64]
    provenance: Mapping[str, Any]

    def require(self, epoch: int) -> None:
        """Refuse an epoch that the run has not reached."""
        if not 0 <= epoch <= len(self.losses):
            saved = f"this run has saved {len(self.losses):,} epochs"
            raise BadInput("epoch", f"{saved}, so it has no epoch {epoch:,}. Ask for one of those.")


class Replay:
    """The run's own loop from epoch 0, with no scoring and no stops. It gives up at `seconds`."""

    def __init__(self, plan: Plan, history: History, seconds: float = math.inf) -> None:
        self.plan, self.history = plan, history
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self.loop = loop_for(plan, plan.data.selections["train"].encoded(plan.data.encoding).data)

    def train_to(self, epoch: int) -> None:
        """Go on to the end of this epoch, and check each loss on the way."""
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
            pace = progress.seconds / progress.epoch if progress.seconds > 1 else 0.0
            self.check_time(pace * (epoch - progress.epoch))

    def check_time(self, still_needed: float = 0.0) -> None:
        """Refuse as soon as it is clear that the time will not do."""
        if time.monotonic() + still_needed > self._deadline:
            raise TooLarge(
                "epoch",
                f"replaying that far would take over {self._seconds:g} s, this lab's limit. Ask "
                "for an earlier epoch, or replay the run's spec on your own machine, where there "
                "is no limit, with `hebblab arithmetic SPEC` or `hebblab.train(spec)`.",
            )

    def _differs(self, how: str) -> Conflict:
        now, then = provenance(self.plan), self.history.provenance
        causes = [cause for key, cause in _CAUSES.items() if then.get(key) != now[key]]
        cause = " and ".join(causes) or "the run moved between processors, or its rule is erratic"
        return Conflict(
            f"The replay does not reproduce this run: {how}. The likely cause is that {cause}. "
            "Clone the run, and look at the clone."
        )


def weights_at(plan: Plan, history: History, epoch: int, seconds: float = math.inf) -> State:
    """The weights at the end of an epoch, counting from 1. Epoch 0 is before training."""
    history.require(epoch)
    with threadpool_limits(1):
        replay = Replay(plan, history, seconds)
        replay.train_to(epoch)
        weights = {name: replay.loop.state[name].copy() for name in plan.rule.weights}
        if not epoch:  # only the first loss can vouch for the first weights
            replay.train_to(min(1, len(history.losses)))
    return weights
