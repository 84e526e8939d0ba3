"""Continuous-time recurrent networks, a whole population at a time. It knows no learning rule.

A genome is all of a network's arrays, end to end. The kernels take a padded row for each of its
numbers, with a column for each network, so that one vector holds the same unit of many networks.
"""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import AnyWorld, Floats, activations, algebra, kernel, primitive

Rows = NDArray[np.int32]

_TAU, _THETA, _START, _LINKS_END = range(4)
_LOGISTIC = activations.transfer("logistic")
_SCRIPT_VALUES = 1 << 22
"""The most actions that are held at once, unless one vector of networks has more."""


class Wiring(NamedTuple):
    """Where each unit finds its numbers in a genome. Segments and sides share them."""

    units: Rows
    """For each unit: its τ, its θ, its first activation, and the end of its links."""
    links: Rows
    """For each connection: its weight, and its sender. The inputs follow the units."""
    motors: Rows
    """For each action: its unit, its gain and its offset."""


def wired(places: Mapping[str, NDArray[np.int64]], segments: int) -> Wiring:
    """The wiring of a chain, from the place in the genome of each number in each array."""
    sides, size = places["y0"].shape
    number = np.arange(segments * sides * size).reshape(segments, sides, size)
    units, links, motors = [], list[tuple[int, ...]](), list[tuple[int, ...]]()
    for segment, side in product(range(segments), range(sides)):
        senders = {
            "W": number[segment, side],
            "W_in": number.size + np.arange(places["W_in"].shape[1]),
            "W_cross": number[segment, sides - 1 - side],
        }
        if segment > 0:
            senders["W_head"] = number[segment - 1, side]
        if segment < segments - 1:
            senders["W_tail"] = number[segment + 1, side]
        for i in range(size):
            for name in filter(places.__contains__, senders):
                links += zip(places[name][i], senders[name], strict=True)
            units.append((places["tau"][i], places["theta"][i], places["y0"][side, i], len(links)))
        last = number[segment, side, -len(places["gain"]) :]
        motors += zip(last, places["gain"], places["offset"], strict=True)
    return Wiring(*(np.array(rows, np.int32) for rows in (units, links, motors)))


