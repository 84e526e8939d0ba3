"""Hopfield's associative memory."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    Coding,
    Epoch,
    Floats,
    Params,
    Patterns,
    Prediction,
    Review,
    Rule,
    State,
    hookimpl,
    kernel,
)

from . import hopfield_figures, sleep
from .hopfield_recall import relax


class HopfieldParams(Params):
    learning: Literal["hebb", "storkey", "pseudoinverse", "perceptron", "none"] = "hebb"
    """How patterns are stored. After `hebb`, they hold more patterns, and more alike ones. With
    `none` nothing is stored, so a run that continues another only dreams."""
    singly: bool = False
    """Store the patterns one after another, spread evenly over the run's epochs."""
    learning_rate: float = Field(default=0.1, gt=0, le=1e6)
    """The size of the `perceptron` rule's corrections, which go on until each margin is 1."""
    max_passes: int = Field(default=1000, ge=1, le=100_000)
    """The `perceptron` rule gives up after going through its patterns this many times."""
    dreams: int = Field(default=0, ge=0, le=1_000_000)
    """Unlearning: in each epoch, after any storing, weaken this many attractors."""
    unlearning_rate: float = Field(default=0.01, gt=0, le=1e6)
    """ε: how much each dream weakens its attractor."""
    pseudo_items: int = Field(default=0, ge=0, le=10_000)
    """Pseudorehearsal, for use with `from_run`: before storing, relax this many random states.
    The attractors found are stored beside the new patterns. It suits the `perceptron` rule."""
    recall: Literal["asynchronous", "synchronous"] = "asynchronous"
    """Update the units one at a time in random order, or all at once."""
    max_sweeps: int = Field(default=1000, ge=1, le=10_000)
    """Give up on a cue after updating every unit this many times."""


