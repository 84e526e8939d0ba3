"""Fuzzy ART: adaptive resonance for analogue patterns."""

from collections.abc import Mapping

import numpy as np

from hebblab.plugin import Epochs, Patterns, Prediction, Report, State, hookimpl

from . import prototype_figures
from .boxes import BoxParams, FuzzyResonance
from .resonance import ClusteringParams


class FuzzyArtParams(BoxParams, ClusteringParams):
    pass


class FuzzyArt(FuzzyResonance[FuzzyArtParams]):
    """Fuzzy ART with complement coding (Carpenter, Grossberg and Rosen, 1991).

    A pattern x of M inputs from 0 to 1 is coded as I = (x, 1 − x). With ∧ for the lesser of each
    pair, and |·| for the sum, the units are tried by falling T, and of equal ones the first. The
    first that resonates learns:

        Tⱼ = |I ∧ wⱼ| / (α + |wⱼ|)        resonance: |I ∧ wⱼ| ≥ ρ M        Δwⱼ = β (I ∧ wⱼ − wⱼ)

    If none does, a new unit starts at w = I, whatever β is. Unused units do not compete. The
    outputs are T, and `train_loss` is the fraction of patterns that changed a weight. An epoch
    with none ends the run.

    A table is scaled to the range 0 to 1, as are typed inputs that leave it. Later values beyond
    the training range are clipped, with a notice. Row j of `W` is unit j's box: its lower corner,
    and then 1 − its upper corner.
    """

    name = "fuzzy_art"
    Params = FuzzyArtParams
    figures = prototype_figures.boxes
    tasks = ("clustering",)
    tuning = ({"vigilance": 0.5}, {"vigilance": 0.85})
    predict_params = ("reject",)

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("units", "coded_inputs")}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        lesson, _, done = self.learn(state, data, epochs)
        return lesson.report(done, lesson.changes)

    def predict(self, state: State, data: Patterns) -> Prediction:
        lower, complement = np.hsplit(state["W"], 2)
        centres = (lower + 1 - complement) / 2
        return self.search(state, data.inputs).clusters(data.inputs, centres, self.params.reject)


@hookimpl
def hebblab_rules() -> list[type[FuzzyArt]]:
    return [FuzzyArt]
