"""Noise: scoring a network whose inputs or weights are disturbed."""

from collections.abc import Callable

import numpy as np

from hebblab.errors import BadInput
from hebblab.journal import Journal
from hebblab.plugin import Floats
from hebblab.probes.findings import Finding, spread
from hebblab.probes.scoring import AnyScorer, Scorer, scorer_for
from hebblab.probes.settings import Noise
from hebblab.probes.specimen import Specimen

Trial = Callable[[float, np.random.Generator], float]
"""The score at a level of noise."""
_SCALED = ("inputs", "gaussian", True)


def measure(specimen: Specimen, s: Noise, journal: Journal) -> Finding:
    """A repeat has the same draw at every level, so that its curve is smooth."""
    scorer, encoding = scorer_for(specimen, s), specimen.encoding
    of = s.of or ("weights" if specimen.acts or s.arrays else "inputs")
    if of == "inputs" and not encoding.sizes[0]:
        raise BadInput("of", "this network has no inputs. Give `weights`.")
    discrete = of == "inputs" and bool(encoding.bits or encoding.symbolic)
    how, chosen = s.how or ("flip" if discrete else "gaussian"), {}
    if of == "inputs" and s.arrays:
        raise BadInput("arrays", "has no part in noise on inputs. Set `of` to weights.")
    if how == "flip" and (of == "weights" or specimen.acts):
        raise BadInput("how", "weights and observations cannot be flipped. Leave it out.")
    if discrete and how == "gaussian":
        raise BadInput("how", "this run's inputs are bits or symbols. Give `flip`.")
    levels = sorted(set(s.levels or [at / (20 if how == "flip" else 5) for at in range(11)]))
    if how == "flip" and levels[-1] > 1:
        raise BadInput("levels", f"{levels[-1]:g} is no chance of a flip. Give 0 to 1.")
    if of == "weights":
        chosen["arrays"] = names = specimen.arrays(
            s.arrays or _usual(specimen), [*specimen.rule.weights]
        )
        trial, unit = _on_weights(specimen, s, scorer, names), "root mean square weights"
    elif how == "flip" and isinstance(scorer, Scorer):
        trial, unit = _flips(specimen, scorer), ""
    else:
        trial, unit = _on_inputs(specimen, s, scorer), "each input's own deviations"
    trials = [(level, at) for level in levels for at in range(s.repeats if level else 1)]
    scores = journal.each(trials, lambda one: trial(one[0], specimen.rng(s.seed, one[1])))
    by_level: dict[float, list[float]] = {level: [] for level in levels}
    for (level, _), score in zip(trials, scores, strict=True):
        by_level[level] += [score] * (1 if level else s.repeats)
    gaussian = "deviation of the noise" + f", in {unit}" * s.relative
    still = np.count_nonzero(scorer.deviations == 0) if (of, how, s.relative) == _SCALED else 0
    notice = (
        f"{still:,} of the inputs never vary, and so got no noise. `relative: false` gives some."
    )
    return {
        "notices": [notice] * bool(still),
        "settings": {"of": of, "how": how, "levels": levels, **chosen, **scorer.settled()},
        "rows": [{"level": level} | spread("score", own) for level, own in by_level.items()],
        "plot": {
            "kind": "lines",
            "title": f"Noise on the {of}",
            "note": "The noise comes after training.",
            "keys": ["level"],
            "value": "score",
            "x_title": "chance that an input is changed" if how == "flip" else gaussian,
            "y_title": scorer.title,
            "fraction": scorer.fraction,
        },
    }


def _usual(specimen: Specimen) -> list[str]:
    """Prototypes are matrices that lead neither to the outputs nor from a layer to itself."""
    weights = specimen.rule.weights
    matrices = [name for name, axes in weights.items() if axes[1:]]
    fed = [name for name in matrices if weights[name][0] not in ("outputs", weights[name][1])]
    names = [*specimen.rule.connections] or fed or matrices or [*weights]
    if specimen.encoding.coding.inputs == "binary":
        names = [name for name in names if not np.isin(specimen.state[name], (0, 1)).all()]
    if not names:
        raise BadInput("of", "this network's weights are switches, 0 or 1. Use a `lesion`.")
    return names


def _on_weights(specimen: Specimen, s: Noise, scorer: AnyScorer, names: list[str]) -> Trial:
    state = specimen.state
    names = [name for name in names if state[name].size]  # a layer that grows starts with none
    mirrored = [name for name in names if specimen.symmetric(name)]
    sizes = {
        name: np.sqrt(np.square(state[name], dtype=float).mean()) if s.relative else 1.0
        for name in names
    }

    def trial(level: float, rng: np.random.Generator) -> float:
        noisy = {}
        for name in names:
            noise = rng.standard_normal(state[name].shape, np.float32)
            if name in mirrored:
                diagonal = np.diag(noise.diagonal() * (state[name].diagonal() != 0))
                noise = np.triu(noise, 1) + np.triu(noise, 1).T + diagonal
            noisy[name] = (state[name] + level * sizes[name] * noise).astype(state[name].dtype)
        return scorer(state | noisy)

    return trial


def _on_inputs(specimen: Specimen, s: Noise, scorer: AnyScorer) -> Trial:
    def trial(level: float, rng: np.random.Generator) -> float:
        sizes = level * scorer.deviations if s.relative else level

        def noisy(clean: Floats) -> Floats:
            inputs = rng.standard_normal(clean.shape, np.float32)
            inputs *= sizes
            inputs += clean
            return inputs.clip(0, 1) if specimen.encoding.coding.inputs == "fraction" else inputs

        return scorer(change=noisy)

    return trial


def _flips(specimen: Specimen, scorer: Scorer) -> Trial:
    inputs, (units, _) = scorer.part.data.inputs, specimen.encoding.sizes
    opposite = None if specimen.encoding.symbolic else _opposite(specimen, inputs)

    def trial(level: float, rng: np.random.Generator) -> float:
        changed, others = rng.random(inputs.shape, np.float32) < level, opposite
        if others is None:
            others = (inputs + rng.integers(1, max(2, units), len(inputs))) % units
        return scorer(change=lambda _: np.where(changed, others, inputs).astype(inputs.dtype))

    return trial


def _opposite(specimen: Specimen, inputs: Floats) -> Floats:
    """Each input's other value, if in the user's own units all have the same two."""
    units, encoding = specimen.inputs, specimen.encoding
    values = units.unscaled(inputs)
    off, on = encoding.bits or (values.min(), values.max())
    nearest = np.where(values > (off + on) / 2, on, off)
    if off == on or not np.allclose(values, nearest, 0, 1e-4 * (on - off)):
        raise BadInput("how", "these inputs do not have just two values. Give `gaussian`.")
    opposite: Floats = ((off + on - nearest - units.centres) / units.spreads).astype(np.float32)
    return opposite.clip(0, 1) if encoding.coding.inputs == "fraction" else opposite
