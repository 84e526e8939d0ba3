"""Kosko's bidirectional associative memory."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import (
    Coding,
    Epochs,
    Floats,
    Params,
    Patterns,
    Prediction,
    Report,
    Review,
    Rule,
    State,
    algebra,
    hookimpl,
    kernel,
    primitive,
)

from . import weight_figures
from .hopfield import numbered

vectors = algebra.vectors

_MOST_SWEEPS = 1000
"""Recall always settles, unless rounding upsets the ties of weights that are typed in."""


class Bam(Rule[Params, Patterns]):
    """Two layers of ±1 units that recall each other (Kosko, 1988).

    The pairs of inputs x and targets y are stored in one epoch, adding to the weights that are
    there, which start at 0. Recall starts with a cue in one layer, and 0 in the other. The layers
    then update in turn until nothing changes, and the energy E never rises:

        ΔW = Σ y xᵀ        y = sign(W x)        x = sign(Wᵀ y)        E = −yᵀ W x

    A unit whose net input is 0 keeps its value. An unknown unit starts at 0, and is reported as
    off if it stays there. The loss is the share of the pairs' bits that would change at once.

    A request to predict recalls targets or, with `backward: true`, inputs from cues for targets.
    Each side comes back in its own coding. For a table, list the target columns in `data.target`.
    """

    name = "bam"
    connections = ("W",)
    figures = weight_figures.pairs
    tasks = ("association",)
    epochs = 1

    @property
    def coding(self) -> Coding:
        return Coding(inputs="bipolar", scale="none")

    @property
    def loss_name(self) -> str:
        return "unstable_bits"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("outputs", "inputs")}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        return 4 * 3 * (inputs * outputs + patterns * (inputs + outputs))

    @property
    def presentation(self) -> Literal["given"]:
        return "given"

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        return {"W": np.zeros((data.targets.shape[1], data.inputs.shape[1]), np.float32)}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        state["W"] += _bipolar(data.targets).T @ data.inputs
        return Report({"train_loss": np.array([self.loss(state, data)])}, settled=True)

    def predict(self, state: State, data: Patterns) -> Prediction:
        return _recall(state["W"], data.inputs, self.problem.levels[0])

    def predict_backward(self, state: State, data: Patterns) -> Prediction:
        return _recall(state["W"].T, data.inputs, -1.0)

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        return {"nets": state["W"] @ pattern.inputs[0]}

    def loss(self, state: State, data: Patterns) -> float:
        bits = data.inputs.size + data.targets.size
        return float(_unstable_bits(state["W"], data).sum() / bits)

    def review(self, state: State, data: Patterns) -> Review:
        stable = _unstable_bits(state["W"], data) == 0
        notice = (
            f"Not every stored pair is stable. Counting from 1, stable: {numbered(stable)}; "
            f"unstable: {numbered(~stable)}. Store fewer pairs, or ones less alike."
        )
        return Review({"stable_patterns": float(stable.sum())}, () if stable.all() else (notice,))


def _bipolar(rows: Floats) -> Floats:
    return np.where(rows > 0, np.float32(1), np.float32(-1))


def _unstable_bits(W: Floats, pairs: Patterns) -> NDArray[np.int64]:
    X, Y = pairs.inputs, _bipolar(pairs.targets)
    counts: NDArray[np.int64] = (X @ W.T * Y < 0).sum(axis=1) + (Y @ W * X < 0).sum(axis=1)
    return counts


def _recall(W: Floats, cues: Floats, off: float) -> Prediction:
    """The first pass each way is one product for all cues. After that, few units change."""
    y_nets = cues @ W.T
    y = np.sign(y_nets)
    energy, sweeps = np.empty(len(cues)), np.empty(len(cues), np.int64)
    x = algebra.read_only(np.ascontiguousarray(cues, np.float32))
    _relax(_layer(W.T), _layer(W), x, y @ W, y, y_nets, energy, sweeps)
    np.greater(y, 0, out=y)
    y *= 1 - off
    y += off
    return Prediction(y, details={"energy": energy, "sweeps": sweeps})


class _Layer(NamedTuple):
    """Padded room for one layer. Row i of `sent` holds unit i's outgoing weights."""

    sent: Floats
    states: Floats
    nets: Floats
    changes: Floats
    places: algebra.Places


def _layer(sent: Floats) -> _Layer:
    states, nets, changes = algebra.padded_zeros(3, len(sent))
    return _Layer(algebra.padded(sent), states, nets, changes, np.zeros(len(nets), np.int32))


@primitive(inline=True)
def _update(layer: _Layer, other: _Layer) -> bool:
    """Update a layer, pass the changes on to the other's net inputs, and say if there were any."""
    for at in range(0, len(layer.states), vectors.LANES):
        nets, old = vectors.load(layer.nets, at), vectors.load(layer.states, at)
        new = vectors.where(nets > 0.0, 1.0, vectors.where(nets < 0.0, -1.0, old))
        vectors.store(layer.states, at, new)
        vectors.store(layer.changes, at, new - old)
    changes = algebra.nonzeros(layer.changes, layer.places, layer.changes)
    algebra.sparse_vecmat(other.nets, changes, layer.sent)
    return len(changes.values) > 0


@kernel
def _relax(
    a: _Layer,
    b: _Layer,
    x: Floats,
    x_nets: Floats,
    y: Floats,
    y_nets: Floats,
    energy: NDArray[np.float64],
    sweeps: NDArray[np.int64],
) -> None:
    for p in range(len(x)):
        algebra.copy(a.states, x[p])
        algebra.copy(a.nets, x_nets[p])
        algebra.copy(b.states, y[p])
        algebra.copy(b.nets, y_nets[p])
        sweeps[p] = 1
        while sweeps[p] < _MOST_SWEEPS and _update(a, b) and _update(b, a):
            sweeps[p] += 1
        energy[p] = -algebra.dot(b.states, b.nets)
        for j in range(y.shape[1]):
            y[p, j] = b.states[j]


@hookimpl
def hebblab_rules() -> list[type[Bam]]:
    return [Bam]
