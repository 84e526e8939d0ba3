"""The contract between hebblab and a learning rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from hebblab.errors import BadInput
from hebblab.plugin.epochs import Epoch, Epochs, Report, Update
from hebblab.plugin.material import (
    Coding,
    Floats,
    Patterns,
    Problem,
    Sequences,
    Sizes,
    Targets,
    Task,
)
from hebblab.plugin.params import Params
from hebblab.plugin.scene import Figure, Scene
from hebblab.plugin.world import Material

State = dict[str, NDArray[Any]]
"""All that a rule has learnt or must remember, as named arrays of numbers. They may grow."""


@dataclass(frozen=True)
class Prediction:
    """The output units' values, with a row for each pattern or step."""

    outputs: Floats
    winners: NDArray[np.integer] | None = None
    """The winning unit in each row, if that is not simply the largest output."""
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """More about each row. The mean of a clustering rule's `distance` is its quantisation error,
    and that of a projection's `squared_error` is its reconstruction error."""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Review:
    """Scores and notices that only the rule can give. They join the host's in the run."""

    scores: Mapping[str, float] = field(default_factory=dict)
    notices: tuple[str, ...] = ()


_TARGETS: dict[Targets, str] = {
    "classes": "one label or symbol for each row",
    "units": "rows of on and off targets",
    "values": "real numbers as targets",
    "none": "no targets",
}


