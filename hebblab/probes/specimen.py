"""A trained run as a probe handles it: its rule, its state and its parts of the data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hebblab.data.parts import Part, Selection
from hebblab.errors import BadInput, choices
from hebblab.figures.scene import RunScene, Subject
from hebblab.training.predicting import rule_to_predict


class Specimen(RunScene):
    """`params` change the settings that affect only predicting."""

    def __init__(self, subject: Subject, params: Mapping[str, Any] | None = None) -> None:
        super().__init__(subject)
        self.rule = rule_to_predict(subject.registry, subject.checkpoint, dict(params or {}))
        self.seed: int = subject.spec["seed"]
        self.acts = self.encoding.problem.task == "control"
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
