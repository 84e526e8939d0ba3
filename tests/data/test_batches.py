"""Predicting from a file."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput
from support.tables import noticed


@pytest.fixture
def file(tmp_path):
    def write(text, name="new.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def fixed(data, weights, rule="widrow_hoff"):
    """A linear unit with these weights, so that every answer can be worked by hand."""
    data = {"scale": "none", "test": 0} | data
    given = {"W": weights, "b": [0] * len(weights)}
    return hebblab.train({"rule": rule, "data": data, "epochs": 0, "initial_weights": given})


@pytest.fixture
def boxes(file):
    text = "width,zip,height,y\n1,01,2,0.5\n3,1,-999,1.5\n5,1,6,2.5\n"
    dataset = {"file": file(text, "old.csv"), "types": "zip:category", "missing": -999}
    return fixed({"dataset": dataset, "target": "y"}, [[1, 100, 200, 10]])


def test_columns_are_matched_by_name_and_the_rest_come_back_as_written(boxes, file):
    text = "id;height;note;zip;width;t\n007;2,5;=1+1;01;1;-4\n008;-999;about 5;1;2;3\n"
    assert boxes.predict_file(file(text)).csv.decode().splitlines() == [
        '"id","height","note","zip","width","t","predicted_y"',
        '"007",2.5,"\'=1+1","01",1,-4,126.0',
        '"008","","about 5","1",2,3,242.0',
    ]


def test_a_file_with_no_header_has_just_the_features(boxes, file):
    table = boxes.predict_file(file("1,01,2\n3,1,1\n"))
    assert [row["predicted_y"] for row in table.rows()] == [121, 213]
    assert noticed(table, "'width', 'zip', 'height'")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("width,zip\n1,1\n", "lacks the columns 'height'"),
        ("width,zip,height\n1,1,2\ntall,1,2\n3,1,2\n", "row 3, column 'width' holds 'tall'"),
        ("1,2\n3,4\n", "no header, and 2 columns"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(boxes, file, text, message):
    with pytest.raises(BadInput, match=message):
        boxes.predict_file(file(text))


def test_the_spec_of_a_local_run_can_be_trained_again(boxes):
    assert hebblab.train(boxes.spec).summary == boxes.summary


def test_a_forecast_stands_beside_the_last_row_that_it_rests_on(file):
    run = fixed({"dataset": file("x\n.5\n1.5\n4\n8\n9.5\n", "old.csv"), "window": 2}, [[1, 10]])
    rows = run.predict_file(file("x\n1\n2\n4\n")).rows()
    assert [row["predicted_x[+1]"] for row in rows] == [None, 21, 42]
    assert run.predict([[2, 4]])["predictions"] == [42]


def test_a_dictionary_teaches_a_window_to_pronounce_new_words(file):
    def said(word):
        """c is s before e, and k elsewhere."""
        return word.replace("ce", "sE").replace("c", "k").replace("e", "E").replace("a", "@")

    rng = np.random.default_rng(0)
    words = sorted({"".join(rng.choice(list("acetn"), rng.integers(3, 8))) for _ in range(400)})
    notice = "A dictionary of made-up words\n\nIt may be copied by anyone, for any purpose.\n\n"
    lines = [f"{word}\t{said(word)}\t{'>1<<<<<'[: len(word)]}\t0\n" for word in words]
    data = {"dataset": file(notice + "".join(lines), "words.data"), "target": "c2"}
    run = hebblab.train({"rule": "mlp", "data": data | {"letters": True, "window": 7}, "seed": 0})
    assert run.summary["test_accuracy"] > 0.99
    assert run.predict(["accent", "cane"])["predictions"] == ["@ksEnt", "k@nE"]
    rows = run.predict_file(file("c1,n\naccent,1\ncane,2\n")).rows()
    assert [row["predicted_c2"] for row in rows] == ["@ksEnt", "k@nE"]


def test_a_recurrent_network_labels_the_steps_of_a_table(file):
    bits = np.random.default_rng(0).integers(0, 2, (60, 6))
    text = "trial,bit,before\n" + "".join(
        f"{trial},{bit},{'on' if at and row[at - 1] else 'off'}\n"
        for trial, row in enumerate(bits)
        for at, bit in enumerate(row)
    )
    run = hebblab.train(
        {"rule": "elman", "data": {"dataset": file(text), "sequence": "trial"}, "seed": 0}
    )
    rows = run.predict_file(file("trial,bit\n1,1\n2,0\n1,0\n2,1\n1,0\n")).rows()
    assert [row["predicted_before"] for row in rows] == ["off", "off", "on", "off", "off"]


def test_rules_without_a_teacher_give_units_and_recalled_patterns(file):
    data = {"dataset": file("a,b,c,d\n1,1,0,0\n1,1,0,0\n", "old.csv")}
    recalled = hebblab.train({"rule": "hopfield", "data": data}).predict_file(
        file("d,c,b,a\n0,0,1,\n")
    )
    assert [recalled.rows()[0][f"recalled_{name}"] for name in "abcd"] == [1, 1, 0, 0]
    run = hebblab.train({"rule": "competitive", "data": {"dataset": "clouds"}, "seed": 0})
    units = [row["unit"] for row in run.predict_file(file("x,y\n0,2\n2,-1\n")).rows()]
    assert units == run.predict([[0, 2], [2, -1]])["predictions"]
