"""The convolutional network, for small pictures."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from math import isqrt, prod
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Coding,
    Floats,
    Patterns,
    Prediction,
    Problem,
    Review,
    Sizes,
    State,
    activations,
    algebra,
    hookimpl,
)

from . import backprop, convolving, descent, weight_figures
from .descending import AdaptingParams, Descending
from .stages import Layout, Network, Stage
from .transfers import TransferParams, Transfers

_Count = Annotated[int, Field(ge=1, le=100_000)]


class CnnParams(AdaptingParams, TransferParams):
    shape: list[_Count] | None = Field(None, min_length=2, max_length=3)
    """The picture's rows, columns and any channels. By default the dataset's, or else a square."""
    filters: list[Annotated[int, Field(ge=1, le=1024)]] = Field(
        [16, 32], min_length=1, max_length=20
    )
    """The filters in each layer of convolution, from the inputs up."""
    filter_size: int = Field(3, ge=1, le=31)
    """The side of each filter, in pixels."""
    padding: Literal["same", "valid"] = "same"
    """Put zeros round a map so that convolution keeps its size, or let it shrink."""
    pool_size: int = Field(2, ge=1, le=1000)
    """The side of the squares that are pooled after each convolution. 1 means no pooling."""
    pooling: Literal["max", "mean"] = "max"
    """What is kept of each square."""
    hidden: list[_Count] = Field([64], max_length=20)
    """The units in each dense layer between the last pooling and the outputs."""
    activation: activations.UnitName = "relu"
    """The transfer function of the filters and the hidden units."""
    batch_size: descent.BatchSize | None = None
    """The patterns in each update, or `all`. By default 32, or fewer for under 1,024 patterns."""
    optimizer: Literal["sgd", "adam"] | None = None
    """Plain gradient descent, or Adam: the default, unless each weight has a rate of its own."""
    momentum: float | None = Field(None, ge=0, lt=1)
    """The share of the last change that is made again. For Adam it is β₁. By default 0.9, unless
    each weight has a rate of its own."""


class Cnn(Descending[CnnParams, Patterns]):
    """Convolution, pooling and dense layers, trained by backpropagation (LeCun et al., 1998).

    A pattern lists a picture row by row, with a pixel's channels side by side. Filter k of a layer
    slides over the map m below it a pixel at a time, unflipped, and the result is pooled:

        n[r, c, k] = b[k] + Σ W[k, i, j, l] m[r + i, c + j, l]        m' = pool(f(n))

    With `same` padding, m has (size − 1) // 2 rows and columns of zeros before it, and the rest
    after. Pooled squares do not overlap, and those at the far edges may be smaller. Of equal
    largest outputs, the first takes the gradient. The last map, in the order of a pattern, feeds
    dense layers as in `mlp`, whose losses and updates apply. `W1`, `b1`, `W2`, … count all layers.
    """

    name = "cnn"
    Params = CnnParams
    figures = weight_figures.filters
    tasks = ("classification", "regression")
    epochs = 20

    def __init__(self, params: CnnParams, problem: Problem) -> None:
        super().__init__(params, problem)
        self.transfers = Transfers(params, problem)
        if self.rate_for_each_weight:
            self.choose(optimizer="sgd", momentum=0.0)
        self.choose(optimizer="adam", momentum=0.9, **self.transfers.chosen)

    def suit(self, sizes: Sizes) -> None:
        self.choose(shape=list(sizes.picture or [isqrt(sizes.inputs)] * 2))
        if prod(shape := self._picture) != sizes.inputs:
            raise BadInput(
                "params.shape",
                f"{sizes.inputs:,} inputs do not make a picture of {shape[0]} × {shape[1]}"
                f"{f' × {shape[2]}' * (shape[2] > 1)}. Give its [rows, columns] or [rows, columns, "
                "channels], or list just the pixels in data.features.",
            )
        self._stages(sizes.outputs)
        self.choose(batch_size=min(32, max(1, sizes.patterns // 32)))

    @property
    def coding(self) -> Coding:
        return replace(self.transfers.coding, scale="minmax", one_scale=True)

    @property
    def loss_name(self) -> str:
        return self.transfers.loss_name

    @property
    def layers(self) -> Mapping[str, int]:
        p = self.params
        return {
            "channels": self._picture[2],
            "filter_size": p.filter_size,
            **{f"filters{k}": count for k, count in enumerate(p.filters, 1)},
            "pooled": self._stages(1)[len(p.filters)].window,
            **{f"hidden{k}": units for k, units in enumerate(p.hidden, 1)},
        }

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        p = self.params
        maps = ["channels", *(f"filters{k + 1}" for k in range(len(p.filters)))]
        dense = ["pooled", *(f"hidden{k + 1}" for k in range(len(p.hidden))), "outputs"]
        matrices = [
            *((here, "filter_size", "filter_size", below) for below, here in pairwise(maps)),
            *((here, below) for below, here in pairwise(dense)),
        ]
        weights: dict[str, tuple[str, ...]] = {}
        for k, axes in enumerate(matrices, 1):
            weights |= {f"W{k}": axes, f"b{k}": axes[:1]}
        return weights

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        layout = Layout(self._stages(outputs))
        copies = 3 * (1 + len(self.memories)) + 2 + self.adapting_copies
        return 4 * (copies * layout.size + sum(layout.rooms) + 12 * patterns)

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        self.transfers.check_targets(data.targets)
        outputs, state = data.targets.shape[1], {}
        stages, shapes = self._stages(outputs), self.shapes(data.inputs.shape[1], outputs)
        power = descent.squared_lengths(data.inputs).mean() / data.inputs.shape[1]
        self.choose(learning_rate=self._usual_rate(len(data)))
        for k, stage in enumerate(stages, 1):
            squares = power * stage.window * (k == 1)
            targets = data.targets if k == len(stages) else None
            typical = np.full((1, stage.window), power**0.5, np.float32) if k == 1 else None
            W, b = self.transfers.first_layer(
                rng, stage.units, stage.window, squares, targets, typical
            )
            # A filter with a large bias starts out blind to a picture that is mostly blank.
            blank = self.params.init_range is None and k <= len(self.params.filters)
            state[f"W{k}"], state[f"b{k}"] = W.reshape(shapes[f"W{k}"]), b * (not blank)
        return self.with_memories(state)

    def descend(
        self, state: State, data: Patterns, course: descent.Course, count: int
    ) -> NDArray[np.float64]:
        p, (layout, net) = self.params, self._network(state)
        memories = [layout.pack(state, suffix) for suffix in self.memories]
        velocity = memories[0] if memories else algebra.padded_zeros(layout.size)
        lesson = backprop.Lesson(
            algebra.read_only(data.inputs),
            algebra.read_only(data.targets),
            np.arange(len(data), dtype=np.int32),
            self.transfers.loss,
            course,
            np.empty(count),
        )
        memory = backprop.Memory(velocity, memories[1] if memories[1:] else velocity[:0])
        batch = descent.patterns_in_batch(p.batch_size or 1, len(data))
        convolving.train(net, memory, lesson, batch, algebra.padded_zeros(layout.size))
        for packed, suffix in zip([net.weights, *memories], ["", *self.memories], strict=True):
            layout.unpack(packed, state, suffix)
        return lesson.losses

    def predict(self, state: State, data: Patterns) -> Prediction:
        outputs, winners, _ = self._respond(
            *self._network(state), data.inputs, np.empty((0, 0), np.float32)
        )
        return Prediction(outputs, winners if outputs.shape[1] > 1 else None)

    @property
    def hidden_layers(self) -> tuple[str, ...]:
        return self.removable

    def hidden(self, state: State, data: Patterns, layer: str) -> Floats:
        """A layer of filters gives its pooled map, pixel by pixel."""
        (layout, net), found = self._network(state), []
        for first in range(0, len(data), layout.chunk):
            inputs = data.inputs[first : first + layout.chunk]
            self._respond(layout, net, inputs, np.empty((0, 0), np.float32))
            found.append(layout.received(net, self.hidden_layers.index(layer) + 1, len(inputs)))
        return np.vstack(found)

    def without(self, state: State, layer: str, units: NDArray[np.intp]) -> State:
        rest, last = super().without(state, layer, units), len(self.params.filters)
        if layer == f"filters{last}":  # a filter with no weights would still send f(0)
            W = rest[f"W{last + 1}"] = rest[f"W{last + 1}"].copy()
            W.reshape(len(W), -1, self.params.filters[-1])[:, :, units] = 0
        return rest

    def loss(self, state: State, data: Patterns) -> float:
        return self._respond(*self._network(state), data.inputs, data.targets)[2] / len(data)

    def review(self, state: State, data: Patterns) -> Review:
        return Review(notices=self.transfers.notices(hidden_layers=True))

    @property
    def _picture(self) -> tuple[int, int, int]:
        rows, columns, channels = [*(self.params.shape or [1, 1]), 1][:3]
        return rows, columns, channels

    def _stages(self, outputs: int) -> list[Stage]:
        p, shape, stages = self.params, self._picture, list[Stage]()
        for count in p.filters:
            if p.padding == "valid" and min(shape[:2]) < p.filter_size:
                raise BadInput(
                    "params.filter_size",
                    f"{p.filter_size} is too large for layer {len(stages) + 1}, whose map is "
                    f"{shape[0]} × {shape[1]}. Use smaller filters, or 'same' padding.",
                )
            border = p.filter_size - 1 if p.padding == "same" else 0
            stages.append(Stage.convolution(shape, count, p.filter_size, border, p.pool_size))
            shape = stages[-1].pooled
        for units in [*p.hidden, outputs]:
            stages.append(Stage.dense(shape, units))
            shape = stages[-1].pooled
        return stages

    def _usual_rate(self, patterns: int) -> float:
        p = self.params
        batch = descent.patterns_in_batch(p.batch_size or 1, patterns)
        share = min(1.0, batch / 32)
        if p.optimizer == "adam":
            return float(f"{0.005 * share**0.25:.2g}")
        return float(f"{0.1 * self.transfers.steepest_rate * share**0.5 * (1 - self.momentum):.2g}")

    def _network(self, state: State) -> tuple[Layout, Network]:
        p, f = self.params, self.transfers
        layout = Layout(self._stages(len(state[f"b{len(p.filters) + len(p.hidden) + 1}"])))
        return layout, layout.network(state, p.pooling == "mean", f.hidden, f.output)

    def _respond(
        self, layout: Layout, net: Network, inputs: Floats, targets: Floats
    ) -> tuple[Floats, algebra.Places, float]:
        outputs = np.empty((len(inputs), layout.stages[-1].units), np.float32)
        winners = np.empty(len(inputs), np.int32)
        given = algebra.read_only(inputs), algebra.read_only(targets)
        order = np.arange(len(inputs), dtype=np.int32)
        loss = convolving.respond(net, *given, self.transfers.loss, order, outputs, winners)
        return outputs, winners, loss


@hookimpl
def hebblab_rules() -> list[type[Cnn]]:
    return [Cnn]
