"""Each probe's settings. Validation, the API's schemas and the help all come from these."""

from typing import Annotated, Any, Literal

from pydantic import Field

from hebblab.data.spec import DataSpec
from hebblab.validation import Input, Name

Metric = Literal[
    "accuracy", "bit_accuracy", "r2", "mse", "quantization_error", "purity", "explained_variance",
    "reconstruction_error", "loss", "reward",
]  # fmt: skip
Part = Literal["train", "validation", "test"]
Shares = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=101)]
Repeats = Annotated[int, Field(ge=1, le=1000)]


class Settings(Input):
    def datasets(self) -> dict[str, str]:
        """The datasets that it names, by the path of the field."""
        return {}


class Seeded(Settings):
    seed: int = Field(default=0, ge=0, lt=2**53)
    """With the run's own seed, it decides all that is random."""


class Scored(Seeded):
    metric: Metric | None = None
    """The score. By default, the first of accuracy, r2, mse, quantization_error, purity and
    explained_variance that the run has. In a world, it is the reward."""
    part: Part | None = None
    """The rows to score. By default the test rows, or else the validation or the training rows."""


class Lesion(Scored):
    """Remove units or cut weights, and score again."""

    of: Literal["units", "weights"] | None = None
    """What to remove. By default units, if the network has any that can be removed."""
    layer: Name | None = None
    """The layer whose units are removed, or `inputs`. By default, the last hidden one."""
    units: (
        Literal["each"]
        | Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=100_000)]
        | None
    ) = None
    """These units together, counted from 0, or `each` one alone. By default, a growing share."""
    arrays: list[Name] | None = Field(default=None, min_length=1, max_length=100)
    """The arrays in which weights are cut. By default, all that are connections."""
    shares: Shares | None = None
    """The shares to remove, from 0 to 1. By default every twentieth, or unit by unit if fewer."""
    order: Literal["random", "weakest", "strongest"] = "random"
    """Which go first. A unit is as strong as the sum of its outgoing weights' squares."""
    repeats: Repeats = 20
    """The number of random orders."""


class Noise(Scored):
    """Add noise to the inputs or the weights, and score again."""

    of: Literal["inputs", "weights"] | None = None
    """What gets the noise. By default the inputs or, in a world, the weights."""
    how: Literal["gaussian", "flip"] | None = None
    """For inputs. `flip` reverses two-valued ones, or replaces symbols with others. It is the
    default for rules that take nothing else."""
    levels: list[Annotated[float, Field(ge=0, le=1e6)]] | None = Field(
        default=None, min_length=1, max_length=101
    )
    """The deviations of Gaussian noise, by default 0 to 2, or the chances of a flip, 0 to 0.5."""
    relative: bool = True
    """A deviation of 1 is that of each input over the training rows, or the root mean square of
    each array's weights. Otherwise it is 1 in the network's own units."""
    arrays: list[Name] | None = Field(default=None, min_length=1, max_length=100)
    """The weights that get the noise. By default the connections, or else the prototypes."""
    repeats: Repeats = 20
    """The number of draws at each level."""


class Inputs(Scored):
    """Spoil one input at a time, and see how much the score suffers."""

    how: Literal["shuffle", "mean"] = "shuffle"
    """Shuffle its values among the rows, or hold it at its mean over the training rows."""
    repeats: Repeats = 5
    """The number of shuffles of each input."""


class Hidden(Settings):
    """Each item's hidden activations, with their dendrogram and principal components."""

    layer: Name | None = None
    """By default, the last hidden layer. `inputs` and `outputs` are for comparison."""
    by: list[Name] | None = Field(default=None, min_length=1, max_length=5)
    """An item is the mean of the rows that agree in these: `row`, `target`, `input` (a symbol) or
    features' names. By default `input` for sequences of symbols, and otherwise `row`."""
    part: Part | None = None
    """The rows to use. By default, all of them."""
    most: int = Field(default=500, ge=2, le=2000)
    """The most items: a fixed sample of rows, or the commonest groups."""
    linkage: Literal["average", "single", "complete", "ward"] = "average"
    """How the distance between two clusters follows from their items' Euclidean distances."""


class Forgetting(Scored):
    """Go on training a copy on new data, and score the old data meanwhile."""

    data: DataSpec
    """The new data, as in a run that has `from_run`."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Changes to the rule's settings, such as `pseudo_items`."""
    epochs: int | None = Field(default=None, ge=1, le=10**9)
    """By default, as many as the run's spec has."""
    singly: bool = False
    """Learn the new patterns one after another, each for `epochs`."""
    loss: float | None = None
    """Stop learning the data, or each pattern, when an epoch's loss is at most this."""
    points: int = Field(default=50, ge=1, le=1000)
    """The most times to score after the start."""

    def datasets(self) -> dict[str, str]:
        return self.data.datasets()


class Recalling(Seeded):
    params: dict[str, Any] = Field(default_factory=dict)
    """Changes to those of the rule's settings that affect only predicting."""


class Basins(Recalling):
    """Cue a memory with ever worse copies of its patterns, and see which come back."""

    cue: Literal["flipped", "unknown"] = "flipped"
    """What is done to the spoilt bits of a cue."""
    shares: Shares | None = None
    """The shares of the bits to spoil. By default, up to 0.5 if flipped and to 1 if unknown."""
    overlap: float = Field(default=1, ge=-1, le=1)
    """A pattern is recalled if the overlap, the mean product of the ±1 bits, is at least this."""
    most: int = Field(default=100, ge=1, le=2000)
    """The most stored patterns to try. Of more, it takes a fixed sample."""
    repeats: Repeats = 20
    """The number of cues for each pattern and share."""


class Spurious(Recalling):
    """Let a memory settle from random states, and sort the states in which it ends."""

    starts: int = Field(default=1000, ge=1, le=100_000)
    """The number of random states."""
