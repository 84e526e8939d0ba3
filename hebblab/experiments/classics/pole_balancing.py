"""Learning to balance a pole from nothing but its falls."""

import numpy as np

from hebblab.experiments import charts
from hebblab.experiments.checks import claim, near
from hebblab.experiments.definition import Course, Files, Findings, Options, Seeds, experiment

STEPS, FAILURES = 20_000, 100
CONDITIONS = {"actor and critic": {}, "actor alone": {"params": {"critic_rate": 0}}}


class Balancing(Options):
    seeds: Seeds = 10


@experiment("pole-balancing", "Balancing a pole, with only failure for a teacher", Balancing)
def conduct(options: Balancing, files: Files) -> Course:
    """A controller pushes a cart left or right, and is told only when the pole has fallen or the
    cart has left the track. The push to blame may have come long before. Barto, Sutton and Anderson
    (1983) added a critic, which learns to foresee failure and so can judge every push. Is that
    enough to learn to balance?

    The state is cut into 162 boxes. Each trial starts at rest. A run ends when a trial lasts 20,000
    steps, which is 400 s, or else at the next failure after 100. The actor's rate is 1,000, the
    critic's 0.5, the discount 0.95, and their traces decay by 0.9 and 0.8. For comparison, the
    actor also learns with no critic.
    """
    base = {
        "rule": "actor_critic",
        "data": {"world": "pole", "settings": {"steps": STEPS, "start": 0}},
        "stop": {"loss": -STEPS},
        "epochs": FAILURES + 1,
    }
    (study,) = yield [{"base": base, "conditions": CONDITIONS, "seeds": options.seeds}]

    balanced = {name: study.scores(name, "train_loss") == -STEPS for name in CONDITIONS}
    helped, alone = balanced.values()
    checks = [
        near("starts that balance within 100 failures", helped.mean(), 0.7, 0.3, "reference"),
        claim(
            "the critic helps",
            "more starts balance with it",
            f"{helped.sum()} with, {alone.sum()} without, of {len(helped)}",
            helped.sum() > alone.sum(),
            "textbook",
        ),
    ]
    curves, trials = {}, np.arange(1, FAILURES + 2)
    rows: list[list[object]] = [["learner", "seed", "trials", "longest trial", "balanced"]]
    for name in CONDITIONS:
        lengths = [run.metrics["steps"] for run in study.of(name)]
        whole = [np.pad(steps, (0, len(trials) - len(steps)), "edge") for steps in lengths]
        curves[name] = trials, np.median(whole, axis=0)
        for run, steps, up in zip(study.of(name), lengths, balanced[name], strict=True):
            rows.append([name, run.seed, len(steps), int(steps.max()), "yes" if up else "no"])
    first = study.of("actor and critic")[int(helped.argmax())]
    note = "The median over the seeds. One that has balanced counts as 20,000 from then on."
    figures = {
        "learning": charts.lines("Steps until failure", note, ("trial", "steps"), curves, log="y"),
        "animation": charts.titled(f"The cart of seed {first.seed}", first.figure("animation")),
        "boxes": charts.titled(f"What seed {first.seed} learnt", first.figure("boxes")),
    }
    notes = ["The cart and the pole have no friction here."]
    return Findings(checks, figures, notes, {"Every run": rows})
