"""The choices that decide whether backpropagation works."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.experiments import charts
from hebblab.experiments.checks import Check, claim
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Study,
    experiment,
)
from hebblab.plugin import Chart

SMALL, GOOD, LARGE = "rate 0.03", "rate 1", "rate 30"
PACE = {
    SMALL: {"params": {"learning_rate": 0.03}},
    GOOD: {},
    LARGE: {"params": {"learning_rate": 30}},
    "rate 1, momentum 0.9": {"params": {"momentum": 0.9}},
    "rate 0.03, per pattern": {"params": {"learning_rate": 0.03, "batch_size": 1}},
}
OVERFITTING = {
    "plain": {},
    "input noise": {"input_noise": 0.5},
    "early stopping": {"stop": {"patience": 20}},
}


class Choices(Options):
    seeds: Seeds = 10


@experiment("training-choices", "Rate, momentum, noise and size", Choices)
def conduct(options: Choices, files: Files) -> Course:
    """Backpropagation leaves much to its user. Textbooks warn that a small rate is slow and a
    large one oscillates, that too few hidden units cannot fit and too many fit the noise. They
    offer momentum, updates after each pattern, noisy inputs and early stopping as cures. Are they?

    There are three studies. In the first, 8 tanh units learn the two moons for 300 epochs, with
    one update an epoch unless stated. In the second, the number of hidden units varies. In the
    third, 64 units learn to predict the progress of diabetes from 221 patients, for 300 epochs.
    Within a study, each seed has the same split in every condition.
    """
    params = {"hidden": [8], "activation": "tanh", "learning_rate": 1, "batch_size": "all"}
    moons = {"rule": "mlp", "params": params, "data": {"dataset": "moons"}, "epochs": 300}
    diabetes = {
        "rule": "mlp",
        "params": {"hidden": [64], "activation": "tanh", "learning_rate": 0.002},
        "data": {"dataset": "diabetes", "validation": 0.2, "test": 0.3},
        "epochs": 300,
    }
    sizes = {
        f"{units} hidden": {"params": {"hidden": [units], "momentum": 0.9}}
        for units in (1, 2, 4, 8)
    }
    pace, size, fit = yield [
        {"name": name, "base": base, "conditions": conditions, "seeds": options.seeds}
        for name, base, conditions in (
            ("pace", moons, PACE),
            ("hidden units", moons, sizes),
            ("overfitting", diabetes, OVERFITTING),
        )
    ]

    right = {name: size.scores(name, "test_accuracy") for name in sizes}
    error = {name: fit.scores(name, "test_mse") for name in OVERFITTING}
    loss = {name: pace.curves_of(name) for name in PACE}
    last = {name: curves[:, -1] for name, curves in loss.items()}
    rises = {name: (np.diff(curves) > 0).mean(axis=1) for name, curves in loss.items()}
    watched = fit.curves_of("plain", "validation_mse")
    checks = [
        _lower("a small rate is slow: last loss at rate 1, and 0.03", last[GOOD], last[SMALL]),
        _lower(
            "a large rate oscillates: epochs that raise the loss at rate 1, and 30",
            rises[GOOD],
            rises[LARGE],
            "{:.0%}",
        ),
        _lower(
            "momentum is faster: last loss with it, and without",
            last["rate 1, momentum 0.9"],
            last[GOOD],
        ),
        _lower(
            "per-pattern updates are faster: last loss with them, and without",
            last["rate 0.03, per pattern"],
            last[SMALL],
        ),
        _lower(
            "too few units cannot fit: test accuracy with 1, and 8",
            right["1 hidden"],
            right["8 hidden"],
            "{:.1%}",
        ),
        _lower(
            "overfitting: validation error at its lowest, and at the end",
            watched.min(axis=1),
            watched[:, -1],
            "{:,.0f}",
        ),
        _lower(
            "noise helps: test error with it, and without",
            error["input noise"],
            error["plain"],
            "{:,.0f}",
        ),
        _lower(
            "early stopping helps: test error with it, and without",
            error["early stopping"],
            error["plain"],
            "{:,.0f}",
        ),
    ]
    each = "A dot for each seed."
    figures = {
        "rate": _losses("The rate", {name: loss[name] for name in (SMALL, GOOD, LARGE)}),
        "speed": _losses("Two ways to go faster", {k: v for k, v in loss.items() if k != LARGE}),
        "hidden_units": charts.dots("Hidden units", each, "test accuracy", right),
        "overfitting": _overfitting(fit),
        "cures": charts.dots("Cures for overfitting", each, "test error", error, percent=False),
    }
    notes = [
        "Each check compares two means. The studies themselves have intervals and paired tests.",
        "At one rate, updating after each pattern takes 240 steps for every one that a whole batch "
        "takes, which is most of its advantage.",
    ]
    return Findings(checks, figures, notes)


def _lower(name: str, first: NDArray[Any], second: NDArray[Any], form: str = "{:.3f}") -> Check:
    observed = f"{form.format(first.mean())} and {form.format(second.mean())}"
    return claim(name, "the first is lower", observed, first.mean() < second.mean(), "textbook")


def _losses(title: str, curves: dict[str, NDArray[Any]]) -> Chart:
    series = {name: (np.arange(1, own.shape[1] + 1), own[0]) for name, own in curves.items()}
    note = "Seed 0 alone, since a mean would smooth the oscillation away."
    return charts.lines(title, note, ("epoch", "cross-entropy"), series, log="y")


def _overfitting(study: Study) -> Chart:
    series = {}
    for name in ("plain", "input noise"):
        mean = study.curves_of(name, "validation_mse").mean(axis=0)
        series[name] = np.arange(1, len(mean) + 1), mean
    note = "The error on patients that are not learnt from, as a mean over the seeds."
    return charts.lines("Overfitting", note, ("epoch", "validation error"), series)
