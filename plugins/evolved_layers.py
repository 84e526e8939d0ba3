"""What evolution needs to know of a layered network. It is the one that `mlp` trains."""

from collections.abc import Mapping
from math import inf
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Field, Floats, Params, Patterns, Problem, State, activations, algebra

from . import descent, layered
from .mlp import Mlp, MlpParams


class LayersParams(Params):
    hidden: list[Annotated[int, Field(ge=1, le=100_000)]] | None = Field(None, max_length=100)
    """On data: the units in each hidden layer, by default `[8]`. An empty list means none."""
    activation: activations.UnitName | None = None
    """On data: the hidden units' transfer function, by default `tanh`. `step` and `sign` work."""
    output_activation: activations.Name | None = None
    """On data: by default `softmax` for classes, `linear` for values, and `logistic` for on/off
    targets."""
    loss: Literal["squared", "cross_entropy"] | None = None
    """On data: by default `cross_entropy` for softmax outputs and default logistic ones, else
    `squared`."""


class Layers:
    def __init__(self, params: LayersParams, problem: Problem) -> None:
        stated = params.model_dump(include=set(LayersParams.model_fields), exclude_none=True)
        settings: dict[str, Any] = {"hidden": [8], "activation": "tanh"} | stated
        self.network = Mlp(MlpParams(**settings), problem)
        self.chosen = self.network.params.model_dump(include=set(LayersParams.model_fields))
        self.layers, self.weights = self.network.layers, self.network.weights
        self.loss_name = self.network.loss_name

    def surroundings(self, data: Patterns) -> State:
        """What the size of the weights should follow, since inline data are not scaled."""
        self.network.transfers.check_targets(data.targets)
        linear = self.network.transfers.output.kind == activations.LINEAR
        targets = data.targets if linear else np.zeros_like(data.targets[:1])
        inputs = np.sqrt(descent.squared_lengths(data.inputs).mean() / data.inputs.shape[1])
        spread = np.sqrt(targets.var(axis=0, dtype=np.float64).mean())
        return {
            "sizes": np.array([max(1.0, inputs), spread or 1.0]),
            "centres": targets.mean(axis=0, dtype=np.float64),
            "first_pattern": data.inputs[0].copy(),
        }

    def varies(self, state: State, data: Patterns) -> bool:
        """Whether the inputs have noise, which gives a network another loss in each generation."""
        return not np.array_equal(state["first_pattern"], data.inputs[0])

    def founders(
        self,
        state: State,
        shapes: Mapping[str, tuple[int, ...]],
        count: int,
        rng: np.random.Generator,
    ) -> dict[str, NDArray[np.float64]]:
        """Each array, with a first axis for the networks."""
        usual = self._usual(state, shapes)
        net = {name: rng.normal(0, usual[name] / 2, (count, *shapes[name])) for name in shapes}
        net[f"b{len(shapes) // 2}"] += state["centres"]
        return net

    def bounds(self, state: State) -> dict[str, tuple[float, float, float]]:
        """For each array: its least and greatest value, and the unit of a mutation's size."""
        usual = self._usual(state, {name: state[name].shape for name in self.weights})
        return {name: (-inf, inf, 2 * size) for name, size in usual.items()}

    def _usual(self, state: State, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, float]:
        """The size of weights that give net inputs of about 1, or of the targets' spread."""
        (inputs, targets), depth, usual = state["sizes"], len(shapes) // 2, dict[str, float]()
        for k in range(1, depth + 1):
            size = shapes[f"W{k}"][1] ** -0.5 * (targets if k == depth else 1)
            usual |= {f"W{k}": size / (inputs if k == 1 else 1), f"b{k}": size}
        return usual

    def losses(
        self, state: State, genomes: Floats, data: Patterns, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Each network's mean loss over the patterns."""
        layout, net = self.network.packed(state)
        packed = layout.places()
        activity = layout.activity(min(len(data), layered.CHUNK))
        given = algebra.read_only(data.inputs), algebra.read_only(data.targets)
        nothing = np.empty((0, 0), np.float32), np.empty(0, np.int32)
        losses = np.empty(len(genomes))
        for k, genome in enumerate(genomes):
            net.weights[packed] = genome
            losses[k] = layered.respond(
                net, activity, *given, self.network.transfers.loss, *nothing
            )
        return losses / len(data)
