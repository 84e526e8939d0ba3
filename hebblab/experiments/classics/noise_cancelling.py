"""Widrow's adaptive noise canceller, as Hagan, Demuth, Beale and De Jesús set it."""

import numpy as np

from hebblab.experiments import charts
from hebblab.experiments.checks import at_most, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Sheet,
    experiment,
)

SAMPLES = 3000


@experiment("noise-cancelling", "Cancelling mains hum")
def conduct(options: Options, files: Files) -> Course:
    """A recording holds a faint signal and the hum of the mains, changed in size and phase on its
    way. A linear unit hears the mains alone, and tries to predict the recording. It can predict
    only the hum, so its error is the signal. Does the Widrow-Hoff rule find the best filter?

    The mains are 1.2 sin(2πk/3), the hum is 0.12 sin(2πk/3 + π/2), and the signal is uniform within
    ±0.2. A unit with two taps and no bias goes through 3,000 samples in order, 20 times, at rate
    0.0005. The best weights are Wiener's, R⁻¹h, from the correlations of those two sines.
    """
    phase = 2 * np.pi * np.arange(SAMPLES) / 3
    mains, hum = 1.2 * np.sin(phase), 0.12 * np.sin(phase + np.pi / 2)
    signal = np.random.RandomState(0).uniform(-0.2, 0.2, SAMPLES)
    recording = Sheet("recording", {"mains": mains.round(6), "heard": (signal + hum).round(6)})
    data = {"dataset": recording, "features": ["mains"], "target": "heard", "window": 2}
    base = {
        "rule": "widrow_hoff",
        "params": {"learning_rate": 0.0005, "bias": False, "shuffle": False},
        "data": data | {"scale": "none", "test": 0},
        "epochs": 20,
    }
    (study,) = yield [{"base": base}]

    (run,) = study.runs
    taps = np.column_stack([np.roll(mains, 1), mains])
    best, learnt = np.linalg.solve(taps.T @ taps, taps.T @ hum), run.weights["W"][0]
    left = hum - taps @ learnt
    checks = [
        near("weight on the present sample", learnt[1], best[1], 0.01, "theory", "{:.4f}"),
        near("weight on the sample before", learnt[0], best[0], 0.01, "theory", "{:.4f}"),
        near(
            "mean squared error, which is the signal's power",
            run.summary["train_mse"],
            0.2**2 / 3,
            0.001,
            "theory",
            "{:.4f}",
        ),
        at_most(
            "the hum's power that is left",
            (left**2).mean() / (hum**2).mean(),
            0.01,
            "textbook",
            "{:.2%}",
        ),
    ]
    last = np.arange(SAMPLES - 40, SAMPLES)
    traces = {"heard": signal + hum, "true signal": signal, "restored": signal + left}
    figures = {
        "signal": charts.lines(
            "The signal, restored",
            "The last 40 samples. The restored signal all but hides the true one.",
            ("sample", "value"),
            {name: (last, trace[last]) for name, trace in traces.items()},
        ),
        "error_surface": run.figure("error_surface"),
    }
    return Findings(checks, figures)
