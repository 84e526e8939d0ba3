"""Recalling pictures from a Hopfield network."""

from typing import Any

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
    stepwise,
)
from hebblab.plugin.charts import pictures
from hebblab.studies.local import LocalRun

SIDE, SWEEPS = 20, 6


class Images(Options):
    seeds: Seeds = 10


@experiment("hopfield-images", "Recalling pictures from fragments", Images)
def conduct(options: Images, files: Files) -> Course:
    """A Hopfield network stores each memory as a valley in an energy landscape, spread over all
    its weights. Any state nearby should roll down into it. Does a whole picture come back from a
    noisy copy, or from half of it, and does the energy only ever fall?

    Hebb's rule stores six pictures of 20 × 20 pixels. Each is cued with a fifth of its pixels
    reversed, and with each of its halves hidden. The seed decides the noise, and the order in
    which units are updated.
    """
    base = {"rule": "hopfield", "data": {"dataset": "pictures"}}
    (study,) = yield [{"base": base, "seeds": options.seeds}]

    first = study.runs[0]
    stored = scene(first).train.data.inputs

    def tried(run: LocalRun) -> list[float]:
        cues = np.concatenate([_noisy(stored, run.seed), *_halves(stored)])
        states = np.array([cues, *(_recalled(run, cues, n + 1) for n in range(SWEEPS))])
        energies = -0.5 * (states @ run.weights["W"].astype(float) * states).sum(axis=2)
        whole = (_recalled(run, cues).reshape(-1, *stored.shape) == stored).all(axis=2)
        return [whole[0].mean(), whole[1:].mean(), (np.diff(energies, axis=0) > 1e-6).sum()]

    noisy, hidden, rises = np.transpose((yield from stepwise(study.runs, tried)))
    checks = [
        at_least(
            "pictures that are stable",
            first.summary["stable_patterns"] / len(stored),
            1,
            "textbook",
        ),
        at_least("recalled exactly from a noisy cue", np.mean(noisy), 0.9, "textbook"),
        at_least("recalled exactly from half", np.mean(hidden), 0.9, "textbook"),
        at_most("sweeps that raise the energy", rises.sum(), 0, "theory", "{:.0f}"),
    ]
    cues = _halves(stored)[0]
    rows = np.concatenate([cues, _recalled(first, cues)]).reshape(-1, SIDE, SIDE)
    captions = ["cue"] * len(cues) + ["recalled"] * len(cues)
    halves = pictures(list(rows), captions, "Grey pixels are unknown.", columns=len(cues))
    figures = {
        "noise": first.figure("recall"),
        "halves": charts.titled("From half a picture", halves),
        "energy": first.figure("energy"),
    }
    notes = ["The pictures were drawn to overlap little. Hebb's rule confuses ones that are alike."]
    return Findings(checks, figures, notes)


def _noisy(stored: NDArray[Any], seed: int) -> NDArray[Any]:
    ranks = np.random.RandomState(seed).random_sample(stored.shape).argsort(axis=1)
    return np.where(ranks < SIDE**2 // 5, -stored, stored)


def _halves(stored: NDArray[Any]) -> list[NDArray[Any]]:
    """With the top, the bottom, the left and the right shown. An unknown pixel is 0."""
    top, left = np.indices((SIDE, SIDE)).reshape(2, -1) < SIDE // 2
    return [stored * shown for shown in (top, ~top, left, ~left)]


def _recalled(run: LocalRun, cues: NDArray[Any], sweeps: int = 1000) -> NDArray[Any]:
    pixels = np.where(cues == 0, np.nan, cues > 0)
    return np.where(run.predict(pixels, {"max_sweeps": sweeps})["predictions"], 1, -1)
