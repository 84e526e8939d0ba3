"""A first network: telling two noisy letters apart."""

import numpy as np
from numpy.typing import NDArray

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, at_most
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    experiment,
    scene,
)
from hebblab.plugin import Chart
from hebblab.plugin.charts import pictures
from hebblab.studies.local import LocalRun


class Letters(Options):
    seeds: Seeds = 10


@experiment("letters", "Reading two noisy letters", Letters)
def conduct(options: Letters, files: Files) -> Course:
    """Nobody tells a network what makes an A. It sees a few smudged examples, and each of its
    errors changes its weights a little. Does it then know copies that it has never seen, and how
    sure is it?

    There are 380 copies of an A and a b, in 5 × 4 pixels, each with two pixels wrong. A logistic
    network of 20 inputs, 6 hidden units and 2 outputs learns 76 of them, for 300 epochs at rate
    0.5. It is tested on the other 304. The seed chooses which are learnt.
    """
    base = {
        "rule": "mlp",
        "params": {"hidden": [6], "loss": "squared", "learning_rate": 0.5},
        "data": {"dataset": "a_and_b", "test": 0.8},
        "epochs": 300,
    }
    (study,) = yield [{"base": base, "seeds": options.seeds}]

    own, other = np.concatenate([_outputs(run) for run in study.runs]).T
    checks = [
        at_least(
            "unseen copies right", study.scores("base", "test_accuracy").mean(), 0.99, "textbook"
        ),
        at_least("mean output of the right letter's unit", own.mean(), 0.9, "textbook", "{:.3f}"),
        at_most("mean output of the other unit", other.mean(), 0.1, "textbook", "{:.3f}"),
    ]
    first = study.runs[0]
    return Findings(
        checks,
        {
            "copies": _copies(first),
            "learning": charts.lines(
                "Learning",
                "The mean over the seeds.",
                ("epoch", "squared error"),
                {"error": (np.arange(1, 301), study.curves_of("base").mean(axis=0))},
                log="y",
            ),
            "hidden_weights": first.figure("weight_images"),
        },
    )


def _outputs(run: LocalRun) -> NDArray[np.float64]:
    """For each unseen copy, the output of its own letter's unit, and then of the other."""
    seen = scene(run)
    assert seen.test
    outputs = np.array(run.predict(seen.test.data.inputs)["outputs"])
    return np.where(seen.test.data.targets[:, :1] == 1, outputs, outputs[:, ::-1])


def _copies(run: LocalRun) -> Chart:
    rows = scene(run).test
    assert rows
    copies = rows.data.inputs[:: len(rows.data) // 10][:10]
    captions = [f"A {a:.2f}, b {b:.2f}" for a, b in run.predict(copies)["outputs"]]
    note = "Above each are the two outputs of the network from seed 0."
    return charts.titled("Unseen copies", pictures(list(copies.reshape(-1, 5, 4)), captions, note))
