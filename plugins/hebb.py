"""The supervised Hebb rule, and the linear associator."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Coding,
    Epochs,
    Floats,
    Params,
    Patterns,
    Problem,
    Report,
    Rule,
    State,
    hookimpl,
)

from . import single_layer
from .descent import HIGHEST_RATE


class HebbParams(Params):
    learning: Literal["hebb", "pseudoinverse"] = "hebb"
    """Add up the products of targets and inputs, or find the weights of least squared error."""
    learning_rate: float | None = Field(None, gt=0, le=HIGHEST_RATE)
    """By default 1 or, for Hebbian regression, the rate that fits the targets' scale best."""
    decay: float = Field(0.0, ge=0, le=1)
    """The share of every weight that is forgotten as each pattern is stored."""
    bias: bool | None = None
    """Learn the biases. By default only for classes or with centring: an associator has none."""
    centre: bool | None = None
    """Hebb's rule learns from each input less its mean. By default, only if the patterns outnumber
    the inputs and have fractions: measurements, whose common part would drown the rest."""


class Hebb(Rule[HebbParams, Patterns]):
    """Hebb's rule (1949) in a linear associator (Anderson, 1972; Kohonen, 1972).

    The outputs are a = W x + b. From W = 0 and b = 0, each pair of inputs x and targets t is stored
    once, in the order given. With γ for the decay, and the pairs as the columns of X and T:

        hebb            W ← (1 − γ) W + rate t xᵀ
        pseudoinverse   W ← W + rate (T − W X) X⁺

    A bias is a weight from an input of 1. Centring stores x less its mean, and takes the same from
    later inputs by way of b. Without targets, t = x in ±1 coding: an autoassociator, which keeps
    its diagonal and recalls in one pass. Classes have targets of ±1: two classes share one unit,
    and with more the largest output wins. A two-valued unit is on from halfway between its levels.
    The loss, once all are stored, is the fraction of patterns that are wrong or, for real targets,
    ½ Σ (t − a)².
    """

    name = "hebb"
    connections = ("W",)
    Params = HebbParams
    tasks = ("classification", "regression", "memory")
    epochs = 1

    def __init__(self, params: HebbParams, problem: Problem) -> None:
        super().__init__(params, problem)
        if params.decay and params.learning == "pseudoinverse":
            raise BadInput(
                "params.decay",
                f"{params.decay:g} has no effect on the pseudoinverse, which stores all patterns "
                "at once. Leave it out.",
            )
        if params.learning == "pseudoinverse":
            self.choose(centre=False)
        if problem.targets != "values" or params.learning == "pseudoinverse":
            self.choose(learning_rate=1.0)

    @property
    def coding(self) -> Coding:
        if self.problem.task == "memory":
            return Coding(inputs="bipolar", scale="none")
        return Coding(levels=(-1.0, 1.0), single_output=True)

    @property
    def presentation(self) -> Literal["given"] | None:
        return "given" if self.params.learning == "hebb" and not self.params.centre else None

    @property
    def loss_name(self) -> str:
        return "squared" if self.problem.targets == "values" else "error_rate"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        if self.problem.task == "memory":
            return {"W": ("inputs", "inputs"), "b": ("inputs",)}
        return single_layer.WEIGHTS

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        units = outputs or inputs
        solving = 24 * (patterns + units) * (inputs + units) * (self.params.learning != "hebb")
        return 4 * 3 * units * (inputs + 16 + patterns) + max(solving, 5 * patterns * inputs)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        X = data.inputs
        if self.params.centre is None:
            blocks = np.array_split(X, len(X) // 1000 + 1)
            fractions = any((np.rint(block) != block).any() for block in blocks)
            self.choose(centre=len(X) > X.shape[1] and fractions)
        self.choose(bias=self.problem.targets == "classes" or self.params.centre)
        if self.params.learning_rate is None:
            self.choose(learning_rate=self._fitting_rate(data))
        return single_layer.zeros(self._pairs(data))

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        store = self._hebb if self.params.learning == "hebb" else self._pseudoinverse
        store(state, self._pairs(data), self.params.learning_rate or 1.0)
        return Report({"train_loss": np.array([self.loss(state, data)])}, settled=True)

    def predict(self, state: State, data: Patterns) -> Floats:
        return single_layer.nets(state, data.inputs)

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, Floats]:
        return {"outputs": self.predict(state, pattern)[0]}

    def loss(self, state: State, data: Patterns) -> float:
        outputs, targets = _outputs(state, data.inputs), self._pairs(data).targets
        if self.problem.targets == "values":
            return float(np.square(outputs - targets, dtype=np.float64).sum()) / (2 * len(data))
        if self.problem.targets == "classes" and outputs.shape[1] > 1:
            return float(np.mean(outputs.argmax(axis=1) != targets.argmax(axis=1)))
        middle = sum(self.problem.levels) / 2 if self.problem.targets == "units" else 0
        return float(((outputs >= middle) != (targets >= middle)).any(axis=1).mean())

    def advice(self, data: Patterns) -> str:
        return (
            "The outputs are far larger than the targets. Lower the learning rate, or set "
            "params.learning to pseudoinverse."
        )

    def _pairs(self, data: Patterns) -> Patterns:
        return Patterns(data.inputs, data.inputs) if self.problem.task == "memory" else data

    def _hebb(self, state: State, pairs: Patterns, rate: float) -> None:
        """All the steps as one product, in which a pair has faded once for each that follows."""
        keep, targets = 1 - self.params.decay, pairs.targets
        if keep < 1:
            left = keep ** np.arange(len(pairs))[::-1, None]
            targets = targets * np.where(left < 1e-20, 0, left).astype(np.float32)
        state["W"] *= keep ** len(pairs)
        if self.params.bias or self.params.centre:
            state["b"] *= keep ** len(pairs)
        if self.params.centre:
            mean = pairs.inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
            change = rate * (targets.T @ (pairs.inputs - mean))
            state["b"] -= change @ mean
        else:
            change = rate * (targets.T @ pairs.inputs)
        state["W"] += change
        if self.params.bias:
            state["b"] += rate * targets.sum(axis=0, dtype=np.float64)

    def _pseudoinverse(self, state: State, pairs: Patterns, rate: float) -> None:
        X = np.column_stack([pairs.inputs, np.full(len(pairs), float(bool(self.params.bias)))])
        errors = np.subtract(pairs.targets, _outputs(state, pairs.inputs), dtype=np.float64)
        # A direction as faint as float32's rounding is not in the data.
        change = rate * np.linalg.lstsq(X, errors, rcond=2e-7)[0].T
        state["W"] += change[:, :-1]
        state["b"] += change[:, -1] * X[0, -1]

    def _fitting_rate(self, data: Patterns) -> float:
        """Outputs grow in step with the rate, so one rate has the least squared error."""
        trial = single_layer.zeros(data)
        with np.errstate(all="ignore"):
            self._hebb(trial, data, 1.0)
            outputs = _outputs(trial, data.inputs).astype(np.float64)
            rate = float(f"{(outputs * data.targets).sum() / (outputs * outputs).sum():.6g}")
        return min(rate, HIGHEST_RATE) if rate > 0 else 1.0


def _outputs(state: State, inputs: Floats) -> Floats:
    outputs: Floats = inputs @ state["W"].T
    outputs += state["b"]
    return outputs


@hookimpl
def hebblab_rules() -> list[type[Hebb]]:
    return [Hebb]
