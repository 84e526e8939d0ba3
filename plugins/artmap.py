"""Fuzzy ARTMAP: adaptive resonance with a teacher."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from hebblab.plugin import Epochs, Patterns, Prediction, Report, State, hookimpl

from . import labelled, prototype_figures
from .boxes import BoxParams, FuzzyResonance


class ArtmapParams(BoxParams):
    vigilance: float = Field(0.0, ge=0, le=1)
    """The baseline ρ, from which each pattern's search starts. A higher one makes more units."""
    epsilon: float = Field(0.001, ge=-1, le=1)
    """Match tracking sets ρ this far above the match of a unit whose class is wrong."""


class Artmap(FuzzyResonance[ArtmapParams]):
    """Fuzzy ARTMAP for classes (Carpenter, Grossberg, Markuzon, Reynolds and Rosen, 1992).

    The units are those of fuzzy ART, and each has the class of the pattern that started it, as
    `W_class` records. For I = (x, 1 − x), with M inputs, they are tried by falling T:

        Tⱼ = |I ∧ wⱼ| / (α + |wⱼ|)        resonance: |I ∧ wⱼ| ≥ ρ M        Δwⱼ = β (I ∧ wⱼ − wⱼ)

    A unit that resonates learns if its class is right. Otherwise the search goes on with

        ρ = |I ∧ wⱼ| / M + ε

    If no unit is left, a new one starts at w = I, unless ρ has passed 1: then the pattern is not
    learnt. Unused units do not compete. A prediction is the class of the first unit to resonate at
    the baseline, or else of the largest T. `train_loss` is the fraction of patterns for which no
    unit resonated or the first was wrong. An epoch that changes no weight ends the run.
    """

    name = "artmap"
    Params = ArtmapParams
    figures = prototype_figures.boxes
    target_kinds = ("classes",)

    @property
    def loss_name(self) -> str:
        return "error_rate"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("units", "coded_inputs"), "W_class": ("outputs", "units")}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        classes = labelled.classes(state)
        lesson, teacher, done = self.learn(state, data, epochs, classes, self.params.epsilon)
        classes = teacher.classes[: len(state["W"])]
        state["W_class"] = labelled.matrix(classes, data.targets.shape[1])
        return lesson.report(done, teacher.errors)

    def predict(self, state: State, data: Patterns) -> Prediction:
        units = [found.first_choices() for found in self.searches(state, data.inputs)]
        return labelled.prediction(state, np.concatenate(units))

    def loss(self, state: State, data: Patterns) -> float:
        return float((self.predict(state, data).outputs != data.targets).any(axis=1).mean())


@hookimpl
def hebblab_rules() -> list[type[Artmap]]:
    return [Artmap]
