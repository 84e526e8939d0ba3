"""Arithmetic and earlier weights from a lab, through the client and the command line."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import Refusal
from support.classes import small_dataset

AND = """
rule: perceptron
params: {shuffle: false}
data: {inputs: [[1, 1], [1, -1], [-1, 1], [-1, -1]], targets: [[1], [0], [0], [0]]}
initial_weights: {W: [0.5, -1], b: 0.25}
"""


def test_a_lab_replays_as_a_local_run_does(me):
    spec = {"rule": "mlp", "data": {"dataset": "iris"}, "epochs": 4, "seed": 2, "input_noise": 0.1}
    run, local = me.train(spec), hebblab.train(spec)
    assert run.arithmetic(epoch=2, first=119, count=3) == local.arithmetic(
        epoch=2, first=119, count=3
    )
    np.testing.assert_equal(run.weights_at(3), local.weights_at(3))
    with pytest.raises(Refusal, match="has saved 4 epochs"):
        run.weights_at(5)
    onward = run.continued(epochs=2).wait(60)
    np.testing.assert_equal(onward.weights_at(0), run.weights())


def test_a_run_whose_dataset_is_gone_cannot_be_replayed(me):
    dataset = small_dataset(me)
    run = me.train({"rule": "perceptron", "data": {"dataset": dataset}})
    assert run.arithmetic(count=1, weights=False)["updates"][0]["changes"] == {}
    me.http.delete(f"/datasets/{dataset}")
    with pytest.raises(Refusal, match=r"data\.dataset: You can see no dataset"):
        run.arithmetic()


def test_the_table_can_be_checked_by_hand(lab, me, tmp_path):
    def cli(*arguments):
        env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
        return lab.cli(*arguments, env=env).stdout

    (tmp_path / "and.yaml").write_text(AND)
    table = cli("arithmetic", tmp_path / "and.yaml", "--count", "2")
    assert [" ".join(line.split()) for line in table.splitlines()] == [
        "epoch update row inputs targets nets outputs errors ΔW Δb new W new b",
        "0.5 -1 0.25",
        "1 1 1 1 1 1 -0.25 0 1 1 1 1 1.5 0 1.25",
        "1 2 2 1 -1 0 2.75 1 -1 -1 1 -1 0.5 1 0.25",
    ]
    run = me.train({"rule": "mlp", "params": {"hidden": [2]}, "data": {"dataset": "xor"}})
    blocks = cli("arithmetic", run.id, "--epoch", "3", "--count", "1")
    assert "Epoch 3, update 1: row" in blocks
    assert "hidden1_deltas" in blocks
    cli("weights", run.id, "--epoch", "2", "-o", tmp_path / "w.npz")
    np.testing.assert_equal(dict(np.load(tmp_path / "w.npz")), run.weights_at(2))
