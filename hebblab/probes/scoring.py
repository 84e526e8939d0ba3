"""Scoring a network again, with other weights or disturbed inputs: on rows, or in a world."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.parts import Part
from hebblab.data.scores import in_blocks, score
from hebblab.errors import BadInput, Conflict, choices
from hebblab.figures.episodes import Replay
from hebblab.plugin import AnyRule, Floats, Patterns, Prediction, Sequences, State
from hebblab.probes.settings import Scored
from hebblab.probes.specimen import Specimen
from hebblab.training import acting
from hebblab.training.predicting import predicted

Change = Callable[[NDArray[Any]], NDArray[Any]]
"""From rows of inputs, which it leaves as they are, to those that the network gets."""
HIGHER_IS_BETTER = ("accuracy", "bit_accuracy", "r2", "purity", "explained_variance")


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

    @cached_property
    def deviations(self) -> Floats:
        """Of each input, over the training rows."""
        return _deviations(self.specimen.part("train").data.inputs)

    def __call__(self, state: State | None = None, change: Change | None = None) -> float:
        """The score with another state, or with changed inputs that should get the same answers."""
        inputs = change(self.part.data.inputs) if change else None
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


class WorldScorer:
    """The mean reward over the run's test episodes."""

    title, fraction = "test reward", False

    def __init__(self, specimen: Specimen, settings: Scored) -> None:
        if settings.metric not in (None, "reward"):
            raise BadInput("metric", "a run in a world is scored by its `reward`. Leave it out.")
        if settings.part not in (None, "test"):
            raise BadInput("part", "a run in a world is scored on `test` episodes. Leave it out.")
        self.specimen, self._world = specimen, Replay(specimen).world

    def settled(self) -> dict[str, str]:
        return {"metric": "reward", "part": "test"}

    @cached_property
    def deviations(self) -> Floats:
        """Of each observation, in the undisturbed episodes."""
        seen: list[Floats] = []

        def noted(rows: Floats) -> Floats:
            seen.append(rows.copy())
            return rows

        self(change=noted)
        return _deviations(np.vstack(seen))

    def __call__(self, state: State | None = None, change: Change | None = None) -> float:
        specimen, state = self.specimen, state or self.specimen.state

        def step(carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
            return specimen.rule.step(state, carried, change(row[None])[0] if change else row)

        episodes = range(specimen.subject.spec["data"]["episodes"])
        played = (self._world.episode(step, acting.chances(specimen.seed, at)) for at in episodes)
        return fmean(sum(moment.reward for moment in episode) for episode in played)


AnyScorer = Scorer | WorldScorer


def scorer_for(specimen: Specimen, settings: Scored) -> AnyScorer:
    return (WorldScorer if specimen.acts else Scorer)(specimen, settings)


def _deviations(rows: NDArray[Any]) -> Floats:
    return np.asarray(rows.std(axis=0, dtype=float), np.float32)
