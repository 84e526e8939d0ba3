"""Finding kinds of word by predicting the next one (Elman, 1990)."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data import grammar
from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, near
from hebblab.experiments.clusters import nearest_alike, parted_at_top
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
from hebblab.studies.local import LocalRun

NOUNS = " ".join(grammar.NOUNS.values()).split()
WORDS = sorted({*NOUNS, *" ".join(grammar.VERBS.values()).split()})
PARAMS = {
    "hidden": 150,
    "activation": "logistic",
    "output_activation": "logistic",
    "loss": "cross_entropy",
    "learning_rate": 0.1,
    "init_range": 0.1,
}


class Words(Options):
    seeds: Seeds = 3


@experiment("elman-words", "Nouns and verbs, from word order alone", Words)
def conduct(options: Words, files: Files) -> Course:
    """A network hears simple sentences run together, and tries to predict each next word. It
    cannot be right, but it can learn which words are likely. Its inputs say nothing of meaning or
    grammar. Does it learn the true probabilities, and does it tell nouns from verbs?

    An Elman network with 150 logistic hidden units makes six passes over 10,000 sentences, with a
    unit for each of 29 words, at rate 0.1. It is scored by the cosine between its outputs and the
    probabilities that the grammar gives. Each word's mean hidden activation is then clustered.
    """
    base = {"rule": "elman", "params": PARAMS, "data": {"dataset": "elman_sentences"}, "epochs": 6}
    (study,) = yield [{"base": base, "seeds": options.seeds}]

    likely, kinds = _likelihoods(), {word: word in NOUNS for word in WORDS}

    def measured(run: LocalRun) -> list[float]:
        probed = run.probe("hidden")
        return [_cosine(run, likely), nearest_alike(probed, kinds), parted_at_top(probed, kinds)]

    cosine, alike, parted = np.mean((yield from stepwise(study.runs, measured)), axis=0)
    checks = [
        at_least("cosine with the true probabilities", cosine, 0.916, "published", "{:.3f}"),
        near("the same cosine", cosine, 0.921, 0.02, "reference", "{:.3f}"),
        at_least("words whose nearest neighbour has their part of speech", alike, 1, "reference"),
        at_least("words that the first split sorts into nouns and verbs", parted, 1, "published"),
    ]
    notes = [
        "The loss is cross-entropy, on logistic outputs. The sentences are our own, with every "
        "form equally likely, and the cosine depends on that choice."
    ]
    if not checks[-1].holds:
        notes.append(
            "Like words cluster, but the paper's clean first split into nouns and verbs does not "
            "appear."
        )
    first = study.runs[0].probe("hidden")
    tree = charts.titled("The words, as seed 0 sees them", first.figure("dendrogram"))
    expected = [["after", "the likeliest words"], *_expectations(study.runs[0])]
    return Findings(checks, {"dendrogram": tree}, notes, {"What seed 0 expects": expected})


def _expectations(run: LocalRun) -> list[list[str]]:
    openings = ["dragon", "dragon smash", "woman eat", "cat chase", "boy smell"]
    # A sentence comes first, because the network has nearly always had one behind it.
    prompts = [f"girl eat bread {opening}".split() for opening in openings]
    lasts = [np.array(rows[-1]) for rows in run.predict(prompts)["outputs"]]
    return [
        [opening, ", ".join(f"{WORDS[at]} {last[at]:.2f}" for at in np.argsort(-last)[:4])]
        for opening, last in zip(openings, lasts, strict=True)
    ]


def _likelihoods() -> NDArray[np.float64]:
    """For each word of the stream, the chances of the next, given its sentence so far."""
    chances = grammar.chances()
    after: dict[grammar.Sentence, Any] = defaultdict(lambda: np.zeros(len(WORDS)))
    for sentence, chance in chances.items():
        for at, word in enumerate(sentence):
            after[sentence[:at]][WORDS.index(word)] += chance
    for sentence, chance in chances.items():
        after[sentence] += chance * after[()]
    rows = np.array([after[one[: at + 1]] for one in grammar.sentences() for at in range(len(one))])
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _cosine(run: LocalRun, likely: NDArray[np.float64]) -> float:
    network = scene(run)
    outputs = np.concatenate([one.outputs for _, one in network.predictions(network.train.data)])
    likely = likely[: len(outputs)]
    lengths = np.linalg.norm(outputs, axis=1) * np.linalg.norm(likely, axis=1)
    return float(((outputs * likely).sum(axis=1) / lengths).mean())
