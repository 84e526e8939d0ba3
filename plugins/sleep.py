"""What a Hopfield network can do with the states that it falls into from random ones."""

import numpy as np

from hebblab.plugin import Floats

from .hopfield_recall import relax


def attractors(W: Floats, probes: int, max_sweeps: int, rng: np.random.Generator) -> Floats:
    """Where each of so many random states settles."""
    starts = rng.choice(np.array([-1, 1], np.float32), (probes, len(W)))
    return relax(W, starts, max_sweeps, seed=int(rng.integers(2**63))).states


def unlearn(W: Floats, dreams: int, rate: float, max_sweeps: int, rng: np.random.Generator) -> None:
    """Weaken one attractor after another (Hopfield, Feinstein and Palmer, 1983)."""
    for _ in range(dreams):
        s = attractors(W, 1, max_sweeps, rng)[0]
        W -= np.outer(np.float32(rate / len(W)) * s, s)
        np.fill_diagonal(W, 0)


def pseudo_items(W: Floats, probes: int, max_sweeps: int, rng: np.random.Generator) -> Floats:
    """The distinct attractors that the probes find (Robins and McCallum, 1998).

    A state and its opposite are one. With no weights every state is stable, and none is a memory.
    """
    if not (probes and W.any()):
        return np.empty((0, len(W)), np.float32)
    found = attractors(W, probes, max_sweeps, rng)
    return np.unique(found * found[:, :1], axis=0)
