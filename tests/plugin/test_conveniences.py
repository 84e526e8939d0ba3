"""What the contract does for a rule that is written in plain NumPy."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput
from hebblab.plugin import Epoch, Sequences
from hebblab.scaffold import write_package


def train(kind, folder, **spec):
    write_package("mine", kind, folder)
    return hebblab.train({"rule": "mine", "seed": 1, **spec}, plugins_dir=folder)


def test_an_epoch_can_say_that_the_rule_has_settled(tmp_path):
    run = train("memory", tmp_path, data={"inputs": [[1, -1, 1]]}, epochs=50)
    assert (run.epoch, run.stop_reason, list(run.metrics)) == (1, "settled", ["train_loss"])
    assert run.weights["W"].tolist() == [[0, -1, 1], [-1, 0, -1], [1, -1, 0]]


def test_a_layer_takes_its_size_from_the_setting_of_its_name(tmp_path):
    spec = {"params": {"units": 5}, "data": {"dataset": "iris"}, "initial_weights": {"W": [[1]]}}
    with pytest.raises(BadInput, match=r"W must be 5 × 4 \(units × inputs\)"):
        train("clustering", tmp_path, **spec)


def test_a_kind_of_target_that_is_not_declared_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"on and off targets, which mine cannot learn\. Give one"):
        train("classification", tmp_path, data={"inputs": [[0], [1]], "targets": [[0], [1]]})


def test_one_step_is_enough_to_predict_and_generate(tmp_path):
    run = train("sequence", tmp_path, data={"sequences": [list("abac" * 10)]})
    answer = run.predict([list("aba"), list("aca")], generate=4)
    assert [symbols[-1] for symbols in answer["predictions"]] == ["c", "b"]
    assert answer["generated"] == [list("caba"), list("baca")]


def test_a_sequence_of_symbols_can_be_had_as_rows():
    inputs, targets = np.array([2, 0, 1], np.int32), np.array([0, 1, 1], np.int32)
    data = Sequences(inputs, targets, np.array([0, 1, 3]), (3, 2))
    assert data.count == 2
    assert [rows.tolist() for rows in data.rows(1)] == [[[1, 0, 0], [0, 1, 0]], [[0, 1], [0, 1]]]


def test_an_epoch_knows_its_place_in_a_schedule():
    factors = [Epoch(index, 3, seed=0).decay("exponential", to=0.04) for index in range(3)]
    assert factors == pytest.approx([1, 0.2, 0.04])
    assert Epoch(0, 1, seed=0).decay("linear", to=0) == 1
