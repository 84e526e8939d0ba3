"""The built-in datasets are what they claim to be."""

import operator
from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from hebblab.errors import BadInput
from hebblab.registry import installed
from support.tables import BIPOLAR, BOTH, SEQUENCE, builtin, contents, plan


@pytest.mark.parametrize("name", installed().datasets)
def test_each_needs_only_its_name(name):
    planned = plan({"dataset": name}, tasks=(*BOTH, "sequence"))
    assert np.isfinite(planned.parts()["train"].data.inputs).all()
    untested = builtin(name).rows < 30 or name == "elman_sentences"
    assert planned.spec.test == (0 if untested else 0.2)


def test_a_wrong_name_gets_the_likely_one():
    with pytest.raises(BadInput, match="Did you mean 'iris'"):
        builtin("irs")


@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_the_gates_are_true_and_unscaled(name):
    negated = {"and": "nand", "or": "nor", "xor": "xnor"}[name]
    part = plan({"dataset": name}).parts()["train"]
    truth = getattr(operator, f"__{name}__")(*part.data.inputs.T.astype(int))
    assert part.classes.tolist() == truth.tolist()
    assert contents(builtin(negated))["y"] == (1 - truth).tolist()


@pytest.mark.parametrize(
    ("name", "linear"), [("clouds", True), ("moons", False), ("spirals", False)]
)
def test_the_planes_can_be_learnt_but_only_clouds_by_a_line(name, linear):
    train, test = plan({"dataset": name}).parts().values()

    def accuracy(model):
        return model.fit(train.data.inputs, train.classes).score(test.data.inputs, test.classes)

    assert accuracy(KNeighborsClassifier(3)) > 0.97
    assert (accuracy(LogisticRegression()) > 0.97) == linear


def test_the_letters_all_differ():
    assert np.unique(plan({"dataset": "letters"}).parts()["train"].data.inputs, axis=0).shape == (
        26,
        35,
    )


def test_a_hebbian_net_recalls_every_picture_from_noise_or_from_half():
    pictures = plan({"dataset": "pictures"}, **BIPOLAR).parts()["train"].data.inputs
    weights = pictures.T @ pictures - len(pictures) * np.eye(400)
    flips = np.random.default_rng(0).choice([-1, 1], (10, 1, 400), p=[0.2, 0.8])
    halves = np.repeat([[[1, 0]], [[0, 1]]], 200, axis=2)
    states = pictures * np.concatenate([flips, halves])
    for _ in range(10):
        states = np.where(states @ weights >= 0, 1, -1)
    assert (states == pictures).all()


def test_the_sentences_follow_the_grammar_and_their_end_is_held_out():
    words = contents(builtin("elman_sentences"))["word"]
    assert len(set(words)) == 29
    assert {b for a, b in pairwise(words) if a == "smash"} == {"glass", "plate"}
    planned = plan({"dataset": "elman_sentences", "test": 0.1}, **SEQUENCE)
    symbols, parts = np.array(planned.encoding.classes.labels), planned.parts()
    assert symbols[np.concatenate([p.data.targets for p in parts.values()])].tolist() == words[1:]
    assert plan(planned.spec.resolved(), **SEQUENCE).split_hash == planned.split_hash
