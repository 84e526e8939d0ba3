"""Keeping old knowledge by rehearsing made-up items (Robins, 1995)."""

from itertools import product
from typing import Any

import numpy as np

from hebblab.experiments import charts
from hebblab.experiments.checks import claim, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Sheet,
    Spec,
    Study,
    experiment,
)
from hebblab.studies.local import LocalRun

WAYS = ("without", "with")
OLD_PAIRS, NEW_PAIRS = 20, 10
LAYERED = {"hidden": [16], "output_activation": "logistic", "learning_rate": 0.3, "momentum": 0.5}


class Rehearsal(Options):
    seeds: Seeds = 10


@experiment("pseudorehearsal", "Catastrophic forgetting, and pseudorehearsal", Rehearsal)
def conduct(options: Rehearsal, files: Files) -> Course:
    """A network that learns something new can wipe out what it knew. Rehearsing the old items
    prevents that, but they may be gone. Robins proposed asking the network random questions first,
    and rehearsing its own answers, as the brain might in sleep. When does that work?

    There are three set-ups, each with its own random patterns for every seed. A Hopfield network of
    100 units holds 5 patterns by the perceptron rule, then learns 60 singly, beside the attractors
    that 100 random probes found. Another, with Hebb's rule, holds 10 and then stores 15 more. A
    32-16-32 network knows 20 pairs, then learns 10 singly, each beside three at a time of 128
    random inputs that it has labelled itself.
    """
    seeds = range(options.seeds)
    olds = [Sheet.of_random_bits(f"old-patterns-{seed}", 5, 100, seed) for seed in seeds]
    hebbian = [np.random.RandomState(seed).randint(2, size=(25, 100)).tolist() for seed in seeds]
    pairs = [np.random.RandomState(seed).randint(2, size=(2, 30, 32)).tolist() for seed in seeds]
    memories, layered = yield [_old_memories(olds, hebbian), _old_pairs(pairs)]
    (later,) = yield [_new_memories(memories, olds, hebbian)]
    steps = [dict.fromkeys(WAYS, layered.runs)]
    for at in range(OLD_PAIRS, OLD_PAIRS + NEW_PAIRS):
        (step,) = yield [_new_pair(steps[-1], pairs, at)]
        steps.append({way: [step.of(f"{way}, set {k}")[0] for k in seeds] for way in WAYS})

    kept = {
        way: np.mean(
            [later.curves_of(f"perceptron, {way}, set {k}", "monitor1_accuracy")[0] for k in seeds],
            axis=0,
        )
        for way in WAYS
    }
    without, helped = (
        np.mean([_stable(later.of(f"hebb, {way}, set {k}")[0], hebbian[k][:10]) for k in seeds])
        for way in WAYS
    )
    bits = {way: [_old_bits(step[way], pairs) for step in steps] for way in WAYS}
    checks = [
        near(
            "Hopfield: old patterns stable, without",
            kept["without"][-1],
            0,
            0.1,
            "reference",
            "{:.0%}",
        ),
        near(
            "Hopfield: old patterns stable, with",
            kept["with"][-1],
            1,
            0.1,
            "reference",
            "{:.0%}",
        ),
        claim(
            "Hopfield with Hebb's rule: old patterns stable",
            "more with than without",
            f"{helped:.0%} with, {without:.0%} without",
            helped > without,
            "textbook",
        ),
        near(
            "32-16-32: old bits right, without",
            bits["without"][-1],
            0.69,
            0.06,
            "reference",
            "{:.0%}",
        ),
        near("32-16-32: old bits right, with", bits["with"][-1], 0.87, 0.06, "reference", "{:.0%}"),
    ]
    notes = [
        "With the perceptron rule, the probes find the old patterns themselves, among some false "
        "ones. So that set-up is close to true rehearsal."
    ]
    if helped <= without:
        notes.append(
            "The account that lectures give, with Hebb's rule, does not replicate. That rule adds "
            "each attractor whether or not it is needed, so the false ones overload the memory. "
            "With only five old patterns there are fewer false ones, and it helps a little."
        )
    note = "The mean over the seeds, with and without pseudorehearsal."
    figures = {
        "hopfield": charts.lines(
            "A Hopfield network, with the perceptron rule",
            note,
            ("new patterns learnt", "old patterns stable"),
            {way: (np.arange(3, 61, 3), kept[way]) for way in WAYS},
            percent=True,
        ),
        "layered": charts.lines(
            "A 32-16-32 network",
            note,
            ("new pairs learnt", "old bits right"),
            {way: (np.arange(NEW_PAIRS + 1), bits[way]) for way in WAYS},
            percent=True,
        ),
    }
    return Findings(checks, figures, notes)


