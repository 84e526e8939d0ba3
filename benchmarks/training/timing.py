"""Timing hebblab and its peers in turn, so that a drifting machine slows them all alike."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from time import perf_counter

import numpy as np

from . import ours
from .peers import PEERS, Peer

ROUND_SECONDS = 0.1
"""A quick contender is run again and again for about this long in each round."""
TOLERANCE = 0.03
"""How far apart, relatively, two scores of the same rule may be, unless the workload says."""


@dataclass
class Timing:
    """One contender's score, and its best time for the whole workload. Ours has no `peer`."""

    peer: Peer | None
    score: float
    our_score: float
    """What hebblab scores on the same part of the work."""
    seconds: float = math.inf


@dataclass
class Comparison:
    """All the timings of one workload."""

    name: str
    ours: Timing
    tolerance: float
    peers: list[Timing] = field(default_factory=list)
    sgemm_share: float | None = None

    def fastest(self, by_hand):
        """The fastest hand-tuned peer, or the fastest ready-made library, if there is one."""
        timings = [timing for timing in self.peers if timing.peer.by_hand == by_hand]
        return min(timings, key=lambda timing: timing.seconds, default=None)

    def disagreements(self):
        """The peers that follow the same rule as ours, and yet score otherwise."""
        return [
            timing
            for timing in self.peers
            if timing.peer.same_rule
            and not math.isclose(timing.score, timing.our_score, rel_tol=self.tolerance)
        ]


def clocked(run: Callable):
    """The result of `run`, and the seconds that it took."""
    begin = perf_counter()
    result = run()
    return result, perf_counter() - begin


def compare(name, build, *, only=(), rounds=5, shuffle=False):
    """Time one workload. With `shuffle`, hebblab alone shuffles, so the scores may differ."""
    build = cache(build)
    full = build(part=1.0)

    @cache
    def our_score(part):
        workload = build(part=part)
        return float(workload.score(ours.prepare(workload, shuffle)()[0]))

    tolerance = math.inf if shuffle else getattr(full, "tolerance", TOLERANCE)
    comparison = Comparison(name, Timing(None, our_score(1.0), our_score(1.0)), tolerance)
    turns = [(comparison.ours, ours.prepare(full, shuffle), 1.0)]
    for peer in PEERS[full.family]:
        if only and not peer.name.startswith(tuple(only)):
            continue
        part = full.short if peer.slow else 1.0
        try:
            run = peer.prepare(build(part=part))
        except ImportError as error:
            print(f"{name}: {peer.name} is left out: {error}", file=sys.stderr)
            continue
        # This first run also compiles.
        comparison.peers.append(Timing(peer, float(build(part=part).score(run())), our_score(part)))
        turns.append((comparison.peers[-1], partial(clocked, run), part))

    sgemm = Timing(None, 0.0, 0.0)
    flops = getattr(full, "flops", None)
    if flops:
        a, b, out = np.ones((3, 1024, 1024), np.float32)
        turns.append((sgemm, partial(clocked, partial(np.dot, a, b, out)), 2 * 1024**3 / flops))
    for _ in range(rounds):
        for timing, run, part in turns:
            timing.seconds = min(timing.seconds, _mean_seconds(run) / part)
    if flops:
        comparison.sgemm_share = sgemm.seconds / comparison.ours.seconds
    return comparison


def _mean_seconds(run):
    times, until = [], perf_counter() + ROUND_SECONDS
    while not times or perf_counter() < until:
        times.append(run()[1])
    return sum(times) / len(times)
