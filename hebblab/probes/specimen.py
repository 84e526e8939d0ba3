"""A trained run as a probe handles it: its parts of the data, and its scores when it is changed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.parts import Part, Selection
from hebblab.data.scores import in_blocks, score
from hebblab.errors import BadInput, Conflict, choices
from hebblab.figures.scene import RunScene, Subject
from hebblab.plugin import AnyRule, Patterns, Prediction, Sequences, State
from hebblab.probes.settings import Scored
from hebblab.training.predicting import predicted, rule_to_predict

HIGHER_IS_BETTER = ("accuracy", "bit_accuracy", "r2", "purity", "explained_variance")


class Specimen(RunScene):
    """`params` change the settings that affect only predicting."""

    def __init__(self, subject: Subject, params: Mapping[str, Any] | None = None) -> None:
        super().__init__(subject)
        self.rule = rule_to_predict(subject.registry, subject.checkpoint, dict(params or {}))
        self.seed: int = subject.spec["seed"]
        self._parts: dict[str, Part] = {}

    def rng(self, seed: int, *place: int) -> np.random.Generator:
        """The same for runs with one seed, so that conditions meet the same chances."""
        return np.random.default_rng([len(place), *place, seed, self.seed])

    @property
    def selections(self) -> dict[str, Selection]:
        return self._data.selections

    def part_named(self, name: str | None) -> str:
        """The part that was asked for, or else the best one to score on."""
        if name is None:
            return next(one for one in ("test", "validation", "train") if one in self.selections)
        if name not in self.selections:
            raise BadInput("part", f"the run has no {name} rows. {choices('', self.selections)}")
        return name

    def part(self, name: str) -> Part:
        if name not in self._parts:
            self._parts[name] = self.selections[name].encoded(self.encoding)
        return self._parts[name]

    def arrays(self, wanted: list[str], allowed: list[str]) -> list[str]:
        """The weight arrays that were asked for, once each."""
        for name in wanted:
            if name not in allowed:
                raise BadInput("arrays", f"{name!r} is not one to use. {choices(name, allowed)}")
        return [name for name in allowed if name in wanted]

    def symmetric(self, name: str) -> bool:
        """Whether an array joins a layer to itself, with one weight for both ways."""
        axes, array = self.rule.weights[name], self.state[name]
        return axes[:1] == axes[1:] and np.allclose(array, array.T, 1e-5, 1e-9)

    def metrics(self) -> list[str]:
        """The scores that this kind of problem can have, the most usual first."""
        problem = self.encoding.problem
        if problem.task == "clustering":
            found = ["quantization_error", *["purity"] * bool(self.encoding.classes)]
        elif problem.task == "projection":
            found = ["explained_variance", "reconstruction_error"]
        elif problem.task == "memory":
            found = ["accuracy", "bit_accuracy"]
        else:
            kinds = {"values": ["r2", "mse"], "units": ["accuracy", "bit_accuracy", "mse"]}
            found = kinds.get(problem.targets, ["accuracy"])
        return [*found, "loss"]


class Scorer:
    """One score on one part of the data. Making it runs no kernel."""

    def __init__(self, specimen: Specimen, settings: Scored) -> None:
        self.specimen, self.where = specimen, specimen.part_named(settings.part)
        self._asked, known = settings.metric, specimen.metrics()
        if self._asked and self._asked not in known:
            raise BadInput("metric", f"this run has no {self._asked}. {choices('', known)}")

    @property
    def part(self) -> Part:
        return self.specimen.part(self.where)

    @cached_property
    def metric(self) -> str:
        specimen = self.specimen
        wanted = [self._asked] if self._asked else specimen.metrics()
        for name in wanted:
            if self._measured(name, specimen.rule, specimen.state, self.part) is not None:
                return name
        raise Conflict(f"On its {self.where} rows, this run has no {' or '.join(wanted)}.")

    @property
    def title(self) -> str:
        return f"{self.where} {self.metric}".replace("_", " ")

    @property
    def fraction(self) -> bool:
        return self.metric in ("accuracy", "bit_accuracy", "purity")

    def settled(self) -> dict[str, str]:
        """The settings that it has chosen."""
        return {"metric": self.metric, "part": self.where}

    def __call__(self, state: State | None = None, inputs: NDArray[Any] | None = None) -> float:
        """The score with another state, or with other inputs that should give the same answers."""
        return self.of(self.specimen.rule, state or self.specimen.state, self.part, inputs)

    def of(
        self, rule: AnyRule, state: State, part: Part, inputs: NDArray[Any] | None = None
    ) -> float:
        found = self._measured(self.metric, rule, state, part, inputs)
        return math.nan if found is None else float(found)

    def _measured(
        self, name: str, rule: AnyRule, state: State, part: Part, inputs: NDArray[Any] | None = None
    ) -> float | None:
        encoding, data, done = self.specimen.encoding, part.data, 0
        if name == "loss":
            return rule.loss(state, data if inputs is None else replace(data, inputs=inputs))

        def predict(block: Patterns | Sequences) -> Prediction:
            # A memory is scored against the part's own inputs, so only the rule sees the others.
            nonlocal done
            if inputs is not None:
                block, done = replace(block, inputs=inputs[done:][: len(block)]), done + len(block)
            return predicted(rule, state, block)

        if name != "bit_accuracy":
            return score(encoding, part, predict).get(name)
        truth = encoding.switched_on(data.targets if data.targets.size else data.inputs)
        right = sum(
            np.count_nonzero(
                (encoding.switched_on(p.outputs) == truth[rows]) & ~np.isnan(p.outputs)
            )
            for rows, p in in_blocks(data, predict)
        )
        return right / truth.size
