"""The bidirectional memory against a worked example and plain NumPy."""

import numpy as np
import pytest

from hebblab.plugin import BadInput
from support.textbook import on, pixels, run
from support.unsupervised import example


def test_fausetts_letters_are_recalled_both_ways(shared):
    given, expected = example(shared, "fausett_bam_letters")
    letters = [pixels(lines) for lines in given["letters"].values()]
    result = run("bam", letters, given["codes"])
    assert result.weights["W"].tolist() == expected["W_transposed"]
    answer = result.predict(letters)
    assert answer["predictions"] == given["codes"]
    assert answer["details"]["energy"] == (-np.abs(expected["forward_nets"]).sum(axis=1)).tolist()
    assert result.predict(given["codes"], backward=True)["predictions"] == letters


def recall(W, x):
    y = np.zeros(len(W))
    for _ in range(100):
        y = np.where(W @ x == 0, y, np.sign(W @ x))
        x = np.where(y @ W == 0, x, np.sign(y @ W))
    return np.where(y > 0, 1, -1).tolist()


def test_recall_follows_its_equations_through_ties_and_unknown_bits():
    rng = np.random.default_rng(0)
    X, Y = rng.choice([-1, 1], (8, 37)), rng.choice([-1, 1], (8, 18))
    result = run("bam", X, Y)
    for W, backward in (Y.T @ X, False), (X.T @ Y, True):
        cues = rng.choice([-1, 0, 1], (60, W.shape[1]))
        answer = result.predict(cues, backward=backward)
        assert answer["predictions"] == [recall(W, cue) for cue in cues]
        assert max(answer["details"]["sweeps"]) > 2


@pytest.mark.parametrize(("x_off", "y_off"), [(0, 0), (0, -1), (-1, 0)])
def test_each_side_keeps_its_own_coding(x_off, y_off):
    X = np.where([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], 1, x_off).tolist()
    Y = np.where([[1, 1, 0, 0], [1, 0, 1, 0]], 1, y_off).tolist()
    result = run("bam", X, Y)
    assert (result.summary["train_accuracy"], result.summary["stable_patterns"]) == (1, 2)
    assert result.predict([[None, *X[0][1:]], X[1]])["predictions"] == Y
    assert result.predict(Y, backward=True)["predictions"] == X


def test_a_table_of_pairs_is_stored_whole(tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b,c,y\n" + "1,0,1,1\n0,1,0,0\n" * 5)
    result = on("bam", {"dataset": tmp_path / "pairs.csv", "target": "y"})
    assert (result.spec["data"]["test"], result.summary["train_accuracy"]) == (0, 1)
    assert result.predict([{"y": 0}], backward=True)["predictions"] == [[0, 1, 0]]


def test_unstable_pairs_are_named():
    result = run("bam", [[1, 1], [1, 1], [1, 1]], [[1], [-1], [1]])
    assert "stable: 1, 3; unstable: 2" in result.notices[-1]


@pytest.mark.parametrize("targets", [None, ["a", "b"], [[0.5], [2]]])
def test_anything_but_binary_pairs_is_refused(targets):
    with pytest.raises(BadInput, match="pairs of binary patterns"):
        run("bam", [[1, -1], [-1, 1]], targets)


def test_other_rules_do_not_recall_backward():
    with pytest.raises(BadInput, match="backward"):
        on("hebb", "and").predict([[1]], backward=True)
