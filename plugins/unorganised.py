"""Turing's B-type unorganised machines."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import (
    Chart,
    Coding,
    Epoch,
    Field,
    Figure,
    Floats,
    Params,
    Patterns,
    Rule,
    Scene,
    State,
    charts,
    hookimpl,
    kernel,
    primitive,
)

Words = NDArray[np.uint64]
"""A row for each unit, with one bit for each pattern."""
Senders = NDArray[np.int64]
"""A row for each unit and then each output: the lines that it hears. Line 0 is always 1, and stands
for no connection. The inputs follow it, and then the units."""

_MOST_FLIPS = 3


class UnorganisedParams(Params):
    units: int = Field(40, ge=1, le=2000)
    """The NAND units between the inputs and the outputs."""
    fan_in: int = Field(2, ge=1, le=100)
    """The most connections into a unit that are switched on at once. Turing's units have 2."""
    ticks: int = Field(5, ge=1, le=1000)
    """The beats of the clock before the outputs are read."""
    trials: int = Field(2000, ge=1, le=1_000_000)
    """The changes that are tried in an epoch."""


class Unorganised(Rule[UnorganisedParams, Patterns]):
    """NAND units, wired at random and organised by switching their connections (Turing, 1948).

    Every unit has a connection from each input and each unit, and every output has one from each
    unit. A weight of 1 is a connection that is switched on, and passes its signal. One of 0 is
    switched off, and always gives 1, which a NAND ignores. The units start at 0, the inputs are
    held, and at each of `ticks` beats all the units change together:

        unit = not (all that it hears is 1)

    Then the outputs do the same. Loops are allowed, and a unit that hears nothing gives 0.

    The search switches one to three connections off, or moves them to other senders, and keeps the
    change unless more outputs are wrong. So it drifts over level ground, which is how it escapes.
    `train_loss` is the number of wrong outputs for each pattern at an epoch's end. With none, the
    run ends. Among several outputs that are 1, the first wins.

    Turing's own switches invert what they pass. That turns every unit into an OR, and a network of
    ORs cannot compute XOR, so here they pass it unchanged.
    """

    name = "unorganised"
    Params = UnorganisedParams
    target_kinds = ("classes", "units")
    loss_name = "wrong_bits"
    coding = Coding(inputs="binary", single_output=True)
    presentation = None
    prunable = True
    removable = ("units",)

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W_in": ("units", "inputs"), "W": ("units", "units"), "W_out": ("outputs", "units")}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        """Beside the switches, two bits for each line and pattern, and an epoch's trials."""
        lines, p = 1 + inputs + self.params.units + outputs, self.params
        search = lines * patterns // 4 + 48 * _MOST_FLIPS * p.trials
        return super().state_bytes(inputs, outputs, patterns) + search

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        (_, inputs), (_, outputs), p = data.inputs.shape, data.targets.shape, self.params
        receivers = np.arange(p.units + outputs).repeat(p.fan_in)
        return self._switches(self._drawn(receivers, inputs, rng).reshape(-1, p.fan_in), inputs)

    def _drawn(
        self, receivers: NDArray[np.int64], inputs: int, rng: np.random.Generator
    ) -> Senders:
        """A random line for each: seldom none, and else as often an input as a unit."""
        units, count = self.params.units, len(receivers)
        outside = (receivers < units) & (rng.random(count) < 0.5)
        lines = np.where(
            outside, rng.integers(inputs, size=count), inputs + rng.integers(units, size=count)
        )
        return np.where(rng.random(count) < 0.1, 0, 1 + lines)

    def _switches(self, senders: Senders, inputs: int) -> State:
        units = self.params.units
        on = np.zeros((len(senders), 1 + inputs + units), np.float32)
        np.put_along_axis(on, senders, 1, axis=1)
        inner, outer = on[:units, 1:], on[units:, 1:]
        arrays = {"W_in": inner[:, :inputs], "W": inner[:, inputs:], "W_out": outer[:, inputs:]}
        return {name: array.copy() for name, array in arrays.items()}

    def _senders(self, state: State) -> Senders:
        """A machine that was typed in may have more than `fan_in` connections into a unit."""
        deaf = np.zeros((len(state["W_out"]), state["W_in"].shape[1]))
        on = np.block([[state["W_in"], state["W"]], [deaf, state["W_out"]]]) != 0
        senders = np.zeros((len(on), max(self.params.fan_in, on.sum(axis=1).max())), np.int64)
        receivers, lines = on.nonzero()
        senders[receivers, on.cumsum(axis=1)[on] - 1] = 1 + lines
        return senders

    def _lines(self, inputs: Floats) -> Words:
        """Two copies of every line, for this beat and the next."""
        held = _packed(np.column_stack([np.ones(len(inputs), bool), inputs > 0.5]))
        lines = np.zeros((2, len(held) + self.params.units, held.shape[1]), np.uint64)
        lines[:, : len(held)] = held
        return lines

    def train_epoch(self, state: State, data: Patterns, epoch: Epoch) -> Mapping[str, float]:
        p, rng, senders, inputs = (
            self.params,
            epoch.rng(),
            self._senders(state),
            data.inputs.shape[1],
        )
        slots = rng.integers(senders.size, size=p.trials * _MOST_FLIPS)
        changes = np.stack([slots, self._drawn(slots // senders.shape[1], inputs, rng)], axis=1)
        flips = rng.integers(1, _MOST_FLIPS + 1, size=p.trials)
        targets = _packed(data.targets > sum(self.problem.levels) / 2)
        changes = changes.reshape(p.trials, _MOST_FLIPS, 2)
        wrong = _search(senders, self._lines(data.inputs), p.ticks, targets, changes, flips)
        state |= self._switches(senders, inputs)
        return {"train_loss": wrong / len(data), "settled": not wrong}

    def predict(self, state: State, data: Patterns) -> Floats:
        lines = self._lines(data.inputs)
        outputs = np.empty((len(state["W_out"]), lines.shape[2]), np.uint64)
        _run(self._senders(state), lines, self.params.ticks, outputs)
        bits = np.unpackbits(outputs.view(np.uint8), axis=1, count=len(data))
        return np.array(self.problem.levels, np.float32)[bits.T]

    def figures(self, scene: Scene) -> Mapping[str, Figure]:
        return {"circuit": Figure("The circuit", partial(self._circuit, scene))}

    def _circuit(self, scene: Scene) -> Chart:
        """Each unit stands as far from the outputs as its shortest path to them is long."""
        senders, inputs, units = (
            self._senders(scene.state),
            len(scene.inputs.names),
            self.params.units,
        )
        names = ["", *scene.inputs.names, *(f"unit {k}" for k in range(units))]
        names += [f"output {name}" for name in scene.outputs.names]
        columns, wires = [[*range(1 + inputs + units, len(names))]], []
        for _ in range(self.params.ticks + 1):
            new = [(a, b) for b in columns[-1] for a in senders[b - 1 - inputs].tolist() if a]
            known = {node for column in columns for node in column}
            columns.append(sorted({a for a, _ in new if a > inputs} - known))
            wires += new
        columns = [*filter(None, columns), sorted({a for a, _ in wires if a <= inputs})]
        # The columns are staggered, so that a wire which skips one does not pass through its unit.
        at = {
            node: (-k, -(row + 0.2 + (0.3 + 0.37 * k * k) % 0.6) / len(column))
            for k, column in enumerate(columns)
            for row, node in enumerate(column)
        }
        ends = np.array([at[a] + at[b] for a, b in wires], float).reshape(-1, 4)
        kinds = {True: "onwards", False: "back or across"}
        x, y = charts.axis("x", None, (0.6 - len(columns), 0.4)), charts.axis("y", None, (-1, 0))
        nodes = charts.records(
            x=[place[0] for place in at.values()],
            y=[place[1] for place in at.values()],
            name=[names[node] for node in at],
        )
        lines = charts.records(
            **dict(zip(("x", "y", "x2", "y2"), ends.T, strict=True)),
            runs=[kinds[a < b] for a, _, b, _ in ends.tolist()],
        )
        wire = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
        return {
            "description": "The connections that are switched on and can reach an output in time. "
            "The inputs are on the left, and the outputs on the right. The rest are NAND units.",
            "width": min(900, 110 * len(columns)),
            "height": min(900, 160 + 36 * max(map(len, columns))),
            "encoding": {"x": x, "y": y},
            "layer": [
                {
                    "data": lines,
                    "mark": {"type": "rule", "strokeWidth": 1.2},
                    "encoding": wire | {"color": charts.colours("runs", None, kinds.values())},
                },
                {"data": nodes, "mark": {"type": "circle", "style": "solid", "size": 120}},
                {
                    "data": nodes,
                    "mark": {"type": "text", "dy": -13, "limit": 100},
                    "encoding": {"text": {"field": "name"}},
                },
            ],
        }


def _packed(bits: NDArray[np.bool_]) -> Words:
    """From a row for each pattern. The bits after the last pattern are 0."""
    padded = np.pad(bits.T, ((0, 0), (0, -len(bits) % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)


@primitive(inline=True)
def _nand(senders: Senders, unit: int, lines: Words, word: int) -> np.uint64:
    heard = lines[0, word]
    for k in range(senders.shape[1]):
        heard &= lines[senders[unit, k], word]
    return heard ^ lines[0, word]  # type: ignore[no-any-return]


@kernel
def _run(senders: Senders, lines: Words, ticks: int, outputs: Words) -> None:
    units, words = len(senders) - len(outputs), lines.shape[2]
    first = lines.shape[1] - units
    for tick in range(ticks + 1):
        before, after = lines[(tick + 1) % 2], lines[tick % 2]
        for unit in range(units):
            for word in range(words):
                after[first + unit, word] = (
                    _nand(senders, unit, before, word) if tick else np.uint64(0)
                )
    for output in range(len(outputs)):
        for word in range(words):
            outputs[output, word] = _nand(senders, units + output, lines[ticks % 2], word)


@primitive
def _wrong(senders: Senders, lines: Words, ticks: int, targets: Words, outputs: Words) -> int:
    _run(senders, lines, ticks, outputs)
    count = 0
    for output in range(len(outputs)):
        for word in range(outputs.shape[1]):
            bits = outputs[output, word] ^ targets[output, word]
            while bits:
                count, bits = count + 1, bits & (bits - np.uint64(1))
    return count


@kernel
def _search(
    senders: Senders,
    lines: Words,
    ticks: int,
    targets: Words,
    changes: NDArray[np.int64],
    flips: NDArray[np.int64],
) -> int:
    """A trial makes its first `flips` changes: each is a slot of `senders`, and a new line."""
    outputs, slots = np.empty_like(targets), senders.reshape(-1)
    least = _wrong(senders, lines, ticks, targets, outputs)
    for trial in range(len(flips)):
        if not least:
            break
        for k in range(flips[trial]):
            slot = changes[trial, k, 0]
            slots[slot], changes[trial, k, 1] = changes[trial, k, 1], slots[slot]
        wrong = _wrong(senders, lines, ticks, targets, outputs)
        if wrong <= least:
            least = wrong
            continue
        for k in range(flips[trial] - 1, -1, -1):
            slots[changes[trial, k, 0]] = changes[trial, k, 1]
    return least


@hookimpl
def hebblab_rules() -> list[type[Unorganised]]:
    return [Unorganised]