class Hopfield(Rule[HopfieldParams, Patterns]):
    """Hopfield's network (1982), of N units with states ±1.

    The patterns x, which are the rows of X, are stored in one epoch. Each rule adds to the weights
    that are there, which start at 0, and sets the diagonal to 0:

        hebb            ΔW = XᵀX / N
        storkey         ΔW = (x xᵀ − x hᵀ − h xᵀ + 2W) / N with h = W x, for each x in turn
        pseudoinverse   ΔW = X⁺X, the projection on the patterns
        perceptron      ΔW = rate (e xᵀ + x eᵀ) / N, with eᵢ = xᵢ if xᵢ hᵢ < 1, else 0; until e = 0

    The second is Storkey's (1997), and the third is from Personnaz, Guyon and Dreyfus (1985).
    Recall starts from a cue s, and sweeps over the units until none would change:

        hᵢ = Σⱼ Wᵢⱼ sⱼ        sᵢ = +1 if hᵢ > 0, −1 if hᵢ < 0        E = −½ sᵀW s

    A unit with h = 0 keeps its value. An unknown unit starts at 0, and if tied becomes −1. Each
    sweep has its own random order, which is the same for every cue. The loss is the share of the
    patterns' bits that recall would change at once.

    In a dream, a random state settles to s, and ΔW = −ε s sᵀ / N. Some dreams make an overloaded
    memory's patterns stable, and too many erase them.

    `hebb` holds about 0.138 N random patterns, and `storkey` about 0.25 N. `pseudoinverse` suits
    patterns that are alike: all those that it stores in one run are stable. `from_run` stores more
    in an earlier memory. With the first two rules that equals storing all in one run, but two
    projections disturb each other. The summary counts the `stable_patterns`, a notice lists the
    others, and `train_accuracy` is the share that recall gives back whole.

    Patterns may be 0/1 or ±1, and come back in the same coding. `null` in a cue is unknown. A
    request to predict may change `recall` and `max_sweeps`. Its `details` give each cue's last
    `energy`, the `sweeps` that changed it, and its `cycle_length`: 1 at a fixed point, more in a
    synchronous cycle, and 0 if the sweeps ran out. A cycle gives the first state that came round
    again. Cycles and unsettled cues also get a notice.

    When N W is whole, as under `hebb`, sums are made in whole numbers and ties are exact. With
    other weights, or sums past 8,191, h counts as 0 within (64 + N/2) / 2³⁰ of the largest possible
    field. Weights that are typed in, with `epochs: 0`, are used as they are, even if they are not
    symmetric or have a diagonal.
    """

    name = "hopfield"
    connections = ("W",)
    Params = HopfieldParams
    figures = hopfield_figures.figures
    tasks = ("memory",)
    epochs = 1
    predict_params = ("recall", "max_sweeps")
    variants = ({}, {"learning": "storkey"})
    tuning = ({"learning": "pseudoinverse"}, {"learning": "storkey"})

    @property
    def coding(self) -> Coding:
        return Coding(inputs="bipolar", scale="none")

    @property
    def loss_name(self) -> str:
        return "unstable_bits"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("inputs", "inputs")}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        # W, its copy in whole numbers, the states of a cycle, and the float64 arrays of an SVD.
        svd = 32 * patterns * inputs if self.params.learning == "pseudoinverse" else 0
        p = self.params
        outer = 8 * inputs**2 if p.dreams or p.learning == "perceptron" else 0
        items = p.pseudo_items and 8 * (6 * p.pseudo_items + patterns) * inputs
        return 8 * inputs**2 + p.max_sweeps * inputs + svd + outer + items

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        units = data.inputs.shape[1]
        return {"W": np.zeros((units, units), np.float32), "seed": rng.integers(2**63, size=1)}

    @property
    def presentation(self) -> Literal["given"] | None:
        p = self.params
        plain = not (p.singly or p.dreams or p.pseudo_items)
        return "given" if plain and p.learning in ("hebb", "storkey") else None

    def train_epoch(self, state: State, data: Patterns, epoch: Epoch) -> dict[str, float]:
        p, W, rng = self.params, state["W"], epoch.rng()
        np.fill_diagonal(W, 0)
        if "pseudo_items" not in state:
            state["pseudo_items"] = sleep.pseudo_items(W, p.pseudo_items, p.max_sweeps, rng)
        items = state["pseudo_items"]
        for X in self._due(data.inputs, epoch):
            self._store(W, np.vstack([X, items]) if len(items) else X)
        sleep.unlearn(W, p.dreams, p.unlearning_rate, p.max_sweeps, rng)
        unstable = _unstable_bits(W, data.inputs)
        metrics = {"train_loss": float(unstable.sum() / data.inputs.size)}
        if p.dreams or p.singly:
            return metrics | {"stable_patterns": float(np.count_nonzero(unstable == 0))}
        return metrics | {"settled": True}

    def _due(self, X: Floats, epoch: Epoch) -> list[Floats]:
        """The batches of patterns to store in this epoch."""
        if not self.params.singly:
            return [] if epoch.index else [X]
        first, end = (-(-len(X) * at // epoch.horizon) for at in (epoch.index, epoch.index + 1))
        return [X[row : row + 1] for row in range(first, end)]

    def _store(self, W: Floats, X: Floats) -> None:
        p = self.params
        if p.learning == "perceptron":
            _perceptron(W, X, p.learning_rate, p.max_passes)
        elif p.learning != "none":
            {"hebb": _hebb, "storkey": _storkey, "pseudoinverse": _pseudoinverse}[p.learning](W, X)
        np.fill_diagonal(W, 0)

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        return {"nets": state["W"] @ pattern.inputs[0]}

    def predict(self, state: State, data: Patterns) -> Prediction:
        p = self.params
        end = relax(state["W"], data.inputs, p.max_sweeps, p.recall, int(state["seed"][0]))
        notices = []
        if cycling := np.count_nonzero(end.cycle_length > 1):
            steps = " or ".join(map(str, np.unique(end.cycle_length[end.cycle_length > 1])[:5]))
            notices.append(
                f"Recall fell into a cycle of {steps} steps for {cycling:,} of {len(data):,} cues, "
                "and gives the first state that came round again. With symmetric weights, setting "
                "params.recall to asynchronous always settles."
            )
        if restless := np.count_nonzero(end.cycle_length == 0):
            notices.append(
                f"Recall had not settled by sweep {p.max_sweeps:,} for {restless:,} of "
                f"{len(data):,} cues. Raise params.max_sweeps, or check that W is symmetric."
            )
        details = {"energy": end.energy, "sweeps": end.sweeps, "cycle_length": end.cycle_length}
        return Prediction(end.states, details=details, notices=tuple(notices))

    def loss(self, state: State, data: Patterns) -> float:
        return float(_unstable_bits(state["W"], data.inputs).sum() / data.inputs.size)

    def review(self, state: State, data: Patterns) -> Review:
        stable = _unstable_bits(state["W"], data.inputs) == 0
        scores = {"stable_patterns": float(stable.sum())}
        if stable.all():
            return Review(scores)
        remedy = "Store fewer patterns, or ones less alike"
        if self.params.learning != "pseudoinverse":
            remedy += ", or set params.learning to pseudoinverse"
        notice = (
            f"Not every stored pattern is stable. Counting from 1, stable: {numbered(stable)}; "
            f"unstable: {numbered(~stable)}. {remedy}."
        )
        return Review(scores, (notice,))

    def advice(self, data: Patterns) -> str:
        return "The weights grew without bound. Store fewer patterns, or use params.learning hebb."


def _hebb(W: Floats, X: Floats) -> None:
    for rows in _bands(W):
        # Earlier sums are made whole again, so that storing in two runs equals storing in one.
        earlier = W[rows] * len(W)
        whole = np.rint(earlier)
        np.copyto(earlier, whole, where=np.abs(earlier - whole) <= 1e-6 * np.abs(whole))
        W[rows] = (earlier + X[:, rows].T @ X) / len(W)


def _storkey(W: Floats, X: Floats) -> None:
    for x in X:
        _store_one(W, x.astype(np.float64), (W @ x).astype(np.float64))


@kernel
def _store_one(W: Floats, x: NDArray[np.float64], h: NDArray[np.float64]) -> None:
    """Summed in float64, W stays exactly symmetric."""
    n = len(W)
    for i in range(n):
        for j in range(n):
            W[i, j] += np.float32((x[i] * x[j] - x[i] * h[j] - h[i] * x[j] + 2.0 * W[i, j]) / n)
        W[i, i] = 0


def _pseudoinverse(W: Floats, X: Floats) -> None:
    _, sizes, directions = np.linalg.svd(X.astype(np.float64), full_matrices=False)
    basis = directions[sizes > 1e-10 * sizes[0]]
    for rows in _bands(W):
        # Without the rounding, noise would decide for a unit whose weights should all be 0.
        W[rows] += (basis[:, rows].T @ basis).round(12)


def _perceptron(W: Floats, X: Floats, rate: float, max_passes: int) -> None:
    # Undivided, one step would overshoot the margin many times, and leave some basins tiny.
    step = np.float32(rate / len(W))
    for _ in range(max_passes):
        corrected = False
        for x in X:
            if (weak := x * (W @ x) < 1).any():
                change, corrected = np.outer(step * x * weak, x), True
                W += change + change.T
                np.fill_diagonal(W, 0)
        if not corrected:
            return


def _bands(W: Floats) -> Iterator[slice]:
    """A few rows at a time, so that no second array the size of W is needed."""
    return (slice(first, first + 256) for first in range(0, len(W), 256))


def _unstable_bits(W: Floats, X: Floats) -> NDArray[np.int64]:
    return relax(W, X, max_sweeps=0).unstable


def numbered(chosen: NDArray[np.bool_], most: int = 30) -> str:
    """The chosen places, counting from 1, for a notice."""
    numbers = np.flatnonzero(chosen) + 1
    rest = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return (", ".join(map(str, numbers[:most])) or "none") + rest


@hookimpl
def hebblab_rules() -> list[type[Hopfield]]:
    return [Hopfield]
