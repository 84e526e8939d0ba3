"""From a table to patterns: defaults, splits, fitting on training rows, and refusals."""

from collections import Counter

import numpy as np
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from hebblab.data import features
from hebblab.data.encoding import Encoding
from hebblab.data.spec import DataSpec
from hebblab.errors import BadInput
from hebblab.plugin import Coding, Problem
from support.tables import BIPOLAR, builtin, contents, outputs, plan, table

TREES = "width,height,kind\n1,10,oak\n2,30,elm\n3,20,oak\n6,60,elm\n"
WHOLE = {"dataset": "t", "test": 0}


def numbered(count, classes="ab"):
    rows = (f"{i}.5,{i % 7},{classes[i % len(classes)]}\n" for i in range(count))
    return "x,n,k\n" + "".join(rows)


def test_every_default_is_filled_in_and_can_be_submitted_again():
    first = plan({"dataset": "iris"}, seed=3)
    assert first.spec.resolved() == {
        "dataset": "iris",
        "target": "species",
        "features": ["sepal_length", "sepal_width", "petal_length", "petal_width"],
        "task": "classification",
        "test": 0.2,
        "validation": 0,
        "scale": "standard",
        "monitor": [],
    }
    assert (first.rows, first.sizes, first.nbytes) == ({"train": 120, "test": 30}, (4, 3), 4200)
    again = plan(first.spec.resolved(), seed=3)
    assert (again.encoding, again.split_hash) == (first.encoding, first.split_hash)
    assert Encoding.model_validate_json(first.encoding.model_dump_json()) == first.encoding