class Networks:
    """Networks with one wiring, a row of `genomes` for each, and steps of `seconds`."""

    def __init__(self, wiring: Wiring, genomes: Floats, seconds: float) -> None:
        self.wiring, self.count = wiring, len(genomes)
        self._genes = algebra.padded(genomes.T)
        self.arrays = (*wiring, self._genes, seconds)

    def first(self) -> Floats:
        """The activations at the start of an episode."""
        return self._genes[self.wiring.units[:, _START]]

    def play(self, script: Floats, y: Floats) -> Floats:
        """Move the activations on by a step for each row of inputs, and give the actions."""
        actions = np.empty((len(script), len(self.wiring.motors), y.shape[1]), np.float32)
        _play(*self.arrays, y, np.array(script, np.float32), actions)
        return actions[..., : self.count]

    def step(self, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        """One step of the first network."""
        y = self.first()
        if carried is not None:
            y[:, 0] = carried
        action = self.play(row[None], y)[0, :, 0]
        return y[:, 0].copy(), action.copy()


def rewards(wiring: Wiring, genomes: Floats, world: AnyWorld, seed: int) -> NDArray[np.float64]:
    """What each network earns in the same episode, by the quickest way that the world offers."""
    script, seconds = world.script(), float(world.step_seconds)
    inputs = world.sizes[0]
    if script is not None:
        _check(world, "script", script, (world.steps, inputs))
        most = algebra.width(_SCRIPT_VALUES // (len(script) * len(wiring.motors)) + 1)
        some = (
            Networks(wiring, genomes[k : k + most], seconds) for k in range(0, len(genomes), most)
        )
        totals = np.hstack([world.rewards(nets.play(script, nets.first())) for nets in some])
        _check(world, "rewards", totals, (len(genomes),))
        return totals
    if copies := world.copies(np.random.default_rng(seed), len(genomes)):
        nets, earned = Networks(wiring, genomes, seconds), algebra.padded_zeros(len(genomes))
        _check(world, "copies", copies.state, (max(inputs, len(copies.state)), len(earned)))
        place = copies.pointer, copies.constants, copies.state, inputs, world.steps
        _act(*nets.arrays, nets.first(), *place, earned)
        return earned[: len(genomes)].astype(np.float64)
    agents = (Networks(wiring, genome[None], seconds).step for genome in genomes)
    episodes = (world.episode(agent, np.random.default_rng(seed)) for agent in agents)
    return np.array([sum(moment.reward for moment in episode) for episode in episodes])


def _check(world: AnyWorld, method: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    """The kernels would read past the end of an array that is too small."""
    if np.shape(array) != shape:
        fault = f"must give an array of the shape {shape}, but gave {np.shape(array)}"
        raise TypeError(f"{type(world).__name__}.{method} {fault}")


@primitive(inline=True)
def _fire(units: Rows, genes: Floats, y: Floats, sent: Floats) -> None:
    """Each unit sends logistic(y − θ)."""
    v = algebra.vectors
    for i in range(len(units)):
        for at in range(0, y.shape[1], v.LANES):
            above = v.load(y, (i, at)) - v.load(genes, (units[i, _THETA], at))
            v.store(sent, (i, at), activations.output(_LOGISTIC, above))


@primitive(inline=True)
def _advance(
    wiring: Wiring, genes: Floats, seconds: float, y: Floats, sent: Floats, actions: Floats
) -> None:
    """One Euler step of τ dy/dt = −y + Σ w × what is sent."""
    v, (units, links, motors), first = algebra.vectors, wiring, 0
    for i in range(len(units)):
        end = units[i, _LINKS_END]
        for at in range(0, y.shape[1], v.LANES):
            now, tau = v.load(y, (i, at)), v.load(genes, (units[i, _TAU], at))
            pull = 0.0 - now
            for k in range(first, end):
                pull += v.load(genes, (links[k, 0], at)) * v.load(sent, (links[k, 1], at))
            v.store(y, (i, at), now + v.where(tau > seconds, seconds / tau, 1.0) * pull)
        first = end
    _fire(units, genes, y, sent)
    for k in range(len(motors)):
        for at in range(0, y.shape[1], v.LANES):
            gain, offset = v.load(genes, (motors[k, 1], at)), v.load(genes, (motors[k, 2], at))
            v.store(
                actions, (k, at), gain * (2.0 * v.load(sent, (motors[k, 0], at)) - 1.0) + offset
            )


@kernel
def _play(
    units: Rows,
    links: Rows,
    motors: Rows,
    genes: Floats,
    seconds: float,
    y: Floats,
    script: Floats,
    actions: Floats,
) -> None:
    v, sent = algebra.vectors, np.empty((len(y) + script.shape[1], y.shape[1]), np.float32)
    _fire(units, genes, y, sent)
    for t in range(len(script)):
        for k in range(script.shape[1]):
            for at in range(0, y.shape[1], v.LANES):
                v.store(sent, (len(y) + k, at), v.splat(script[t, k]))
        _advance(Wiring(units, links, motors), genes, seconds, y, sent, actions[t])


@kernel
def _act(
    units: Rows,
    links: Rows,
    motors: Rows,
    genes: Floats,
    seconds: float,
    y: Floats,
    advance: Callable[[Floats, Floats, Floats, Floats], int],
    constants: Floats,
    state: Floats,
    inputs: int,
    steps: int,
    earned: Floats,
) -> None:
    v, sent = algebra.vectors, np.empty((len(y) + inputs, y.shape[1]), np.float32)
    actions = np.empty((len(motors), y.shape[1]), np.float32)
    _fire(units, genes, y, sent)
    for _ in range(steps):
        for k in range(inputs):
            for at in range(0, y.shape[1], v.LANES):
                v.store(sent, (len(y) + k, at), v.load(state, (k, at)))
        _advance(Wiring(units, links, motors), genes, seconds, y, sent, actions)
        if not advance(constants, state, actions, earned):
            return
