"""XOR spread out in time (Elman, 1990)."""

import numpy as np

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    experiment,
)

PLACES = {"first bit": 0.26, "second bit": 0.27, "third bit, their XOR": 0.16}
"""The reference's squared error in predicting each."""


class Bits(Options):
    seeds: Seeds = 20


@experiment("temporal-xor", "XOR in time", Bits)
def conduct(options: Bits, files: Files) -> Course:
    """In a stream of bits, two random ones are always followed by their XOR. A network sees one
    bit at a time, and must predict the next. To do better than chance it has to remember, and
    nothing tells it where a triple starts. Does its error dip at every third bit, as Elman found?

    An Elman network with one input, two logistic hidden units and one output goes through 3,000
    bits 600 times, at rate 0.1, from weights within ±0.5.
    """
    a, b = np.random.RandomState(0).randint(2, size=(2, 1000))
    bits = np.column_stack([a, b, a ^ b]).ravel()
    params = {"hidden": 2, "activation": "logistic", "output_activation": "logistic"}
    params |= {"loss": "squared", "learning_rate": 0.1, "init_range": 0.5}
    data = {"sequences": [bits[:, None].tolist()]}
    base = {"rule": "elman", "params": params, "data": data, "epochs": 600}
    (study,) = yield [{"base": base, "seeds": options.seeds}]

    outputs = np.array([run.predict(data["sequences"])["outputs"][0] for run in study.runs])
    # The first triple has no bit before it to be predicted from.
    errors = (outputs[:, 2:-1, 0] - bits[3:]) ** 2
    by_place = errors.reshape(len(errors), -1, 3).mean(axis=1)
    dips = by_place[:, 2] < by_place[:, :2].min(axis=1) - 0.02
    checks = [
        at_least(
            "seeds whose error dips at the third bit", dips.mean(), 0.9, "published", "{:.0%}"
        ),
        *(
            near(f"squared error on the {place}", mean, expected, 0.03, "reference", "{:.3f}")
            for (place, expected), mean in zip(PLACES.items(), by_place.mean(axis=0), strict=True)
        ),
    ]
    cycle = errors[:, :2988].reshape(-1, 12).mean(axis=0)
    figures = {
        "cycle": charts.lines(
            "The error dips at every third bit",
            "The mean over the stream and the seeds. Always answering ½ would give 0.25.",
            ("bit, in a cycle of 12", "squared error"),
            {"error": (np.arange(1, 13), cycle)},
        ),
        "places": charts.dots(
            "Error by place in the triple",
            "A dot for each seed.",
            "squared error",
            dict(zip(PLACES, by_place.T, strict=True)),
            {"reference": list(PLACES.values())},
            percent=False,
        ),
    }
    return Findings(checks, figures, ["A dip is an error at least 0.02 below both of the others."])