class Rule[P: Params, D: Material]:
    """A learning rule. A subclass declares what it is, then makes a state, trains and predicts.

    The API builds a rule to read its declarations, so `__init__` and the properties must be quick.
    An instance may cache what it derives from the data, but all that it learns is in the state.
    """

    name: ClassVar[str]
    Params: ClassVar[type[Params]] = Params
    tasks: ClassVar[tuple[Task, ...]] = ("classification",)
    target_kinds: ClassVar[tuple[Targets, ...]] = tuple(_TARGETS)
    """The kinds of target that it can learn. A run with another kind is refused."""
    epochs: ClassVar[int] = 100
    """The default length of a run."""
    growing: ClassVar[tuple[str, ...]] = ()
    """The layers that gain or lose units. For these, `layers` gives the most there can be."""
    predict_params: ClassVar[tuple[str, ...]] = ()
    """The settings that affect only predicting, which a request to predict may change."""
    prunable: ClassVar[bool] = False
    """Its units weigh and sum their inputs, so a weight of 0 is no connection."""
    schedules_by_update: ClassVar[bool] = False
    """Its schedules move on with every pattern, and not only with every epoch."""
    variants: ClassVar[tuple[Mapping[str, Any], ...]] = ({},)
    """Settings that between them reach every kernel. Workers compile these ahead of need."""
    tuning: ClassVar[tuple[Mapping[str, Any], ...]] = ()
    """Settings for the benchmark to try beside the defaults, the most promising first."""

    def __init__(self, params: P, problem: Problem) -> None:
        """Override this to `choose` defaults that depend on the problem, or to raise `BadInput`."""
        if problem.targets not in self.target_kinds:
            wanted = " or ".join(_TARGETS[kind] for kind in self.target_kinds)
            fault = f"these data have {_TARGETS[problem.targets]}, which {self.name} cannot learn."
            raise BadInput("data", f"{fault} Give {wanted}.")
        self.params = params
        self.problem = problem

    def choose(self, **defaults: Any) -> None:
        """Fill in those of these settings that are still `None`. The run's spec records them."""
        unset = {k: v for k, v in defaults.items() if getattr(self.params, k) is None}
        self.params = self.params.model_copy(update=unset)

    def suit(self, sizes: Sizes) -> None:
        """Override this to `choose` defaults that depend on the data's sizes, or to raise
        `BadInput`. It is called at submission, but not before predicting: keep only choices."""

    # What the rule declares.

    @property
    def coding(self) -> Coding:
        """How inputs and targets are to be coded."""
        return Coding()

    @property
    def loss_name(self) -> str:
        """What `train_loss` measures. Losses with different names are never pooled."""
        return self.name

    @property
    def layers(self) -> Mapping[str, int]:
        """The number of units in each layer other than `inputs` and `outputs`.

        By default, an axis in `weights` takes its size from the setting of the same name.
        """
        axes = {axis for axes in self.weights.values() for axis in axes} - {"inputs", "outputs"}
        return {name: size for name, size in self.params if name in axes}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        """The arrays of the state that are weights, with the layer that each axis runs over."""
        raise NotImplementedError(f"{type(self).__name__} must declare its `weights`")

    def shapes(self, inputs: int, outputs: int) -> dict[str, tuple[int, ...]]:
        """The shape of each weight array, or the largest shape of one that grows."""
        units = {"inputs": inputs, "outputs": outputs, **self.layers}
        if unknown := {axis for axes in self.weights.values() for axis in axes} - units.keys():
            raise TypeError(
                f"{type(self).__name__}.weights has an axis {min(unknown)!r} of no known size. "
                "Name it `inputs`, `outputs` or after a setting, or give its size in `layers`"
            )
        return {name: tuple(units[a] for a in axes) for name, axes in self.weights.items()}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        """The most memory that state and scratch arrays take: by default, four sets of weights."""
        return 4 * 4 * sum(prod(shape) for shape in self.shapes(inputs, outputs).values())

    # The three operations.

    def start(self, data: D, rng: np.random.Generator) -> State:
        """Make the state before training, and `choose` any defaults that depend on the data.

        The host may then replace weights with typed-in ones or another run's. So whatever is
        derived from the weights is derived when the first epoch is trained, and not here.
        """
        raise NotImplementedError(f"{type(self).__name__} must define `start`")

    def train_epoch(self, state: State, data: D, epoch: Epoch) -> float | Mapping[str, float]:
        """Change the state by one epoch. Return the mean loss, or metrics with `train_loss`.

        Among the metrics, a true `settled` ends the run: there is nothing left to change.
        """
        raise NotImplementedError(f"{type(self).__name__} must define `train_epoch` or `train`")

    def train(self, state: State, data: D, epochs: Epochs) -> Report:
        """Change the state by many epochs. Override this for speed."""
        rows, settled = [], False
        for epoch in epochs:
            result = self.train_epoch(state, data, epoch)
            rows.append(dict(result) if isinstance(result, Mapping) else {"train_loss": result})
            if rows[-1].get("train_loss") is None:
                raise TypeError("`train_epoch` must return the loss, or a dict with `train_loss`")
            if settled := bool(rows[-1].pop("settled", False)):
                break
        metrics = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
        return Report(metrics, settled)

    def predict(self, state: State, data: D) -> Floats | Prediction:
        """Give the outputs for `data.inputs`, and change nothing. Targets are not to be read.

        For sequences, the default takes one `step` after another.
        """
        if not isinstance(data, Sequences):
            raise NotImplementedError(f"{type(self).__name__} must define `predict`")
        outputs = []
        for index in range(data.count):
            carried = None
            for row in data.rows(index)[0]:
                carried, output = self.step(state, carried, row)
                outputs.append(np.array(output))
        return np.array(outputs)

    # What a rule may add.

    def step(self, state: State, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        """For sequences and worlds: from the carried activation (`None` at the start) and one row
        of inputs to the next activation and the outputs."""
        raise NotImplementedError(f"{type(self).__name__} must define `step`")

    def predict_backward(self, state: State, data: D) -> Floats | Prediction:
        """For `association`: recall the inputs from cues for the targets, which are `data.inputs`.
        Cues are coded as inputs are. An output of 1 is on, and one of −1 is off."""
        raise NotImplementedError(f"{type(self).__name__} must define `predict_backward`")

    def loss(self, state: State, data: D) -> float | None:
        """The loss on `data` without learning. Without it, early stopping uses the host's score."""
        return None

    def review(self, state: State, data: D) -> Review:
        """Look over the trained state, given the training data."""
        return Review()

    def figures(self, scene: Scene) -> Mapping[str, Figure]:
        """The rule's own figures of a run, by name. One with the name of a host's replaces it."""
        return {}

    def advice(self, data: D) -> str:
        """What to try after a run has diverged."""
        return "Lower the learning rate, or scale the inputs."

    # What probes need.

    @property
    def connections(self) -> tuple[str, ...]:
        """The arrays in which a weight of 0 is no connection: if `prunable`, all the matrices."""
        return tuple(name for name, axes in self.weights.items() if self.prunable and axes[1:])

    @property
    def removable(self) -> tuple[str, ...]:
        """The layers that it can do `without` units of: if `prunable`, those that have biases."""
        biased = [name for name in self.layers if (name,) in self.weights.values()]
        return tuple(biased) if self.prunable else ()

    def without(self, state: State, layer: str, units: NDArray[np.intp]) -> State:
        """A state from which to predict without these units. The one given stays as it is.

        If `prunable`, their weights become 0. Otherwise they are taken out of the arrays.
        """
        rest = dict(state)
        for name, axes in self.weights.items():
            for axis in (at for at, each in enumerate(axes) if each == layer):
                if self.prunable:
                    rest[name] = rest[name].copy()
                    np.moveaxis(rest[name], axis, 0)[units] = 0
                else:
                    rest[name] = np.ascontiguousarray(np.delete(rest[name], units, axis))
        return rest

    @property
    def hidden_layers(self) -> tuple[str, ...]:
        """The layers whose activations `hidden` gives, from the inputs up."""
        stepping = self.problem.task == "sequence" and type(self).step is not Rule.step
        return ("hidden",) if stepping else ()

    def hidden(self, state: State, data: D, layer: str) -> Floats:
        """The outputs of one of the `hidden_layers`, with a row for each pattern or step.

        For sequences, the default is what each `step` carries to the next.
        """
        if not isinstance(data, Sequences):
            raise NotImplementedError(f"{type(self).__name__} must define `hidden`")
        rows = []
        for index in range(data.count):
            carried = None
            for row in data.rows(index)[0]:
                carried = self.step(state, carried, row)[0]
                rows.append(np.array(carried, np.float32).ravel())
        return np.array(rows)

    # Showing the arithmetic. The defaults suit most rules that learn a pattern at a time.

    @property
    def presentation(self) -> Literal["shuffled", "given"] | None:
        """The order in which it learns patterns one at a time, or `None` if it does not.

        By default, the settings `shuffle` and `batch_size` say, and without them it is shuffled.
        """
        if (
            self.problem.task in ("sequence", "control")
            or dict(self.params).get("batch_size", 1) != 1
        ):
            return None
        return "shuffled" if dict(self.params).get("shuffle", True) else "given"

    @property
    def learning_weights(self) -> tuple[str, ...]:
        """The arrays of the state that updates change: by default, the weights."""
        return tuple(self.weights)

    def updates(self, state: State, data: D, epoch: Epoch) -> Iterator[Update]:
        """An epoch's updates in order. By default, each is `train` on data of one pattern."""
        assert isinstance(data, Patterns)
        count = len(data)
        order = epoch.order(count) if self.presentation == "shuffled" else np.arange(count)
        for position, row in enumerate(order.tolist()):
            pattern: Any = Patterns(data.inputs[row : row + 1], data.targets[row : row + 1])
            now, horizon = epoch.index, epoch.horizon
            if self.schedules_by_update:
                now, horizon = now * count + position, horizon * count
            turn = Epochs(now, 1, horizon, epoch.seed)
            yield Update(row, pattern, partial(self.train, state, pattern, turn))

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, NDArray[Any]]:
        """What is worked out for one pattern before it is learnt, by name and in order.

        By default: the outputs, and their errors or else the winner.
        """
        answer = self.predict(state, pattern)  # type: ignore[arg-type]
        answer = answer if isinstance(answer, Prediction) else Prediction(answer)
        outputs = answer.outputs[0]
        if pattern.targets.size:
            return {"outputs": outputs, "errors": pattern.targets[0] - outputs}
        return {"outputs": outputs} | (
            {} if answer.winners is None else {"winner": answer.winners[0]}
        )


AnyRule = Rule[Any, Any]
