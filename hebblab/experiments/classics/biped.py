"""Evolving a walk for a body that has no senses."""

from pydantic import Field

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, at_most, claim
from hebblab.experiments.definition import Course, Files, Findings, Options, experiment
from hebblab.studies.local import LocalRun

COLUMNS = {
    "clean_steps": "clean steps",
    "distance": "distance, m",
    "slip": "slip, m",
    "seconds_upright": "upright, s",
    "test_reward": "reward",
}
DEPARTURES = [
    "The paper's recipe, as it is usually reported, starts from random networks and rewards "
    "distance alone. In short trials on MuJoCo, its bipeds fell within 3 s. These are the changes:",
    "The body is our own, with wide flat feet on sprung ankles, and the servos are faded in over "
    "the first second. So no distance can be compared with the paper's.",
    "The ten units are two mirrored sides of five. They start as a ring oscillator, which the "
    "motor units read at random phases, and each output's gain and offset evolve too.",
    "The first 30 are the best of 400. A child has three mutations, and one or two parents.",
    "The reward is for steps as well as distance, less slipping and hopping. A step that is too "
    "low or too short earns part of the credit, but is not counted as clean.",
]


class Walking(Options):
    most_seeds: int = Field(30, ge=1, le=100)
    """Seeds are run in order from 0 until one walks, or this many have not."""
    generations: int = Field(200, ge=1, le=5000)
    """For each seed."""


@experiment("biped", "A biped that walks without senses", Walking)
def conduct(options: Walking, files: Files) -> Course:
    """Walking on two legs seems to need a sense of balance. Reil and Husbands (2002) evolved ten
    continuous-time units that walked a simulated biped with no senses at all, in about one
    evolutionary run of ten. Does a blind rhythm keep a body on its feet?

    A population of 30 evolves on trials of 8 s in MuJoCo, which is the extra `hebblab[biped]`. A
    clean step is by the other foot than the last, clears the floor by 2 cm, lands 10 cm ahead, and
    is no hop. A biped walks if it takes ten, never falls, and slips by under a quarter of its
    distance. Seeds are run in order until one walks. Each takes about half a minute.
    """
    base = {"rule": "evolution", "data": {"world": "biped"}, "epochs": options.generations}
    tried: list[LocalRun] = []
    for seed in range(options.most_seeds):
        (study,) = yield [{"name": f"seed {seed}", "base": base, "seeds": [seed]}]
        tried += study.runs
        if tried[-1].summary["walked"]:
            break

    best = max(tried, key=lambda run: (run.summary["walked"], run.summary["test_reward"]))
    found = best.summary
    slipped = found["slip"] / found["distance"] if found["distance"] > 0 else float("nan")
    outcome = f"seed {best.seed} walks" if found["walked"] else f"none of {len(tried)} walks"
    checks = [
        claim("a walk evolves", "in about one run of ten", outcome, found["walked"], "second-hand"),
        at_least("clean steps", found["clean_steps"], 10, "reference", "{:.0f}"),
        at_least("time upright", found["seconds_upright"], 8, "reference", "{:.1f} s"),
        at_most("slip, as a share of the distance", slipped, 0.25, "reference"),
    ]
    rewards = {
        f"seed {run.seed}": (range(1, len(losses) + 1), -losses)
        for run in tried
        for losses in [run.metrics["train_loss"]]
    }
    figures = {
        "animation": charts.titled(f"The biped of seed {best.seed}", best.figure("animation")),
        "evolution": charts.lines("The best reward", "", ("generation", "reward"), rewards),
        **{name: best.figure(name) for name in ("behaviour", "activations", "state_space")},
    }
    rows: list[list[object]] = [["seed", *COLUMNS.values(), "walked"]]
    for run in tried:
        scores = [round(run.summary[name], 2) for name in COLUMNS]
        rows.append([run.seed, *scores, "yes" if run.summary["walked"] else "no"])
    return Findings(checks, figures, DEPARTURES, {"Every seed that was run": rows})
