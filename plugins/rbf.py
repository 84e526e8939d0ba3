"""The radial basis function network."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Epochs,
    Floats,
    Params,
    Patterns,
    Report,
    Rule,
    Sizes,
    State,
    hookimpl,
    prototypes,
)

from . import codebook, prototype_figures, single_layer

MOST_UNITS = 5_000
_BLOCK = 1024


class RbfParams(Params):
    centres: Literal["clustering", "patterns"] = "clustering"
    """Find the centres by k-means, or put one on each training pattern."""
    hidden: int | None = Field(None, ge=1, le=MOST_UNITS)
    """The number of centres. For clustering, the default grows with the patterns and classes."""
    width: float | None = Field(None, ge=1e-15, le=1e15)
    """σ for every unit. By default it suits the gaps between the first centres."""
    ridge: float = Field(0.001, ge=0, le=1e12)
    """The penalty λ on large output weights. With 0, a centre on each pattern fits them exactly."""
    clustering_steps: int = Field(20, ge=0, le=10_000)
    """The most steps of k-means. With 0, centres that are typed in stay where they are."""


class Rbf(Rule[RbfParams, Patterns]):
    """Gaussian units under linear outputs (Broomhead and Lowe, 1988; Moody and Darken, 1989).

    With cⱼ for row j of `centres`, and σⱼ for its entry in `widths`:

        φⱼ = exp(−|x − cⱼ|² / 2σⱼ²)        a = W φ + b

    One epoch does it all. k-means moves the centres, from patterns that lie well apart. Then W and
    b are solved for, to minimise Σ |t − a|² + λ Σ W² over the patterns. Classes have targets of 0
    and 1, and the largest output wins. The loss is ½ Σ (t − a)², after solving.
    """

    name = "rbf"
    connections = ("W",)
    removable = hidden_layers = ("hidden",)
    Params = RbfParams
    figures = prototype_figures.bases
    tasks = ("classification", "regression")
    tuning = ({"ridge": 1.0}, {"centres": "patterns"})
    epochs = 1

    def suit(self, sizes: Sizes) -> None:
        count, p = sizes.patterns, self.params
        if p.centres == "clustering":
            usual = max(round(3 * count**0.5), 2 * sizes.outputs)
            self.choose(hidden=min(usual, count, max(500, 2 * sizes.outputs), MOST_UNITS))
        elif count > MOST_UNITS or p.hidden not in (None, count):
            raise BadInput(
                "params.centres",
                f"'patterns' needs {count:,} hidden units, and there can be "
                f"{p.hidden or MOST_UNITS:,}. Use 'clustering'"
                + (", or leave out params.hidden." if count <= MOST_UNITS else "."),
            )
        self.choose(hidden=count)

    @property
    def presentation(self) -> None:
        return None

    @property
    def loss_name(self) -> str:
        return "squared"

    @property
    def layers(self) -> Mapping[str, int]:
        return {"hidden": self.params.hidden or 1}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        bases = {"centres": ("hidden", "inputs"), "widths": ("hidden",)}
        return bases | {"W": ("outputs", "hidden"), "b": ("outputs",)}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        units = self.layers["hidden"] + 64
        return 8 * units * (3 * units + 4 * (inputs + outputs) + 3 * _BLOCK) + 24 * patterns

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        units, outputs = self.layers["hidden"], data.targets.shape[1]
        if self.params.centres == "patterns":
            centres = data.inputs.copy()
        else:
            centres = prototypes.spread(data.inputs, units, rng)
        if self.params.width is None:
            self.choose(width=_usual_width(centres, data.inputs))
        return {
            "centres": centres,
            "widths": np.full(units, self.params.width, np.float32),
            "W": np.zeros((outputs, units), np.float32),
            "b": np.zeros(outputs, np.float32),
        }

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p = self.params
        if p.centres == "clustering":
            state["centres"] = codebook.k_means(data.inputs, state["centres"], p.clustering_steps)
        loss = _solve(state, data, p.ridge)
        return Report({"train_loss": np.array([loss])}, settled=True)

    def predict(self, state: State, data: Patterns) -> Floats:
        return np.vstack([single_layer.nets(state, phi) for _, phi in _bases(state, data.inputs)])

    def hidden(self, state: State, data: Patterns, layer: str) -> Floats:
        return np.vstack([phi for _, phi in _bases(state, data.inputs)])

    def loss(self, state: State, data: Patterns) -> float:
        errors = data.targets - self.predict(state, data)
        return float(np.square(errors, dtype=np.float64).sum() / (2 * len(data)))

    def advice(self, data: Patterns) -> str:
        return "Scale the inputs and targets, and give no unit a width of 0."


def _usual_width(centres: Floats, inputs: Floats) -> float:
    """1.5 times the mean gap from a centre to the nearest other one, so that neighbours overlap."""
    distinct = np.unique(centres, axis=0)
    if len(distinct) > 1:
        squares = prototypes.nearest(distinct, distinct, 2)[1][:, 1]
    else:
        squares = prototypes.nearest(inputs, distinct)[1]
    gap = np.sqrt(squares, dtype=np.float64).mean() or 1.0
    return float(np.clip(float(f"{1.5 * gap:.3g}"), 1e-15, 1e15))


def _bases(state: State, inputs: Floats) -> Iterator[tuple[slice, Floats]]:
    """φ for a block of rows at a time."""
    steepness = -0.5 / np.square(state["widths"])
    for first in range(0, len(inputs), _BLOCK):
        rows = slice(first, first + _BLOCK)
        powers = prototypes.distances(inputs[rows], state["centres"])
        powers *= steepness
        # Denormal numbers would be slow, and e⁻⁴⁰ is as good as 0.
        yield rows, np.exp(np.maximum(powers, -40, out=powers), out=powers)


def _solve(state: State, data: Patterns, ridge: float) -> float:
    """Set W and b by the normal equations, in float64, and give the loss."""
    units, mean = len(state["centres"]), data.targets.mean(axis=0, dtype=np.float64)
    gram, cross = np.zeros((units, units)), np.zeros((units, len(mean)))
    sums, squares = np.zeros(units), 0.0
    for rows, single in _bases(state, data.inputs):
        phi, targets = single.astype(np.float64), data.targets[rows] - mean
        gram += phi.T @ phi
        cross += phi.T @ targets
        sums += phi.sum(axis=0)
        squares += float(np.vdot(targets, targets))
    # The least ridge is about the rounding of φ. It makes the answer unique.
    ridge = max(ridge, 1e-13 * np.trace(gram))
    gram -= np.outer(sums, sums / len(data))
    gram[np.diag_indices(units)] += ridge
    W = np.linalg.solve(gram, cross).T
    state["W"][:], state["b"][:] = W, mean - W @ sums / len(data)
    left = squares - np.vdot(W, cross.T + ridge * W)
    return float(np.maximum(left, 0)) / (2 * len(data))


@hookimpl
def hebblab_rules() -> list[type[Rbf]]:
    return [Rbf]
