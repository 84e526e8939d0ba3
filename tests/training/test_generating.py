"""Free-running generation."""

import pytest

from hebblab.errors import BadInput
from support.specs import scripted, train


def test_a_network_that_has_learnt_a_cycle_continues_it():
    spec = {"rule": "elman", "data": {"sequences": [list("abacad" * 10)]}, "seed": 1}
    result = train(spec | {"params": {"bptt": 4}, "epochs": 300})
    answer = result.predict([list("aba"), list("abacad")], generate=7)
    assert ["".join(items) for items in answer["generated"]] == ["cadabac", "abacada"]


def test_sampling_follows_its_seed():
    result = train({"rule": "elman", "data": {"sequences": [list("abcacb")]}, "epochs": 1})
    once, again, other = (result.predict([["a"]], generate=40, seed=s) for s in (1, 1, 2))
    assert once["generated"] == again["generated"] != other["generated"]


def test_only_sequences_can_be_continued():
    with pytest.raises(BadInput, match="generate"):
        train(scripted()).predict([[1, 2, 3]], generate=2)
