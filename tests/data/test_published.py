"""Other people's files read as they come, and train once the target is named."""

import pytest

import hebblab
from support.files import zipped
from support.tables import table

FILES = [
    ("sonar/sonar.all-data", 208, 61, 0, {}),
    ("sonar/sonar-train.csv", 104, 61, 0, {"target": "object"}),
    ("sonar/sonar-test.csv", 104, 61, 0, {"target": "object"}),
    *[
        (f"monks/monks-{i}.train", n, 8, 0, {"target": "c1"})
        for i, n in enumerate((124, 169, 122), 1)
    ],
    *[(f"monks/monks-{i}.test", 432, 8, 0, {"target": "c1"}) for i in (1, 2, 3)],
    ("sunspots/monthly-sunspots.csv", 2820, 2, 0, {"target": "Sunspots"}),
    ("tables/winequality-red.csv", 1599, 12, 0, {"target": "quality", "task": "regression"}),
    ("tables/iris.data", 150, 5, 0, {}),
    ("tables/auto-mpg.data", 398, 9, 6, {"target": "c1"}),
    ("tables/penguins.csv", 344, 8, 19, {"target": "species"}),
    ("tables/titanic.csv", 891, 12, 866, {"target": "Survived"}),
    ("tables/labor.arff", 57, 17, 326, {}),
    ("tables/diabetes.train", 384, 10, 0, {}),
    ("tables/diabetes.test", 384, 10, 0, {}),
    ("tables/letters.pat", 26, 61, 0, {}),
    ("tables/spirals.pat", 194, 4, 0, {}),
]


def train(rule, data):
    return hebblab.train({"rule": rule, "data": data, "seed": 0})


@pytest.mark.parametrize(("path", "rows", "columns", "missing", "data"), FILES)
def test_it_reads_and_learns(shared, path, rows, columns, missing, data):
    file = shared / "data" / path
    dataset = table(file.read_bytes(), file.name)
    assert (dataset.rows, len(dataset.columns)) == (rows, columns)
    assert sum(column.missing for column in dataset.columns) == missing
    result = train("mlp", {"dataset": file} | data)
    assert result.status == "succeeded"
    assert result.metrics["train_loss"][-1] < result.metrics["train_loss"][0]


def test_two_voices_are_told_apart_on_new_takes(shared, tmp_path):
    clips = sorted((shared / "data/spoken-digits").glob("*.wav"))
    for name, takes in (("train", range(5, 12)), ("test", range(5))):
        some = {c.name: c.read_bytes() for c in clips if int(c.stem.split("_")[2]) in takes}
        (tmp_path / f"{name}.zip").write_bytes(zipped(some))
    data = {"dataset": tmp_path / "train.zip", "test": tmp_path / "test.zip", "target": "name2"}
    result = train("mlp", data)
    assert (len(result.spec["data"]["features"]), result.summary["test_accuracy"]) == (60, 1)
    assert result.predict_file(clips[0]).rows()[0]["predicted_name2"] == "jackson"
