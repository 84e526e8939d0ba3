"""Dreaming in order to forget (Hopfield, Feinstein and Palmer, 1983)."""

import numpy as np

from hebblab.experiments import charts
from hebblab.experiments.checks import near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Sheet,
    experiment,
)

PATTERNS, DREAMS, EPOCHS = 30, 100, 40
REFERENCE = {0: 0.05, 500: 0.61, 1500: 1.0, 4000: 0.0}


class Unlearning(Options):
    seeds: Seeds = 10


@experiment("unlearning", "Unlearning in dreams", Unlearning)
def conduct(options: Unlearning, files: Files) -> Course:
    """An overloaded memory is full of false ones, which crowd out the true. Crick and Mitchison
    proposed that dream sleep removes them: the brain falls into whatever states it will, and
    weakens each. Can a network get its memories back in this way, without seeing them again?

    Hebb's rule stores 30 random patterns in 100 units, which is twice too many. In a dream, a
    random state settles to s, and 0.01 s sᵀ/N is taken from the weights. The stable patterns are
    counted after every 100 dreams.
    """
    data = {"dataset": Sheet.of_random_bits("random-patterns", 10 * PATTERNS, 100), "test": 0.9}
    asleep = {"params": {"dreams": DREAMS, "unlearning_rate": 0.01}, "epochs": EPOCHS}
    (study,) = yield [
        {
            "base": {"rule": "hopfield", "data": data},
            "conditions": {"awake": {}, "dreaming": asleep},
            "seeds": options.seeds,
        }
    ]

    counts = (
        study.scores("awake", "stable_patterns"),
        study.curves_of("dreaming", "stable_patterns"),
    )
    stable = np.column_stack(counts).mean(axis=0) / PATTERNS
    checks = [
        near(
            f"stable after {dreams:,} dreams",
            stable[dreams // DREAMS],
            expected,
            0.15,
            "reference",
            "{:.0%}",
        )
        for dreams, expected in REFERENCE.items()
    ]
    figure = charts.lines(
        "Dreams mend a memory, and then erase it",
        "The mean over the seeds.",
        ("dreams", "patterns that are stable"),
        {"stable": (DREAMS * np.arange(EPOCHS + 1), stable)},
        percent=True,
    )
    return Findings(checks, {"dreams": figure})
