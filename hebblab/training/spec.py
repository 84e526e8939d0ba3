"""The run spec: what a user asks for."""

from typing import Any

from pydantic import Field

from hebblab.data.spec import DataSpec
from hebblab.training.loop import Stop
from hebblab.training.pruning import Prune
from hebblab.validation import Input, Name, Notes, Tags


class RunSpec(Input):
    """One training run. Only `rule` and `data` are required."""

    rule: Name
    """A name from `GET /rules`."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The rule's settings."""
    data: DataSpec
    stop: Stop = Field(default_factory=Stop)
    input_noise: float = Field(default=0.0, ge=0, le=1e6)
    """The deviation of Gaussian noise that is added to the scaled inputs, afresh in each epoch."""
    prune: Prune | None = None
    """After training, cut the weakest units and weights until the score would drop."""
    epochs: int | None = Field(default=None, ge=0, le=10**9)
    """Exactly this many, unless `stop` ends the run or the rule has nothing left to change."""
    seed: int | None = Field(default=None, ge=0, lt=2**53)
    """Decides the split, the initial weights and the order. Made and recorded if left out."""
    name: Name | None = None
    tags: Tags = Field(default_factory=list)
    notes: Notes | None = None
    initial_weights: dict[str, Any] = Field(default_factory=dict)
    """Weight arrays by name, as nested lists. Those left out start as usual."""
    group: Name | None = None
    """A group of yours, by name or id, whose leaders may see and cancel the run."""
    from_run: Name | None = None
    """The id of a run to continue. Its weights, encoding and settings carry over."""