@pytest.mark.parametrize(
    ("scale", "peer"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaling_is_fitted_on_training_rows_only(monkeypatch, scale, peer):
    monkeypatch.setattr(features, "BLOCK", 300)
    planned = plan({"dataset": "wine", "scale": scale, "validation": 0.1})
    raw = np.array([column.values for column in builtin("wine").columns[:-1]]).T
    scaler = peer().fit(raw[planned.selections["train"].rows])
    for name, part in planned.parts().items():
        inputs = part.data.inputs
        assert (inputs.dtype, inputs.flags.c_contiguous, inputs.flags.writeable) == (
            "f",
            True,
            True,
        )
        expected = scaler.transform(raw[planned.selections[name].rows])
        np.testing.assert_allclose(inputs, expected, atol=1e-6)


def test_large_offsets_are_scaled_before_they_are_rounded():
    text = "x,k\n10000000001,a\n10000000003,b\n"
    assert plan(WHOLE, t=text).parts()["train"].data.inputs.tolist() == [[-1], [1]]


def test_a_constant_column_scales_to_zero_with_a_notice():
    planned = plan({"dataset": "t"}, t="a,b,k\n0.1,1,x\n0.1,2,y\n0.1,3,x\n")
    assert planned.parts()["train"].data.inputs[:, 0].tolist() == [0, 0, 0]
    assert any("Constant" in notice and "'a'" in notice for notice in planned.notices)


def test_categories_and_gaps_are_coded_from_the_training_rows():
    train = "x,hue,k\n1,red,a\n,blue,b\n5,,a\n9,red,\n"
    test = "k,hue,x,extra\nb,green,,1\na,Blue,7,2\n"
    planned = plan({"dataset": "t", "target": "k", "test": "u", "scale": "none"}, t=train, u=test)
    parts = planned.parts()
    assert parts["train"].data.inputs.tolist() == [[1, 0, 1], [3, 1, 0], [5, 0, 0]]
    assert parts["test"].data.inputs.tolist() == [[3, 0, 0], [7, 1, 0]]
    assert parts["test"].data.targets.tolist() == [[0, 1], [1, 0]]
    for words in ("Left out 1 of the 4 rows", "'x' (1), 'hue' (1)", "'green'"):
        assert any(words in notice for notice in planned.notices)


def test_two_classes_can_share_one_output():
    planned = plan(WHOLE, t=TREES, coding=Coding(levels=(-1, 1), single_output=True))
    data = planned.parts()["train"].data
    assert data.targets.tolist() == [[1], [-1], [1], [-1]]
    decoded, _ = planned.encoding.decode(data, outputs([[0], [-0.1], [np.nan], [5]]))
    assert decoded == ["oak", "elm", None, "oak"]


@pytest.mark.parametrize(
    ("coding", "ends"),
    [(Coding(), [-1.0690, 1.6036]), (Coding(levels=(-1, 1), bounded=True), [-0.8, 0.8])],
)
def test_real_targets_are_scaled_and_come_back_in_their_units(coding, ends):
    planned = plan(WHOLE | {"target": "height", "task": "regression"}, t=TREES, coding=coding)
    data = planned.parts()["train"].data
    assert data.targets[[0, 3], 0] == pytest.approx(ends, abs=1e-4)
    assert planned.encoding.decode(data, outputs(data.targets))[0] == pytest.approx(
        [10, 30, 20, 60]
    )


@pytest.mark.parametrize(
    ("values", "tasks", "task"),
    [
        ([0.5, 2.5], ("classification", "regression"), "classification"),
        ([1, 2, 3.5], ("classification", "regression"), "regression"),
        (range(21), ("classification", "regression"), "regression"),
        ([1, 2, 3], ("classification",), "classification"),
        ([1, 2], ("regression",), "regression"),
        ([1, 2, 3], ("clustering",), "clustering"),
    ],
)
def test_the_task_follows_the_target(values, tasks, task):
    text = "x,y\n" + "".join(f"0.5,{value}\n" for value in values)
    assert plan(WHOLE | {"target": "y"}, t=text, tasks=tasks).problem.task == task


def test_classes_that_are_numbers_are_sorted_and_returned_as_numbers():
    planned = plan(WHOLE | {"target": "y", "task": "classification"}, t="x,y\n1,10\n2,9\n3,-1\n")
    assert repr(planned.encoding.classes.labels) == "[-1, 9, 10]"


def test_without_a_teacher_the_target_only_labels():
    planned = plan({"dataset": "iris"}, tasks=("clustering",))
    assert (planned.problem, planned.sizes) == (Problem("clustering", "none"), (4, 0))
    assert planned.rows == {"train": 150}
    assert plan({"dataset": "t"}, t="x,y\n1,2\n3,5\n", tasks=("clustering",)).sizes == (2, 0)


def test_a_split_is_stratified_and_the_same_for_every_rule():
    data = {"dataset": "t", "test": 0.2, "validation": 0.1}
    text = numbered(100, "aaaaaaabbc")
    planned = plan(data, t=text, seed=7)
    counts = {name: Counter(part.classes.tolist()) for name, part in planned.parts().items()}
    assert counts["test"] == {0: 14, 1: 4, 2: 2}
    assert counts["validation"] == {0: 7, 1: 2, 2: 1}
    assert plan(data, t=text, seed=7, tasks=("clustering",)).split_hash == planned.split_hash
    assert plan(data, t=text, seed=8).split_hash != planned.split_hash
    alone = plan(data | {"validation": 0}, t=text, seed=7)
    assert alone.selections["test"].rows.tolist() == planned.selections["test"].rows.tolist()


@given(st.integers(10, 60), st.floats(0.1, 0.35), st.floats(0.1, 0.3), st.integers(0, 2**53))
def test_a_split_uses_each_row_once_and_trains_on_every_class(count, test, validation, seed):
    text = numbered(count) + "0.25,1,rare\n"
    planned = plan({"dataset": "t", "test": test, "validation": validation}, t=text, seed=seed)
    rows = [selection.rows.tolist() for selection in planned.selections.values()]
    assert sorted(row for some in rows for row in some) == list(range(count + 1))
    assert rows[0] == sorted(rows[0])
    assert planned.encoding.classes.labels == ["a", "b", "rare"]


def test_other_datasets_become_parts_in_order():
    spec = DataSpec(dataset="t", validation="u", monitor=["u", "t"])
    assert spec.datasets() == {
        "data.dataset": "t",
        "data.validation": "u",
        "data.monitor.0": "u",
        "data.monitor.1": "t",
    }
    assert list(spec.renamed({"u": "v"}).datasets().values()) == ["t", "v", "v", "t"]
    planned = plan(spec.resolved(), t=numbered(10), u=numbered(3))
    assert planned.rows == {"train": 8, "test": 2, "validation": 3, "monitor1": 3, "monitor2": 10}
    assert planned.hash != plan(spec.resolved(), t=numbered(10), u=numbered(4)).hash


@pytest.mark.parametrize(
    ("data", "text", "field", "message"),
    [
        ({}, "x,k\n1,yes\n2,yes\n3,yes\n", "data.target", "'yes'"),
        ({"validation": 0.1}, "x,k\n1,a\n2,b\n3,a\n", "data.validation", "at least 10 rows"),
        ({"test": 0.5, "validation": 0.5}, TREES, "data.validation", "none of the 4"),
        ({"test": 0.75}, TREES, "data.test", "only the class"),
        ({}, "a,k,b\n1,x,2\n3,y,4\n", "data.target", "candidates are 'k', 'b', 'a'"),
        ({"target": "knd"}, TREES, "data.target", "Did you mean 'kind'"),
        ({"target": "width"}, TREES, "data.task", "4 different whole numbers"),
        ({"task": "regression"}, TREES, "data.target", "needs numbers"),
        ({"task": "memory"}, TREES, "data.task", "not memory"),
        ({"target": "x", "task": "classification"}, numbered(30), "data.target", "amounts"),
        ({"target": "y"}, f"x,y\n1,{2**60}\n2,1\n", "data.target", "too long"),
        ({"target": "kind", "features": ["kind"]}, TREES, "data.features", "is the target"),
        ({"features": ["width", "width"]}, TREES, "data.features", "twice"),
        ({"features": ["\ud800"]}, TREES, "data.features", "no column"),
        ({"features": ["d"]}, "d,k\n" + "2,a\n3,b\nx,a\n" * 9, "data.features", "words"),
        ({}, "id,k\n1,a\n2,b\n", "data.features", "an id"),
        ({"scale": "none"}, "x,k\n1e39,a\n1,b\n", "data.dataset", "too large"),
        ({}, "x,k\n1e300,a\n-1e300,b\n", "data.dataset", "too large"),
        ({"test": "iris"}, TREES, "data.test", "lacks the columns 'width', 'height', 'kind'"),
        ({"test": "words"}, TREES, "data.test", "held numbers"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(data, text, field, message):
    with pytest.raises(BadInput, match=message) as refusal:
        plan({"dataset": "t"} | data, t=text, words="width,height,kind\nwide,1,oak\n")
    assert refusal.value.field == field


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"dataset": "iris", "inputs": [[1]]},
        {"dataset": "iris", "targets": [1]},
        {"dataset": "iris", "test": 1},
        {"dataset": "iris", "test": True},
        {"dataset": "iris", "validation": float("nan")},
        {"inputs": [[1]], "test": 0.2},
        {"inputs": [[1]], "scale": "standard"},
        {"inputs": []},
    ],
)
def test_a_contradictory_spec_is_refused(data):
    with pytest.raises(pydantic.ValidationError):
        DataSpec(**data)


def test_a_memory_takes_only_a_binary_table():
    assert set(plan({"dataset": "letters"}, **BIPOLAR).parts()["train"].data.inputs.flat) == {-1, 1}
    with pytest.raises(BadInput, match=r"row 1, column 'sepal_length' is 5\.1"):
        plan({"dataset": "iris"}, **BIPOLAR)


class TestPredicting:
    encoding = plan(WHOLE, t=TREES).encoding

    def test_the_order_of_columns_does_not_matter(self):
        rows = [[2, 30], {"height": 30, "width": 2}, {"kind": "elm", "width": 2.0, "height": 30}]
        data, notices = self.encoding.encode(rows)
        assert data.inputs.tolist() == [pytest.approx([-1 / 3.5**0.5, 0])] * 3
        assert notices == []

    def test_what_is_assumed_has_a_notice(self):
        data, notices = self.encoding.encode([{"width": None, "height": 30, "age": 1}])
        assert data.inputs.tolist() == [[0, 0]]
        assert ["'age'" in notices[0], "'width'" in notices[1]] == [True, True]

    def test_a_category_may_be_spelt_as_json(self):
        text = table("ok,n,k\nTRUE,1,a\nFALSE,2,b\n", types="n:category")
        encoding = plan(WHOLE | {"target": "k"}, t=text).encoding
        assert encoding.encode([[True, 2]])[0].inputs.tolist() == [[0, 1, 0, 1]]

    @pytest.mark.parametrize(
        ("row", "message"),
        [
            ({"height": 1}, "row 2 lacks 'width'"),
            ([1], "row 2 has 1 values"),
            (5, "row 2 is 5"),
            ([1, "tall"], "row 2, column 'height' is 'tall'"),
            ([1, [[2]]], "column 'height'"),
            ([1, float("nan")], "finite"),
            ([1, 10**400], "finite"),
            ([1, 1e300], "too large"),
        ],
    )
    def test_a_bad_row_is_refused(self, row, message):
        with pytest.raises(BadInput, match=f"inputs: .*{message}"):
            self.encoding.encode([[1, 2], row])


class TestContinuing:
    first = plan({"dataset": "t", "test": 0.3, "scale": "minmax"}, t=numbered(20), seed=1)

    def continued(self, data, text=None, earlier=first.encoding):
        return plan(data, t=numbered(20), u=text or numbered(40), seed=2, earlier=earlier)

    def test_the_same_dataset_keeps_its_split(self):
        second = self.continued({"dataset": "t"})
        assert (second.split_hash, second.encoding) == (self.first.split_hash, self.first.encoding)
        assert second.spec == self.first.spec
        assert self.continued(second.spec.resolved()).split_hash == second.split_hash

    def test_a_split_is_remembered_across_a_run_on_other_data(self):
        second = self.continued({"dataset": "u"})
        assert second.encoding.features == self.first.encoding.features
        assert second.parts()["train"].data.inputs.max() > 1.5
        third = self.continued({"dataset": "t"}, earlier=second.encoding)
        assert third.split_hash == self.first.split_hash

    def test_typed_rows_of_one_class_get_the_stored_scaling(self):
        second = self.continued({"inputs": [[3.5, 2]], "targets": ["b"]})
        data = second.parts()["train"].data
        assert data.inputs.tolist() == self.first.encoding.encode([[3.5, 2]])[0].inputs.tolist()
        assert data.targets.tolist() == [[0, 1]]

    @pytest.mark.parametrize(
        ("data", "text", "message"),
        [
            ({"dataset": "u"}, numbered(20, "abc"), "no output for 'c'"),
            ({"dataset": "u"}, "x,k\n1,a\n2,b\n", "lacks the columns 'n'"),
            ({"dataset": "u"}, "x,n,z,k\n1,2,3,a\n", "never saw the columns 'z'"),
            ({"dataset": "t", "test": 0.5}, None, "data.test: .* keeps its split"),
            ({"dataset": "t", "scale": "none"}, None, "data.scale"),
            ({"dataset": "t", "features": ["x"]}, None, "data.features"),
            ({"dataset": "t", "target": "n"}, None, "data.target"),
            ({"inputs": [[1, 2]], "targets": [[0, 1]]}, None, "same form"),
        ],
    )
    def test_what_it_never_saw_is_refused(self, data, text, message):
        with pytest.raises(BadInput, match=message):
            self.continued(data, text)


@pytest.mark.parametrize(
    ("path", "target", "used", "inputs"),
    [
        ("penguins.csv", "species", 7, 10),
        ("titanic.csv", "Survived", 7, 10),
        ("auto-mpg.data", "c1", 7, 7),
    ],
)
def test_published_tables_need_only_their_target(shared, path, target, used, inputs):
    dataset = table((shared / "data/tables" / path).read_bytes())
    planned = plan({"dataset": "t", "target": target}, t=dataset)
    assert (len(planned.spec.features), planned.sizes[0]) == (used, inputs)
    assert sum(planned.rows.values()) == dataset.rows
    cells, test = contents(dataset), planned.selections["test"].rows
    typed = planned.encoding.encode([{name: cells[name][row] for name in cells} for row in test])[0]
    assert np.isfinite(typed.inputs).all()
    assert typed.inputs.tolist() == planned.parts()["test"].data.inputs.tolist()
