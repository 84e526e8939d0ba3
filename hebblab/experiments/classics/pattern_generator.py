"""Evolving networks that keep a rhythm, and a chain of them that swims."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, claim
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Spec,
    Study,
    experiment,
)
from hebblab.studies.local import LocalRun

REWARDS = {"shaped": {}, "fit alone": {"data": {"settings": {"shaping": False}}}}
FREQUENCIES = {"frequency_1": 1.0, "frequency_2": 1.5, "frequency_3": 2.25}
FIT = 0.9


class Generators(Options):
    seeds: Seeds = 10


@experiment("pattern-generator", "Pattern generators, and a lamprey's swimming", Generators)
def conduct(options: Generators, files: Files) -> Course:
    """A lamprey's spinal cord makes the rhythm of swimming by itself, from a steady drive. Its
    left and right sides alternate, a wave runs from head to tail, and more drive makes it faster.
    Can evolution find small continuous-time networks that do the same?

    First, three units evolve to give out a sine of 1 Hz. They are rewarded for the fit alone, or
    for amplitude and frequency too, and then each is pushed off its rhythm. Next, one segment, with
    three units a side and crossed inhibition, evolves to beat at 1, 1.5 and 2.25 Hz under three
    drives. Last, ten copies are chained, and only their coupling evolves, to lags of 10%.
    """
    sine = {"rule": "evolution", "data": {"world": "rhythm"}}
    segment = {"rule": "evolution", "data": {"world": "lamprey", "settings": {"segments": 1}}}
    sines, segments = yield [
        {"name": "a sine", "base": sine, "conditions": REWARDS, "seeds": options.seeds},
        {"name": "one segment", "base": segment, "seeds": options.seeds},
    ]
    push = {"data": {"world": "rhythm", "settings": {"cycles": 20, "push": 1}}, "epochs": 0}
    coupling = {"evolve": ["W_head", "W_tail"], "population": 32, "founders": 32}
    chain = {"data": {"world": "lamprey"}, "params": coupling, "epochs": 240}
    pushed, chains = yield [
        _continuing("a push", push, sines.of("shaped")),
        _continuing("ten segments", chain, segments.runs),
    ]

    fits = {name: sines.scores(name, "fit") for name in REWARDS}
    shaped, alone = (fit >= FIT for fit in fits.values())
    returned = _each(pushed, "fit") >= FIT
    beats = np.array([_each(chains, name) for name in FREQUENCIES])
    passed = {
        "left and right alternate": _each(chains, "alternation") > 0.5,
        "a wave runs from head to tail": (_each(chains, "least_lag") > 0)
        & (abs(_each(chains, "lag") - 0.1) < 0.03),
        "frequency rises with drive": (abs(beats.T / [*FREQUENCIES.values()] - 1) < 0.1).all(1),
    }
    swims = np.all([*passed.values()], axis=0)
    best = chains.of(chains.conditions[int(swims.argmax())])[0]
    shaken = pushed.of(pushed.conditions[int(shaped.argmax())])[0]
    checks = [
        at_least("starts that fit the sine, with shaping", shaped.mean(), 0.8, "reference"),
        claim(
            "shaping helps",
            "more starts fit with it (19 against 12, of 20)",
            f"{shaped.sum()} against {alone.sum()}, of {len(shaped)}",
            shaped.sum() > alone.sum(),
            "reference",
        ),
        at_least("rhythms that return after a push", returned[shaped].mean(), 0.8, "textbook"),
        *(at_least(f"chains: {name}", ok.mean(), 0.4, "reference") for name, ok in passed.items()),
        at_least("chains that do all three", swims.mean(), 0.4, "reference"),
    ]
    figures = {
        "fits": charts.dots("Fit to the sine", "A dot for each seed.", "fit", fits, percent=False),
        "push": charts.titled(f"A push, for {shaken.condition}", shaken.figure("behaviour")),
        "limit_cycle": charts.titled("Back to the limit cycle", shaken.figure("state_space")),
        "wave": charts.titled(f"The muscles of {best.condition}", best.figure("behaviour")),
        "animation": charts.titled("Its body", best.figure("animation")),
    }
    shown = [*beats, *(_each(chains, name) for name in ("lag", "least_lag", "alternation"))]
    rows: list[list[Any]] = [
        ["seed", "Hz at drive 0", "at 0.5", "at 1", "lag", "least lag", "alternation", "swims"]
    ]
    for seed, row in enumerate(np.round(shown, 3).T.tolist()):
        rows.append([seed, *row, "yes" if swims[seed] else "no"])
    notes = [
        "A rhythm fits if it leaves under a tenth of the sine's power as error. A chain passes if "
        "each segment's sides correlate below −0.5, every lag is positive and their mean within 3 "
        "points of 10%, and each frequency is within 10% of its target.",
        "The figures show the first seed that passed, or seed 0 if none did.",
    ]
    return Findings(checks, figures, notes, {"Every chain": rows})


def _continuing(name: str, changes: Spec, parents: list[LocalRun]) -> Spec:
    """A study with a condition for each parent, in the order of their seeds."""
    ordered = sorted(parents, key=lambda run: run.seed)
    conditions = {f"seed {run.seed}": {"from_run": run.id} for run in ordered}
    base = {"rule": "evolution", **changes}
    return {"name": name, "base": base, "conditions": conditions, "seeds": 1}


def _each(study: Study, metric: str) -> NDArray[np.float64]:
    return np.concatenate([study.scores(name, metric) for name in study.conditions])
