"""What a peer is, and the list of them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Peer:
    """`prepare(workload)` gives the function that is timed, which trains from the start."""

    name: str
    prepare: Callable
    by_hand: bool
    """It is code written and tuned for the workload, and not a ready-made library."""
    slow: bool
    """It does the workload's `short` part, and its time is scaled up."""
    same_rule: bool
    """It learns by the workload's very rule, so its score must agree with ours."""


PEERS = defaultdict(list)


def peer(family, name, *, by_hand=False, slow=False, same_rule=True, **options):
    """Enter the decorated function, called with `options`, for a family of workloads."""

    def enter(prepare):
        PEERS[family].append(Peer(name, partial(prepare, **options), by_hand, slow, same_rule))
        return prepare

    return enter
