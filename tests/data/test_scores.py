"""Scores agree with scikit-learn's, however the rows are cut into blocks."""

import numpy as np
import pytest
from sklearn import metrics

from hebblab.data import scores
from hebblab.data.scores import confusion, score
from hebblab.plugin import Patterns, Prediction
from support.tables import BIPOLAR, SEQUENCE, outputs, plan


@pytest.fixture(autouse=True, params=[2048, 2])
def _block_rows(request, monkeypatch):
    monkeypatch.setattr(scores, "_FEWEST_ROWS", request.param)
    monkeypatch.setattr(scores, "_MOST_ROWS", request.param)


def scored(planned, predict, part="train", how=score):
    return how(planned.encoding, planned.parts()[part], predict)


def test_accuracy_and_confusion():
    planned = plan({"dataset": "wine"})
    test = planned.parts()["test"].data
    truth, guesses = test.targets.argmax(axis=1), test.inputs[:, :3].argmax(axis=1)

    def predict(data):
        return outputs(data.inputs[:, :3])

    assert scored(planned, predict, "test") == {"accuracy": metrics.accuracy_score(truth, guesses)}
    counts = scored(planned, predict, "test", confusion)["counts"]
    assert counts == metrics.confusion_matrix(truth, guesses).tolist()


def test_an_unseen_label_counts_as_wrong_has_a_row_and_is_reported():
    planned = plan({"dataset": "t", "test": "u"}, t="x,k\n1,oak\n2,elm\n", u="x,k\n1,oak\n2,ash\n")

    def oak(data):
        return outputs([[0, 1]] * len(data))

    assert scored(planned, oak, "test") == {"accuracy": 0.5}
    assert scored(planned, oak, "test", confusion) == {
        "labels": ["elm", "oak", "ash"],
        "counts": [[0, 0, 0], [0, 1, 0], [0, 1, 0]],
    }
    assert any("'ash'" in notice for notice in planned.notices)


def test_winners_are_obeyed_and_nan_is_wrong():
    planned = plan({"dataset": "xor"})

    def obeyed(data):
        return outputs(np.zeros((len(data), 2)), winners=data.targets.argmax(axis=1))

    def broken(data):
        return outputs(np.where(data.targets, np.nan, 0))

    assert (scored(planned, obeyed), scored(planned, broken)) == ({"accuracy": 1}, {"accuracy": 0})
    assert scored(planned, broken, how=confusion)["counts"] == [[0, 0], [0, 0]]


def test_mse_and_r2_are_in_the_targets_units():
    planned = plan({"dataset": "diabetes"})
    test = planned.parts()["test"]

    def predict(data):
        return outputs(0.5 * data.inputs[:, 2:3])

    truth, guesses = test.values, planned.encoding.decode(test.data, predict(test.data))[0]
    assert truth.min() >= 25
    assert scored(planned, predict, "test") == pytest.approx(
        {"mse": metrics.mean_squared_error(truth, guesses), "r2": metrics.r2_score(truth, guesses)}
    )
    assert scored(planned, predict, "test", confusion) is None


def test_r2_averages_over_outputs_and_is_absent_for_a_constant():
    inputs, targets = [[1, 2], [2, 1], [4, 4]], [[1, 20], [3, 5], [4, 0]]
    result = scored(plan({"inputs": inputs, "targets": targets}), lambda d: outputs(d.inputs))
    assert result["r2"] == pytest.approx(metrics.r2_score(targets, inputs))
    constant = plan({"inputs": [[1], [2], [3]], "targets": [0.1] * 3})
    assert list(scored(constant, lambda data: outputs(data.inputs))) == ["mse"]


def test_a_pattern_is_right_when_every_unit_is():
    inputs = [[0, -0.5], [0.5, 0.5], [-2, -2], [3, 3]]
    planned = plan({"inputs": inputs, "targets": [[1, -1], [1, -1], [-1, -1], [1, 1]]})
    assert scored(planned, lambda data: outputs(data.inputs)) == {
        "accuracy": 0.75,
        "mse": 13.75 / 8,
    }


def test_a_memorys_accuracy_is_the_share_recalled_exactly():
    planned = plan({"inputs": [[1, 1], [1, 0], [0, 1], [0, 0]]}, **BIPOLAR)
    assert scored(planned, lambda data: outputs(data.inputs[:, ::-1])) == {"accuracy": 0.5}


def test_clustering_has_a_quantisation_error_and_a_purity():
    data = {"inputs": [[1], [2], [3], [11], [13]], "targets": ["a", "a", "b", "b", "b"]}

    def predict(data):
        distances = abs(data.inputs - [2, 12])
        return outputs(-distances, details={"distance": distances.min(axis=1)})

    planned = plan(data, tasks=("clustering",))
    assert scored(planned, predict) == {"quantization_error": 0.8, "purity": 0.8}


def test_sequences_are_never_cut_in_the_middle():
    planned = plan(
        {"sequences": [list("abb"), list("ba"), list("aabbb" * 8), list("ab")]}, **SEQUENCE
    )

    def first_symbol(data):
        return outputs(np.eye(2)[np.repeat(data.inputs[data.starts[:-1]], np.diff(data.starts))])

    assert scored(planned, first_symbol) == {"accuracy": 15 / 43}


def test_blocks_stay_small_when_a_row_has_many_outputs(monkeypatch):
    monkeypatch.undo()
    data = Patterns(np.zeros((300, 1), np.float32), np.zeros((300, 0), np.float32))
    blocks = scores.in_blocks(data, lambda some: Prediction(np.zeros((len(some), 20_000), "f")))
    assert [len(prediction.outputs) for _, prediction in blocks] == [64, 104, 104, 28]
