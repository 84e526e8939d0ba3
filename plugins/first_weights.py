"""The ways to draw a layer's weights before training."""

from typing import Literal

import numpy as np
from pydantic import Field

from hebblab.plugin import BadInput, Floats, Params

Method = Literal["uniform", "zeros", "scaled", "glorot", "nguyen_widrow"]


class FirstWeightsParams(Params):
    init: Method | None = None
    """How the first weights are drawn: `uniform` within ± `init_range`; `zeros`; `scaled`, which
    divides each weight's range by its input's magnitude; `glorot`; or `nguyen_widrow`. By default
    the rule's own way."""
    init_range: float | None = Field(None, ge=0, le=1e6)
    """The first weights and biases are uniform within ± this. By default it suits each layer."""


def check(p: FirstWeightsParams) -> None:
    """Refuse a range that would be ignored."""
    if p.init_range is not None and p.init not in (None, "uniform", "scaled"):
        raise BadInput("params.init_range", f"has no part in init {p.init!r}. Leave it out.")


def magnitudes(inputs: Floats) -> Floats:
    """Each input's root mean square, or 1 for an input that is always 0."""
    sizes = np.sqrt(np.einsum("pi,pi->i", inputs, inputs, dtype=np.float64) / len(inputs))
    return np.where(sizes > 1e-20, sizes, 1).astype(np.float32)


def drawn(
    p: FirstWeightsParams,
    rng: np.random.Generator,
    shape: tuple[int, int],
    inputs: Floats | None = None,
    hidden: bool = False,
) -> tuple[Floats, Floats]:
    """The weights and biases of H units with n senders. Only a first layer has `inputs`.

    uniform         within ± r, where r is `init_range` or √(3 / n)
    scaled          the same, with a weight's range divided by its input's root mean square
    glorot          within ± √(6 / (n + H)), and no biases (Glorot and Bengio, 2010)
    nguyen_widrow   in hidden layers, rows of length β = 0.7 H^(1/n) and biases within ± β;
                    in the outputs, within ± 0.5 (Nguyen and Widrow, 1990)
    """
    units, senders = shape
    W, b = rng.uniform(-1, 1, shape), rng.uniform(-1, 1, units)
    if p.init == "zeros":
        W, b = np.zeros(shape), np.zeros(units)
    elif p.init == "glorot":
        W, b = W * (6 / (senders + units)) ** 0.5, np.zeros(units)
    elif p.init == "nguyen_widrow" and hidden:
        beta = 0.7 * units ** (1 / senders)
        W, b = beta * W / np.linalg.norm(W, axis=1, keepdims=True), beta * b
    else:
        usual = 0.5 if p.init == "nguyen_widrow" else (3 / senders) ** 0.5
        limit = usual if p.init_range is None else p.init_range
        W, b = limit * W, limit * b
        if p.init == "scaled" and inputs is not None:
            W /= magnitudes(inputs)
    return W.astype(np.float32), b.astype(np.float32)
