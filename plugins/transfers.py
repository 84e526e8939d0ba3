"""The transfer functions and the loss of a network that learns by backpropagation."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hebblab.plugin import BadInput, Coding, Floats, Problem, activations

from . import first_weights
from .descent import DescentParams

_Number = Annotated[float, Field(ge=-1e12, le=1e12)]
_Corner = tuple[_Number, _Number]


class TransferParams(first_weights.FirstWeightsParams, DescentParams):
    activation: activations.UnitName = "logistic"
    """The hidden units' transfer function."""
    output_activation: activations.Name | None = None
    """By default `softmax` for classes, `linear` for values, and `logistic` for on/off targets."""
    ramp_corners: tuple[_Corner, _Corner] = ((0.0, 0.0), (1.0, 1.0))
    """The lower and upper corners of `ramp`, each as [net input, output]."""
    loss: Literal["squared", "cross_entropy"] | None = None
    """By default `cross_entropy` for softmax outputs and default logistic ones, else `squared`."""
    error_tolerance: float = Field(0.0, ge=0, le=1e12)
    """An output's error counts as 0 when it is smaller than this."""


class Transfers:
    """The settings, with their defaults chosen for a problem, in the form that kernels take."""

    def __init__(self, p: TransferParams, problem: Problem) -> None:
        first_weights.check(p)
        output = p.output_activation or _usual_output(p, problem)
        (left, low), (right, high) = p.ramp_corners
        if left >= right or low >= high:
            raise BadInput(
                "params.ramp_corners",
                f"{p.ramp_corners} does not rise. Put the second corner above and to the right of "
                "the first.",
            )
        self.hidden = activations.transfer(p.activation, p.ramp_corners)
        self.output = activations.transfer(output, p.ramp_corners)
        entropy = output == "softmax" or (output == "logistic" and not p.output_activation)
        loss = p.loss or ("cross_entropy" if entropy else "squared")
        self.loss = activations.Loss(loss == "cross_entropy", p.error_tolerance)
        schedule = "constant" if p.learning_rate else "linear"
        self.chosen = {"output_activation": output, "loss": loss, "schedule": schedule}
        self._params, self._problem = p, problem
        self._check(output)

    def _check(self, output: str) -> None:
        if self.output.kind >= activations.SOFTMAX and self._problem.targets == "values":
            raise BadInput(
                "params.output_activation",
                f"{output!r} chooses among classes, but the targets are values. Use 'linear'.",
            )
        chances = self.output.kind in (activations.SOFTMAX, activations.LOGISTIC)
        if self.loss.cross_entropy and not chances:
            raise BadInput(
                "params.loss",
                f"'cross_entropy' needs softmax or logistic outputs, not {output!r}. "
                "Use 'squared', or change output_activation.",
            )

    def check_targets(self, targets: Floats) -> None:
        """Refuse rows of targets that the outputs and the loss make no sense for."""
        if self._problem.targets == "classes":
            return
        if self.loss.cross_entropy and not 0 <= targets.min() <= targets.max() <= 1:
            raise BadInput(
                "params.loss",
                f"'cross_entropy' needs targets from 0 to 1, but they run from {targets.min():g} "
                f"to {targets.max():g}. Use 'squared'.",
            )
        if self.output.kind == activations.SOFTMAX and not np.allclose(
            targets.sum(1), 1, atol=1e-3
        ):
            raise BadInput(
                "params.output_activation",
                "'softmax' needs each row of targets to add up to 1. Use 'logistic'.",
            )

    @property
    def coding(self) -> Coding:
        """Targets that the output units can reach."""
        low, high = self.output.low, self.output.high
        levels = (low, high) if np.isfinite(high) else (0.0, 1.0)
        return Coding(levels=levels, bounded=bool(np.isfinite(low)))

    @property
    def loss_name(self) -> str:
        """The two cross-entropies are different losses, and a tolerance makes others again."""
        name = self.chosen["loss"]
        if self.loss.cross_entropy and self.output.kind == activations.LOGISTIC:
            name = "binary_cross_entropy"
        return f"{name}_beyond_{self.loss.tolerance:g}" if self.loss.tolerance else name

    @property
    def steepest_rate(self) -> float:
        """A rate that the output units bear well, if the vector they receive has length 1."""
        if self.loss.cross_entropy or self.output.kind == activations.TANH:
            return 2.0
        return 10.0 if self.output.kind in (activations.LOGISTIC, activations.SOFTMAX) else 0.5

    def notices(self, hidden_layers: bool) -> tuple[str, ...]:
        """Say so if a transfer function lets no gradient through."""
        used = (self.hidden, self.output) if hidden_layers else (self.output,)
        if all(f.kind not in (activations.THRESHOLD, activations.WINNER) for f in used):
            return ()
        return (
            "Step, sign and winner units have no slope, so the weights into them and below them "
            "do not learn. Use 'logistic', 'tanh' or 'softmax' to train those weights.",
        )

    def first_layer(
        self,
        rng: np.random.Generator,
        units: int,
        senders: int,
        squares: float = 0.0,
        targets: Floats | None = None,
        inputs: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """A layer's first weights and biases.

        If it receives `inputs`, `squares` is their mean ‖x‖². Only outputs have `targets`.
        """
        p = self._params
        if p.init:
            first = first_weights.drawn(p, rng, (units, senders), inputs, hidden=targets is None)
            return first[0], first[1] if p.bias else np.zeros(units, np.float32)
        gain = 2 if targets is None and self.hidden.kind == activations.LOGISTIC else 1
        # Large inputs get small weights, or every unit would start saturated.
        usual = gain * (3 / max(senders, squares)) ** 0.5, gain * (3 / senders) ** 0.5
        limit, spread = usual if p.init_range is None else (p.init_range, p.init_range)
        W, b = rng.uniform(-limit, limit, (units, senders)), rng.uniform(-spread, spread, units)
        if p.init_range is None and targets is not None and self._problem.targets == "values":
            b = targets.mean(0, np.float64) if self.output.kind == activations.LINEAR else b
        return W.astype(np.float32), (b if p.bias else np.zeros(units)).astype(np.float32)


def _usual_output(p: TransferParams, problem: Problem) -> activations.Name:
    if problem.targets == "classes":
        return "logistic" if p.loss == "squared" else "softmax"
    off, on = problem.levels
    if p.loss == "cross_entropy" or (problem.targets == "units" and off >= 0 and on <= 1):
        return "logistic"
    return "tanh" if problem.targets == "units" and off >= -1 and on <= 1 else "linear"