def _old_memories(olds: list[Sheet], hebbian: list[Any]) -> Spec:
    conditions: dict[str, Spec] = {}
    for k, (old, patterns) in enumerate(zip(olds, hebbian, strict=True)):
        perceptron = {"params": {"learning": "perceptron"}, "data": {"dataset": old}}
        conditions[f"perceptron, set {k}"] = perceptron
        conditions[f"hebb, set {k}"] = {"data": {"inputs": patterns[:10]}}
    return {"name": "old patterns", "base": {"rule": "hopfield"}, "conditions": conditions}


def _new_memories(earlier: Study, olds: list[Sheet], hebbian: list[Any]) -> Spec:
    new, conditions = Sheet.of_random_bits("new-patterns", 60, 100, seed=1000), {}
    for k, way in product(range(len(olds)), WAYS):
        probes = {"pseudo_items": 100 * (way == "with")}
        conditions[f"perceptron, {way}, set {k}"] = {
            "from_run": earlier.of(f"perceptron, set {k}")[0].id,
            "params": probes | {"singly": True},
            "data": {"dataset": new, "monitor": [olds[k]]},
            "epochs": 20,
        }
        conditions[f"hebb, {way}, set {k}"] = {
            "from_run": earlier.of(f"hebb, set {k}")[0].id,
            "params": probes,
            "data": {"inputs": hebbian[k][10:]},
        }
    return {"name": "new patterns", "base": {"rule": "hopfield"}, "conditions": conditions}


def _stable(run: LocalRun, patterns: list[Any]) -> float:
    return float(np.equal(run.predict(patterns)["predictions"], patterns).all(axis=1).mean())


def _old_pairs(pairs: list[Any]) -> Spec:
    conditions = {
        f"set {k}": {"data": {"inputs": inputs[:OLD_PAIRS], "targets": targets[:OLD_PAIRS]}}
        for k, (inputs, targets) in enumerate(pairs)
    }
    base = {"rule": "mlp", "params": LAYERED, "epochs": 1000}
    return {"name": "old pairs", "base": base, "conditions": conditions}


def _new_pair(earlier: dict[str, list[LocalRun]], pairs: list[Any], at: int) -> Spec:
    conditions = {
        f"{way}, set {k}": {
            "from_run": earlier[way][k].id,
            "params": {"pseudo_items": 128 * (way == "with")},
            "data": {"inputs": [inputs[at]], "targets": [targets[at]]},
        }
        for way in WAYS
        for k, (inputs, targets) in enumerate(pairs)
    }
    # Each step has its own seed, or all would rehearse the same random inputs.
    base = {"rule": "mlp", "epochs": 150, "seed": at}
    return {"name": f"new pair {at - OLD_PAIRS + 1}", "base": base, "conditions": conditions}


def _old_bits(runs: list[LocalRun], pairs: list[Any]) -> float:
    right = [
        np.round(run.predict(inputs[:OLD_PAIRS])["outputs"]) == targets[:OLD_PAIRS]
        for run, (inputs, targets) in zip(runs, pairs, strict=True)
    ]
    return float(np.mean(right))
