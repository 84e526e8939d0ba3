"""Arrays, frames and files, through the client and the command line."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hebblab.errors import BadInput
from support.specs import train

FRAME = pd.DataFrame(
    {
        "width": [1.5, np.nan, 7, 9],
        "count": pd.array([1, 2, None, 4], "Int64"),
        "zip": pd.Categorical([1, 2, None, 1]),
        "kind": ["tall", "tall", "wide", None],
    },
    pd.date_range("2024-03-01", periods=4, name="day"),
)


def facts(dataset):
    return {column["name"]: (column["type"], column["missing"]) for column in dataset["columns"]}


def test_a_frame_keeps_its_types_and_its_gaps(me):
    assert facts(me.upload(FRAME)) == {
        "day": ("date", 0),
        "width": ("number", 1),
        "count": ("number", 1),
        "zip": ("category", 1),
        "kind": ("category", 1),
    }
    dataset = me.upload(pl.DataFrame({"x": [1.0, float("nan")]}), ["a", "b"], types={"x": "number"})
    assert dataset["preview"] == [[1, "a"], [None, "b"]]


def test_arrays_train_and_predict_with_nan_as_missing(me):
    x = np.array([[0, 1], [1, np.nan], [8, 1], [9, 1]])
    dataset = me.upload(x, np.array(["a", "a", "b", "b"], object))
    assert (dataset["preview"][1], dataset["target"]) == ([1, None, "a"], "y")
    run = me.train({"rule": "centroids", "data": {"dataset": dataset["id"]}})
    new = np.array([[9, np.nan], [0, 1]])
    frame = pd.DataFrame({"x2": new[:, 1], "x1": new[:, 0]})
    assert run.predict(new)["predictions"] == run.predict(frame)["predictions"] == ["b", "a"]
    for data in (new, frame):
        assert [row["predicted_y"] for row in run.predict_file(data).rows()] == ["b", "a"]
    with pytest.raises(BadInput, match="3 for 4 rows"):
        me.upload(x, [0, 1, 1])


def test_a_spec_may_hold_a_frame_with_or_without_a_server(me):
    spec = {"rule": "centroids", "data": {"dataset": FRAME, "target": "kind"}, "seed": 1}
    np.testing.assert_array_equal(me.train(spec).weights()["W"], train(spec).weights["W"])


def test_a_file_goes_from_upload_to_predictions_on_the_command_line(lab, me, tmp_path):
    def cli(*arguments):
        env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
        return lab.cli(*arguments, env=env, cwd=tmp_path).stdout

    (tmp_path / "boxes.txt").write_text("1 1\n2 1\n8 2\n9 2\n")
    (tmp_path / "spec.yaml").write_text(
        "rule: centroids\ndata: {dataset: {file: boxes.txt, types: 'c2:category'}}"
    )
    shown = cli("upload", "boxes.txt")
    assert "1 to 9" in shown
    assert "2: 1, 2" in cli("correct", shown.split()[1], "--set", "types=c2:category")
    run = json.loads(cli("submit", "spec.yaml", "--json"))
    assert json.loads(cli("train", "spec.yaml", "--json"))["summary"] == run["summary"]
    assert cli("predict", run["id"], "--file", "boxes.txt").splitlines()[-1] == '9,2,"2"'
