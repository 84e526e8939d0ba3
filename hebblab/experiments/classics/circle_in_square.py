"""Fuzzy ARTMAP's benchmark (Carpenter, Grossberg, Markuzon, Reynolds and Rosen, 1992)."""

import numpy as np

from hebblab.data.classics import circle_in_square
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

SIZES, POOL = (100, 1000, 10_000, 100_000), 105_000


class Circle(Options):
    seeds: Seeds = 10


@experiment("circle-in-square", "The circle in the square", Circle)
def conduct(options: Circle, files: Files) -> Course:
    """Fuzzy ARTMAP learns from each example once, by growing a box round it or starting a new one,
    and never forgets an old box. Boxes suit a circle badly. How well does it learn which points of
    a square are in one, and how many boxes does that take?

    The circle covers half the square. With a vigilance of 0, the network makes one pass over 100 to
    100,000 random points, which the seed draws from 105,000. It is tested on the rest.
    """
    points = Sheet("circle-in-square", circle_in_square(POOL))
    conditions = {f"{size:,} examples": {"data": {"test": 1 - size / POOL}} for size in SIZES}
    base = {"rule": "artmap", "params": {"vigilance": 0}, "data": {"dataset": points}, "epochs": 1}
    (study,) = yield [{"base": base, "conditions": conditions, "seeds": options.seeds}]

    right = {name: study.scores(name, "test_accuracy") for name in conditions}
    fewest, *_, most = (scores.mean() for scores in right.values())
    checks = [
        near("test accuracy from 100 examples", fewest, 0.886, 0.03, "published"),
        near("test accuracy from 100,000 examples", most, 0.98, 0.01, "second-hand"),
    ]
    boxes = [
        [
            name,
            f"{scores.mean():.1%}",
            round(np.mean([len(run.weights["W"]) for run in study.of(name)])),
        ]
        for name, scores in right.items()
    ]
    run = study.of("1,000 examples")[0]
    figures = {
        "accuracy": charts.dots(
            "Accuracy on new points", "A dot for each seed.", "test accuracy", right
        ),
        "boxes": charts.titled(
            "The boxes after 1,000 examples, from seed 0", run.figure("prototypes")
        ),
    }
    return Findings(
        checks, figures, tables={"Means": [["training", "test accuracy", "boxes"], *boxes]}
    )
