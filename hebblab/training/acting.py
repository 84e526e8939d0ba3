"""Trying a trained network in its world, on episodes that training did not see."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

import numpy as np

from hebblab.plugin import AnyRule, AnyWorld, Moment, State, chance


def chances(seed: int, number: int) -> np.random.Generator:
    """Those of the test episode with this number. They are the same for all runs with this seed."""
    return chance.generator(seed, chance.Purpose.SPLIT, number)


def played(
    rule: AnyRule, state: State, world: AnyWorld, seed: int, number: int = 0
) -> Iterator[Moment]:
    """The test episode with this number."""
    return world.episode(partial(rule.step, state), chances(seed, number))


def scores(
    rule: AnyRule, state: State, world: AnyWorld, episodes: int, seed: int
) -> dict[str, float]:
    """`test_reward` and the world's own measures, each as a mean over the episodes that have it."""
    found: dict[str, list[float]] = {}
    for number in range(episodes):
        reward = sum(moment.reward for moment in played(rule, state, world, seed, number))
        for name, value in {**world.measures(), "test_reward": reward}.items():
            found.setdefault(name, []).append(float(value))
    return {name: fmean(values) for name, values in found.items()}
