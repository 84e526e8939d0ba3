"""Trying a trained network in its world, on episodes that training did not see."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

from hebblab.plugin import AnyRule, AnyWorld, Moment, State, chance


def played(
    rule: AnyRule, state: State, world: AnyWorld, seed: int, number: int = 0
) -> Iterator[Moment]:
    """The test episode with this number. It is the same for every run with this seed."""
    rng = chance.generator(seed, chance.Purpose.SPLIT, number)
    return world.episode(partial(rule.step, state), rng)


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
