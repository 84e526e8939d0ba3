"""ART1: adaptive resonance for binary patterns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epochs,
    Floats,
    Patterns,
    Prediction,
    Report,
    State,
    algebra,
    chance,
    hookimpl,
    kernel,
    primitive,
)

from . import prototype_figures
from .resonance import SLACK, ClusteringParams, Lesson, Resonance, Search

vectors = algebra.vectors
LANES = vectors.LANES

_TIE = 1 + 2e-7
"""Choice values that are equal on paper differ by less than this factor, from rounded weights."""


class Art1Params(ClusteringParams):
    vigilance: float = Field(0.6, gt=0, le=1)
    """ρ: the least share of a pattern's ones that a unit's template must have."""
    L: float = Field(2.0, gt=1, le=1e6)
    """The larger it is, the more a unit's choice value favours a large overlap to a close one."""


class Art1(Resonance[Art1Params]):
    """ART1 with fast learning (Carpenter and Grossberg, 1987).

    Unit j has bottom-up weights bⱼ, in `W_up`, and a top-down template tⱼ, in `W_down`. For a
    binary pattern s, the units are tried by falling bⱼ · s, and of equal ones the first. With |s|
    for the number of ones, the first unit that resonates learns:

        x = s ∧ tⱼ        resonance: |x| ≥ ρ |s|        tⱼ = x        bⱼ = L x / (L − 1 + |x|)

    If none does, a new unit learns x = s. Unused units do not compete, unless they are typed in. A
    pattern of all zeros resonates only with an empty template. The outputs are bⱼ · s, and
    `train_loss` is the fraction of patterns that changed a weight. An epoch with none ends the run.
    """

    name = "art1"
    Params = Art1Params
    figures = prototype_figures.templates
    tasks = ("clustering",)
    tuning = ({"vigilance": 0.4}, {"vigilance": 0.8})
    predict_params = ("reject",)

    @property
    def coding(self) -> Coding:
        return Coding(inputs="binary", scale="none")

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W_up": ("units", "inputs"), "W_down": ("units", "inputs")}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        units, lesson = len(state["W_up"]), self.lesson(data, epochs)
        net = self._network(state, self.room(units, data, epochs))
        done = _train(net, units, self.params.L, lesson)
        units = int(lesson.units[done - 1])
        state["W_up"], state["W_down"] = net.up[:units].copy(), net.down[:units].copy()
        return lesson.report(done, lesson.changes)

    def search(self, state: State, inputs: Floats) -> Search:
        units = len(state["W_up"])
        found = Search.blank(len(inputs), units)
        _search(self._network(state, units), algebra.read_only(inputs), found)
        return found

    def predict(self, state: State, data: Patterns) -> Prediction:
        found = self.search(state, data.inputs)
        return found.clusters(data.inputs, state["W_down"], self.params.reject)

    def _network(self, state: State, room: int) -> Network:
        units, inputs = state["W_up"].shape
        up, down = np.zeros((2, room, inputs), np.float32)
        up[:units], down[:units] = state["W_up"], state["W_down"]
        packed = algebra.padded_zeros(algebra.width(room) // LANES, inputs, LANES)
        packed[np.arange(units) // LANES, :, np.arange(units) % LANES] = down[:units]
        values = algebra.padded_zeros(inputs + LANES)
        ones = algebra.Sparse(values, np.zeros(len(values), np.int32))
        return Network(up, down, packed, self.params.vigilance, ones, algebra.padded_zeros(room))


class Network(NamedTuple):
    """The weights, with room for more units, and room to work in."""

    up: Floats
    down: Floats
    packed: Floats
    """The templates again, with a unit in each lane of a vector."""
    vigilance: float
    ones: algebra.Sparse
    overlaps: Floats


@primitive(inline=True)
def _choice(b: Floats, ones: algebra.Places) -> float:
    """b · s, summed in float64 to keep ties."""
    total = 0.0
    for i in ones:
        total += b[i]
    return total


@primitive
def _resonate(net: Network, units: int, s: Floats) -> tuple[int, int]:
    """The unit that resonates first, or −1, and |s|. It leaves the places of s's ones in `ones`."""
    ones = algebra.nonzeros(net.ones.values, net.ones.places, s).places
    needed = (net.vigilance - min(SLACK, net.vigilance / 2)) * len(ones)
    winner, best = -1, 0.0
    for block in range((units + LANES - 1) // LANES):
        a = b = c = d = vectors.zeros(1)
        for i in ones:
            a, b, c, d = b, c, d, a + vectors.load(net.packed, (block, i, 0))
        overlaps = (a + b) + (c + d)
        if vectors.largest(overlaps) < needed:
            continue
        vectors.store(net.overlaps, block * LANES, overlaps)
        for j in range(block * LANES, min(units, (block + 1) * LANES)):
            if net.overlaps[j] >= needed and (len(ones) or not _size(net.down[j])):
                choice = _choice(net.up[j], ones)
                if winner < 0 or choice > best * _TIE:
                    winner, best = j, choice
    return winner, len(ones)


@primitive(inline=True)
def _size(template: Floats) -> np.float32:
    return algebra.dot(template, template)


@kernel
def _train(net: Network, units: int, L: float, lesson: Lesson) -> int:
    """Returns the number of epochs trained."""
    for epoch in range(len(lesson.changes)):
        if lesson.shuffle:
            chance.permute(lesson.order, lesson.seed, lesson.first + epoch)
        for p in lesson.order:
            s = lesson.inputs[p]
            j = _resonate(net, units, s)[0]
            if j < 0 and units == len(net.up):
                continue
            new = j < 0
            j, units = units if new else j, units + new
            b, t, differences = net.up[j], net.down[j], 0
            size = algebra.dot(s, s if new else t)
            scale = np.float32(L / (L - 1 + size))
            for i in range(len(s)):
                x = s[i] if new else s[i] * t[i]
                differences += (t[i] != x) | (b[i] != scale * x)
                t[i], b[i] = x, scale * x
            if new or differences:
                lesson.changes[epoch] += 1
                for i in range(len(s)):
                    net.packed[j // LANES, i, j % LANES] = t[i]
        lesson.units[epoch] = units
        if not lesson.changes[epoch]:
            return epoch + 1
    return len(lesson.changes)


@kernel
def _search(net: Network, inputs: Floats, found: Search) -> None:
    for p in range(len(inputs)):
        winner, count = _resonate(net, len(net.up), inputs[p])
        found.winners[p] = winner
        found.changing[p] = winner < 0 or net.overlaps[winner] < _size(net.down[winner])
        for j in range(len(net.up)):
            found.choices[p, j] = _choice(net.up[j], net.ones.places[:count])


@hookimpl
def hebblab_rules() -> list[type[Art1]]:
    return [Art1]
