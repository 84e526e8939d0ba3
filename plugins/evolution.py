"""A genetic algorithm over the weights of a layered or a continuous-time recurrent network."""

from collections.abc import Mapping
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import (
    BadInput,
    Chart,
    Coding,
    Epochs,
    Figure,
    Floats,
    Prediction,
    Problem,
    Report,
    Rule,
    Scene,
    Sizes,
    State,
    World,
    charts,
    choices,
    hookimpl,
)

from . import breeding
from .evolved_circuit import Circuit, CircuitParams
from .evolved_layers import Layers, LayersParams

_CONVINCING = 10
_SHOWN = 60, 120
"""The most networks and genes in the figure."""


class EvolutionParams(CircuitParams, LayersParams, breeding.BreedingParams):
    pass


class Evolution(Rule[EvolutionParams, Any]):
    """A genetic algorithm over a network's weights. It needs no gradient, only a score.

    An epoch is a generation. The worse half is replaced by children of the better half, and the
    best network is served. A child may mix two parents gene by gene, and then a few of its genes
    get Gaussian noise, whose deviation is drawn for each child, log-uniformly from `mutation_size`
    down to a thirtieth of it. On a tie a child beats a parent, so the population drifts over level
    ground. `train_loss` is the best network's, and `median_loss` the middle one's.

    On data, the network is that of `mlp`, with the same arrays and losses, so the two can be
    compared. Its units may be hard thresholds, through which no gradient would pass. With
    `input_noise`, parents are judged again beside their children, on the same noise.

    In a world, it is a continuous-time recurrent network. With x for the observations:

        τ dy/dt = −y + W o + W_in x        o = logistic(y − θ)
        action = gain × (2 o − 1) + offset, for each of the last `motors` units

    y starts at `y0`, and takes one Euler step for each of the world's. A τ shorter than a step
    counts as one step. The loss is minus the mean reward. Where episodes differ by chance, each
    generation is judged afresh, all on the same ones. A world may change the defaults below.

    The run ends early if a network is perfect: its loss is 0, or it earns all that its world can
    give. Where episodes differ by chance, the better half must do so for ten generations running.
    Weights that are typed in, or come from another run, replace those of every founder.
    """

    name = "evolution"
    Params = EvolutionParams
    tasks = ("classification", "regression", "control")
    epochs = 300
    prunable = True
    presentation = None

    def __init__(self, params: EvolutionParams, problem: Problem) -> None:
        super().__init__(params, problem)
        acts = problem.task == "control"
        for name in (LayersParams if acts else CircuitParams).model_fields:
            if getattr(params, name) is not None:
                only = "a layered network, on data" if acts else "a recurrent network, in a world"
                raise BadInput(f"params.{name}", f"is only for {only}. Leave it out.")
        self.choose(founders=params.population)
        if isinstance(self.kind, Layers):
            self.choose(**self.kind.chosen)

    def choose(self, **defaults: Any) -> None:
        super().choose(**defaults)
        vars(self).pop("kind", None)

    @cached_property
    def kind(self) -> Layers | Circuit:
        """The kind of network."""
        acts = self.problem.task == "control"
        return Circuit(self.params) if acts else Layers(self.params, self.problem)

    def suit(self, sizes: Sizes) -> None:
        if isinstance(self.kind, Circuit):
            self.choose(**self.kind.suited(sizes))
        self.choose(mutations=float(max(2, self._genes(sizes.inputs, sizes.outputs) // 10)))
        if unknown := set(self.params.evolve or ()) - self.weights.keys():
            name = min(unknown)[:100]
            raise BadInput("params.evolve", f"there is no {name!r}. {choices(name, self.weights)}")

    @property
    def coding(self) -> Coding:
        return self.kind.network.coding if isinstance(self.kind, Layers) else Coding()

    @property
    def loss_name(self) -> str:
        return self.kind.loss_name

    @property
    def layers(self) -> Mapping[str, int]:
        return self.kind.layers

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return self.kind.weights

    def _genes(self, inputs: int, outputs: int) -> int:
        return sum(map(prod, self.shapes(inputs, outputs).values()))

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        networks = max(self.params.founders or 0, self.params.population) + 16
        return 12 * networks * (self._genes(inputs, outputs) + 1)

    def start(self, data: Any, rng: np.random.Generator) -> State:
        state = self.kind.surroundings(data)
        if isinstance(self.kind, Layers):
            shapes = self.shapes(data.inputs.shape[1], data.targets.shape[1])
        else:
            shapes = self.shapes(*data.sizes)
            tau = (float(data.step_seconds), 20.0 * data.step_seconds)
            self.choose(tau=tau, episodes=3 if data.random else 1)
        count = max(self.params.founders or 0, self.params.population)
        founders = self.kind.founders(state, shapes, count, rng)
        rows = [founders[name].reshape(count, -1) for name in shapes]
        state["population"] = np.concatenate(rows, axis=1, dtype=np.float32)
        state["losses"], state["flawless"] = np.zeros(0), np.zeros(1, np.int64)
        return state | {name: founders[name][0].astype(np.float32) for name in shapes}

    def train(self, state: State, data: Any, epochs: Epochs) -> Report:
        p, kind = self.params, self.kind
        places = breeding.places({name: state[name].shape for name in self.weights})
        bounds, kept = self._bounds(state), (p.population + 1) // 2
        afresh = kind.varies(state, data)
        population, losses = state["population"], state["losses"]
        perfect = data.perfect if isinstance(data, World) else 0.0
        best, middle, settled = [], [], False
        for epoch in epochs:
            rng = epoch.rng()
            if not len(losses):
                for name, where in places.items():
                    if not np.array_equal(state[name], population[0, where]):
                        population[:, where] = state[name]
                losses = kind.losses(state, population, data, rng)
            else:
                born = breeding.children(population[:kept], p.population - kept, p, bounds, rng)
                population = np.concatenate([born, population[:kept]])
                judged = kind.losses(state, population if afresh else born, data, rng)
                losses = judged if afresh else np.concatenate([judged, losses[:kept]])
            ranking = losses.argsort(kind="stable")[: p.population]
            population, losses = population[ranking], losses[ranking]
            best.append(losses[0])
            middle.append(losses[kept - 1])
            # Luck can make a network perfect, but hardly half of them, again and again.
            flawless = perfect is not None and (middle if afresh else best)[-1] <= -perfect
            state["flawless"] = (state["flawless"] + 1) * flawless
            if settled := bool(state["flawless"][0] >= (_CONVINCING if afresh else 1)):
                break
        state |= {name: population[0, where] for name, where in places.items()}
        state |= {"population": population, "losses": losses}
        return Report({"train_loss": np.array(best), "median_loss": np.array(middle)}, settled)

    def _bounds(self, state: State) -> breeding.Bounds:
        each = self.kind.bounds(state)
        free, sizes = self.params.evolve or each, [state[name].size for name in self.weights]
        rows = [np.multiply(each[name], [1, 1, name in free]) for name in self.weights]
        return breeding.Bounds(*np.repeat(rows, sizes, axis=0).T)

    def predict(self, state: State, data: Any) -> Floats | Prediction:
        if isinstance(self.kind, Layers):
            return self.kind.network.predict(state, data)
        return super().predict(state, data)

    def step(self, state: State, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        assert isinstance(self.kind, Circuit)
        return self.kind.step(state, carried, row)

    def loss(self, state: State, data: Any) -> float | None:
        return self.kind.network.loss(state, data) if isinstance(self.kind, Layers) else None

    @property
    def hidden_layers(self) -> tuple[str, ...]:
        return self.kind.network.hidden_layers if isinstance(self.kind, Layers) else ()

    def hidden(self, state: State, data: Any, layer: str) -> Floats:
        assert isinstance(self.kind, Layers)
        return self.kind.network.hidden(state, data, layer)

    @property
    def connections(self) -> tuple[str, ...]:
        return tuple(name for name in self.weights if name.startswith("W"))

    @property
    def removable(self) -> tuple[str, ...]:
        return self.hidden_layers if isinstance(self.kind, Layers) else ("units",)

    def without(self, state: State, layer: str, units: NDArray[np.intp]) -> State:
        if isinstance(self.kind, Layers):
            return super().without(state, layer, units)
        # Nothing hears the unit, in any segment or on either side. The last units are the motors.
        heard = np.ones(len(state["W"]), np.float32)
        heard[units] = 0
        joins = {name: state[name] * heard for name in self.connections if name != "W_in"}
        return state | joins | {"gain": state["gain"] * heard[-len(state["gain"]) :]}

    def advice(self, data: Any) -> str:
        return "No network had a finite loss. Lower `mutation_size`, or scale the inputs."

    def figures(self, scene: Scene) -> Mapping[str, Figure]:
        draw = partial(self._population, scene.state)
        return {"population": Figure("The last generation", draw)}

    def _population(self, state: State) -> Chart:
        rows, columns = map(charts.spaced, state["population"].shape, _SHOWN, strict=True)
        genes, scale = state["population"][rows][:, columns], self._bounds(state).scale[columns]
        apart = (genes - state["population"][0, columns]) / np.where(scale > 0, scale, 1)
        names = np.repeat([*self.weights], [state[name].size for name in self.weights])[columns]
        limit = float(np.quantile(abs(apart), 0.98)) or 1.0
        shades = {"range": "diverging", "domain": [-limit, limit], "domainMid": 0, "clamp": True}
        return {
            "description": "Each network's genes less those of the best, as shares of their usual "
            "range. Where a column is blank, the whole population has the same gene.",
            "data": charts.records(
                rank=np.repeat(rows + 1, len(columns)),
                gene=np.tile(columns, len(rows)),
                array=np.tile(names, len(rows)),
                apart=apart.ravel().round(4),
            ),
            "width": 560,
            "height": 280,
            "mark": {"type": "rect", "aria": False},
            "encoding": {
                "x": {"field": "gene", "type": "ordinal", "axis": {"labelOverlap": True}},
                "y": {"field": "rank", "type": "ordinal", "axis": {"labelOverlap": True}},
                "color": {"field": "apart", "type": "quantitative", "scale": shades}
                | {"legend": {"title": "difference"}},
                "tooltip": [{"field": "array"}, {"field": "apart", "type": "quantitative"}],
            },
        }


@hookimpl
def hebblab_rules() -> list[type[Evolution]]:
    return [Evolution]
