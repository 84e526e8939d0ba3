"""Pseudorehearsal (Robins, 1995): keeping what a network knows, without its old patterns."""

from typing import Literal

import numpy as np
from pydantic import Field

from hebblab.plugin import Floats, Params, Patterns

Kind = Literal["binary", "bipolar", "uniform", "normal"]


class RehearsalParams(Params):
    pseudo_items: int = Field(0, ge=0, le=100_000)
    """Pseudorehearsal, for use with `from_run`: before training, the network labels this many
    random inputs with its own outputs. Some of them are then learnt beside the data."""
    pseudo_each: int = Field(3, ge=1, le=100)
    """The pseudo-items that are drawn in each epoch for each pattern of the data."""
    pseudo_inputs: Kind | None = None
    """The random inputs: 0 or 1, ±1, uniform from 0 to 1, or standard normal. By default, the
    first of these that fits the data."""


def usual_kind(inputs: Floats) -> Kind:
    """The kind of random inputs that is most like these."""
    if ((inputs == 0) | (inputs == 1)).all():
        return "binary"
    if (np.abs(inputs) == 1).all():
        return "bipolar"
    return "uniform" if 0 <= inputs.min() <= inputs.max() <= 1 else "normal"


def probes(p: RehearsalParams, inputs: int, rng: np.random.Generator) -> Patterns:
    """The random inputs, which have yet to be labelled."""
    shape = (p.pseudo_items, inputs)
    x = rng.standard_normal(shape) if p.pseudo_inputs == "normal" else rng.random(shape)
    if p.pseudo_inputs in ("binary", "bipolar"):
        x = np.where(x < 0.5, -1 if p.pseudo_inputs == "bipolar" else 0, 1)
    return Patterns(x.astype(np.float32), np.empty((len(x), 0), np.float32))


def mixed(data: Patterns, items: Patterns, each: int, rng: np.random.Generator) -> Patterns:
    """The data, followed by one epoch's draw of pseudo-items."""
    chosen = rng.integers(len(items), size=each * len(data))
    return Patterns(
        np.vstack([data.inputs, items.inputs[chosen]]),
        np.vstack([data.targets, items.targets[chosen]]),
    )
