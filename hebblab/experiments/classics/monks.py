"""The MONK's problems (Thrun and others, 1991)."""

import numpy as np
from numpy.typing import NDArray

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Sheet,
    Spec,
    experiment,
)
from hebblab.registry import installed
from hebblab.studies.local import LocalRun
from hebblab.studies.spec import merged

CASES = 432
# The training rows and hidden units of each problem.
SIZES = {1: (124, 3), 2: (169, 2), 3: (122, 2)}
DECAYED = "problem 3, weight decay"


class Monks(Options):
    seeds: Seeds = 20


@experiment("monks", "The MONK's problems", Monks)
def conduct(options: Monks, files: Files) -> Course:
    """In 1991 the advocates of many learning methods tried them on three logical rules about
    robots with six attributes. The first rule compares two attributes, the second counts like
    parity, and the third is simple but has 5% of its training labels wrong. Can a small network
    find such rules from a third of the cases?

    The 432 cases are made from the rules, and each seed draws 124, 169 and 122 of them to learn.
    Logistic networks with 17 inputs and 3, 2 and 2 hidden units learn for 1,000 epochs, with one
    update an epoch, at a rate of 0.1 for each row and momentum 0.9. As in the original, they are
    scored on all 432 true labels.
    """
    table = installed().dataset("monks_3")
    cases = {column.name: column.values_list() for column in table.columns}
    wrong = np.random.RandomState(0).permutation(CASES) < round(0.05 * CASES)
    labels = np.where(np.equal(cases["class"], "yes") ^ wrong, "yes", "no")
    noisy = Sheet("monks-3-noisy", cases | {"class": labels}, types="*:category")
    conditions: dict[str, Spec] = {
        f"problem {problem}": {
            "data": {
                "dataset": noisy if problem == 3 else f"monks_{problem}",
                "test": 1 - rows / CASES,
            },
            "params": {"hidden": [hidden], "learning_rate": rows / 10},
        }
        for problem, (rows, hidden) in SIZES.items()
    }
    conditions[DECAYED] = merged(conditions["problem 3"], {"params": {"weight_decay": 0.001}})
    params = {"loss": "squared", "batch_size": "all", "momentum": 0.9, "init_range": 0.5}
    base = {"rule": "mlp", "params": params, "data": {"target": "class"}, "epochs": 1000}
    (study,) = yield [{"base": base, "conditions": conditions, "seeds": options.seeds}]

    right = {name: _right(study.of(name), int(name[8])) for name in conditions}
    checks = [
        at_least("problem 1: the best start", right["problem 1"].max(), 1, "second-hand"),
        at_least("problem 2: the best start", right["problem 2"].max(), 1, "second-hand"),
        near(
            "problem 3 with weight decay: the mean",
            right[DECAYED].mean(),
            0.972,
            0.02,
            "second-hand",
        ),
        *(
            near(
                f"{name}: starts that reach 100%",
                (right[name] == 1).mean(),
                share,
                0.25,
                "reference",
                "{:.0%}",
            )
            for name, share in (("problem 1", 0.75), ("problem 2", 0.6))
        ),
    ]
    notes = [
        "The training cases are our own draws, and not the original files. The figures of 100% are "
        "for one network each, and say nothing of the starts that end in a local minimum."
    ]
    best = study.of("problem 2")[int(right["problem 2"].argmax())]
    figures = {
        "accuracy": charts.dots("Cases right", "A dot for each seed.", "of all 432 cases", right),
        "weights": charts.titled(
            f"Weights for problem 2, from its best start (seed {best.seed})", best.figure("weights")
        ),
    }
    return Findings(checks, figures, notes)


def _right(runs: list[LocalRun], problem: int) -> NDArray[np.float64]:
    *attributes, truth = (c.values_list() for c in installed().dataset(f"monks_{problem}").columns)
    rows = [*map(list, zip(*attributes, strict=True))]
    return np.array([np.equal(run.predict(rows)["predictions"], truth).mean() for run in runs])
