"""Gorman and Sejnowski's (1988) sonar returns."""

from typing import Any

from hebblab.errors import BadInput
from hebblab.experiments import charts
from hebblab.experiments.checks import claim, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Given,
    Options,
    Seeds,
    Wanted,
    experiment,
)

ECHOES = 208
HIDDEN = (0, 2, 3, 6, 12, 24)
# Test accuracies, from the notes that come with the data.
ON_THE_SPLIT = (0.731, 0.857, 0.876, 0.893, 0.904, 0.892)
CROSS_VALIDATED = (0.771, 0.819, 0.820, 0.835, 0.847, 0.845)
PARAMS = {
    "activation": "logistic",
    "output_activation": "logistic",
    "loss": "squared",
    "learning_rate": 2.0,
    "momentum": 0,
    "init_range": 0.3,
    "error_tolerance": 0.2,
}


class Sonar(Options):
    seeds: Seeds = 10


@experiment(
    "sonar",
    "Mines or rocks, from sonar",
    Sonar,
    train=Wanted(
        "A table of 60 numbers and a label. Get “Connectionist Bench (Sonar, Mines vs. Rocks)” "
        "from the UCI Machine Learning Repository, and give its sonar.all-data. Or give the 104 "
        "training rows that are marked in its sonar.mines and sonar.rocks."
    ),
    test=Wanted("The other 104 rows. Without them, all 208 are cross-validated.", required=False),
)
def conduct(options: Sonar, files: Files) -> Course:
    """Sonar echoes from a metal cylinder and from a rock differ subtly, and trained listeners tell
    about nine in ten apart. Gorman and Sejnowski (1988) found that a network does as well, but
    only if it has hidden units. How many does it need?

    The 60 energies go in unscaled. Logistic networks with two outputs and 0 to 24 hidden units
    learn for 300 epochs, a pattern at a time in shuffled order, at rate 2.0 with no momentum.
    Weights start within ±0.3, and errors under 0.2 are ignored. The test is the authors' split
    into halves or, given one file, their 13-fold cross-validation.
    """
    data: dict[str, Any] = {"dataset": files["train"].name, "scale": "none"}
    data["target"] = [_label(name, given) for name, given in sorted(files.items())][-1]
    split, rows = "test" in files, sum(given.table.rows for given in files.values())
    if rows != ECHOES:
        fault = f"the files have {rows:,} rows in all, and the published figures are for {ECHOES}."
        remedy = "Give sonar.all-data alone, or its two halves as `train` and `test`."
        raise BadInput("files.train", f"{fault} {remedy}")
    data |= {"test": files["test"].name} if split else {}
    names = [f"{units} hidden units" for units in HIDDEN]
    (study,) = yield [
        {
            "base": {"rule": "mlp", "params": PARAMS, "data": data, "epochs": 300},
            "conditions": {
                name: {"params": {"hidden": [units] if units else []}}
                for name, units in zip(names, HIDDEN, strict=True)
            },
            "seeds": options.seeds,
        }
        | ({} if split else {"folds": 13})
    ]

    published = ON_THE_SPLIT if split else CROSS_VALIDATED
    right = {
        name: study.scores(name, "test_accuracy").reshape(options.seeds, -1).mean(axis=1)
        for name in names
    }
    checks = [
        near(f"test accuracy with {name}", right[name].mean(), expected, 0.05, "published")
        for name, expected in zip(names, published, strict=True)
    ]
    gain = right[names[4]].mean() - right[names[0]].mean()
    checks.append(
        claim("12 hidden units against none", "higher", f"{gain:+.1%}", gain > 0, "published")
    )
    notes = [
        "The margin of five points is about the sampling error of an accuracy on 104 echoes.",
        "The authors' update was “slightly different from the standard form”. Ours is standard.",
    ]
    if not checks[0].holds and right[names[0]].mean() > published[0]:
        notes.append(
            "With no hidden units the network does much better than was published, so hidden "
            "units matter less than the paper suggests."
        )
    figure = charts.dots(
        "Accuracy on new echoes",
        "A dot for each seed.",
        "test accuracy",
        right,
        {"published": published},
    )
    return Findings(checks, {"accuracy": figure}, notes)


def _label(name: str, given: Given) -> str:
    *energies, label = given.table.columns
    if len(energies) != 60 or any(column.type != "number" for column in energies):
        count = sum(column.type == "number" for column in energies)
        fault = f"has {count:,} columns of numbers before its last, of {len(energies):,}."
        raise BadInput(f"files.{name}", f"{fault} Give the sonar data: 60 numbers, then a label.")
    return label.name
