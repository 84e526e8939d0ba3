"""Patterns and sequences typed into a spec."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebblab.data.encoding import Encoding
from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import Coding, Problem, limits
from support.tables import BIPOLAR, BOTH, SEQUENCE, outputs, plan

INPUTS = [[100, 0.5], [-3, True], [0, 0]]


def stored(planned):
    return Encoding.model_validate(json.loads(planned.encoding.model_dump_json()))


@pytest.mark.parametrize(
    ("targets", "problem"),
    [
        (["b", "a", "b"], Problem("classification", "classes")),
        ([10, 9, -1], Problem("classification", "classes")),
        ([True, False, True], Problem("classification", "classes")),
        ([0.9, 0.1, 0.9], Problem("classification", "classes")),
        (["1", "", "01"], Problem("classification", "classes")),
        ([2**62 + 1, 2**62, 0], Problem("classification", "classes")),
        ([0.25, 1.5, 7.0], Problem("regression", "values")),
        ([[0, 1], [1, 1], [0, 0]], Problem("classification", "units")),
        ([[-1], [1], [1]], Problem("classification", "units", (-1, 1))),
        ([[-1.0], [0.0], [1.0]], Problem("regression", "values")),
    ],
)
def test_data_are_used_as_typed_and_targets_come_back_as_given(targets, problem):
    planned = plan({"inputs": INPUTS, "targets": targets})
    data = planned.parts()["train"].data
    assert (planned.problem, planned.rows) == (problem, {"train": 3})
    assert data.inputs.tolist() == INPUTS
    assert repr(stored(planned).decode(data, outputs(data.targets))[0]) == repr(targets)
    assert planned.spec.resolved() == {"inputs": INPUTS, "targets": targets, "task": problem.task}


def test_values_go_unchanged_even_to_bounded_outputs():
    data = {"inputs": INPUTS, "targets": [1, 2, 30], "task": "regression"}
    planned = plan(data, coding=Coding(bounded=True))
    assert planned.parts()["train"].data.targets.tolist() == [[1], [2], [30]]
    assert "cannot leave 0 to 1" in planned.notices[0]


def test_the_hash_covers_values_and_shape():
    specs = [{"inputs": [[1, 2]]}, {"inputs": [[1], [2]]}, {"inputs": [[1, 3]]}]
    specs += [{"inputs": [[1, 2]], "targets": [label]} for label in ("1", 1)]
    assert len({plan(spec, tasks=("clustering",)).hash for spec in specs}) == 5


@pytest.mark.parametrize("off", [0, -1])
def test_a_memory_is_coded_for_the_rule_and_decoded_for_the_user(off):
    planned = plan({"inputs": [[1, off, 1], [off, off, 1]]}, **BIPOLAR)
    assert planned.parts()["train"].data.inputs.tolist() == [[1, -1, 1], [-1, -1, 1]]
    cue, notices = stored(planned).encode([[None, off, 1], [0, 0, 0]])
    assert (cue.inputs.tolist(), notices) == ([[0, -1, 1], [-1 - off] * 3], [])
    assert stored(planned).decode(cue, outputs([[1, -1, 1]]))[0] == [[1, off, 1]]
    with pytest.raises(BadInput, match=r"row 1, column 'c2' is 0\.5"):
        planned.encoding.encode([[1, 0.5, 1]])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"inputs": [1, 2], "targets": [0, 1]}, {}, "data.inputs: row 1 is 1"),
        ({"inputs": [[1], [1, 2]], "targets": [0, 1]}, {}, "data.inputs: row 2 has 2 values"),
        ({"inputs": [[1, 2], [3, "4"]], "targets": [0, 1]}, {}, "row 2, value 2 is '4'"),
        ({"inputs": [[1], [None]], "targets": [0, 1]}, {}, "row 2, value 1 is null"),
        ({"inputs": [[1], [[[2]]]], "targets": [0, 1]}, {}, "row 2, value 1"),
        ({"inputs": [[1], [10**400]], "targets": [0, 1]}, {}, "finite"),
        ({"inputs": [[1], [1e39]], "targets": [0, 1]}, {}, "too large"),
        ({"inputs": [[1], [2]], "targets": [[1], [1e39]]}, {}, "data.targets: .* too large"),
        ({"inputs": [[1], [2]]}, {}, "data.targets: this rule needs"),
        ({"inputs": [[1], [2]], "targets": [1]}, {}, "1 for 2 rows"),
        ({"inputs": [[1], [2]], "targets": ["yes", "yes"]}, {}, "'yes'"),
        ({"inputs": [[1], [2]], "targets": [1, "a"]}, {}, "row 2 is 'a'"),
        ({"inputs": [[1], [2]], "targets": [1, True]}, {}, "row 2 is True"),
        ({"inputs": [[1], [2]], "targets": ["a", "b\0"]}, {}, "NUL"),
        ({"inputs": [[1], [2]], "targets": ["a", "\udc80"]}, {}, "surrogate"),
        ({"inputs": [[1], [2]], "targets": [1, float("inf")]}, {}, "finite"),
        ({"inputs": [[1], [2]], "targets": [[1], [2]], "task": "classification"}, {}, "only 0"),
        ({"inputs": [[1, 0, -1]]}, BIPOLAR, "only 0 and 1, or only -1 and 1"),
        ({"inputs": [[1]], "targets": [[1]]}, BIPOLAR, "no teacher"),
        ({"inputs": [[1]], "targets": [1]}, SEQUENCE, "learns from sequences"),
        ({"sequences": [["a", "b"]]}, {}, "does not learn sequences"),
        ({"sequences": ["ab"]}, SEQUENCE, "sequence 1 is 'ab'"),
        ({"sequences": [["a", "b"], ["a"]]}, SEQUENCE, "sequence 2 has one step"),
        ({"sequences": [["a", "b"], ["a", [1]]]}, SEQUENCE, "sequence 2, step 2"),
        ({"sequences": [[0.1, 0.5]]}, SEQUENCE, "measurement"),
        ({"sequences": [[[1], [2]]], "targets": [[[1]]]}, SEQUENCE, "one for every step"),
        ({"dataset": "iris"}, SEQUENCE, "is a table"),
        ({"dataset": "elman_sentences"}, {}, "is a sequence"),
    ],
)
def test_a_refusal_names_the_place(data, options, message):
    with pytest.raises(BadInput, match=message):
        plan(data, **options)


@pytest.mark.parametrize(
    "limit", ["INLINE_VALUES", "SYMBOLS", "SEQUENCE_OUTPUTS", "PATTERN_VALUES"]
)
def test_data_past_a_limit_are_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(TooLarge, match="limit of 3"):
        plan({"sequences": [list("abcd")]}, **SEQUENCE)


class TestSymbols:
    planned = plan({"sequences": [["the", "cat", "sat"], ["cat", "Cat"]]}, **SEQUENCE)

    def test_each_step_predicts_the_next_within_its_sequence(self):
        data = self.planned.parts()["train"].data
        assert (data.inputs.tolist(), data.targets.tolist()) == ([3, 1, 1], [1, 2, 0])
        assert (data.starts.tolist(), data.sizes) == ([0, 2, 3], (4, 4))
        assert data.inputs.dtype == data.targets.dtype == np.int32

    def test_predictions_are_nested_by_sequence(self):
        encoding = stored(self.planned)
        data, _ = encoding.encode([["sat"], ["the", "cat"]])
        predictions, rows = encoding.decode(data, outputs(np.eye(4)[[3, 1, 2]]))
        assert (data.inputs.tolist(), predictions) == ([2, 3, 1], [["the"], ["cat", "sat"]])
        assert [len(some) for some in rows] == [1, 2]

    def test_an_unknown_symbol_is_refused(self):
        with pytest.raises(BadInput, match=r"inputs: .*'dog'"):
            self.planned.encoding.encode([["the", "dog"]])
        with pytest.raises(BadInput, match="'dog'"):
            plan({"sequences": [["dog", "sat"]]}, earlier=self.planned.encoding, **SEQUENCE)

    def test_generating_takes_the_likeliest_or_samples(self):
        encoding, odds = self.planned.encoding, np.array([0, 0.6, 0.2, 0], np.float32)
        assert encoding.unit_row("sat").tolist() == [0, 0, 1, 0]
        assert encoding.next_item(odds, None) == "cat"
        rng = np.random.default_rng(0)
        drawn = [encoding.next_item(odds, rng) for _ in range(1000)]
        assert set(drawn) == {"cat", "sat"}
        assert drawn.count("cat") == pytest.approx(750, abs=50)


def test_sequences_of_vectors_with_and_without_targets():
    steps = [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 0]]]
    planned = plan({"sequences": steps}, **SEQUENCE)
    data = planned.parts()["train"].data
    assert data.inputs.tolist() == [[1, 2], [3, 4], [7, 8]]
    assert planned.encoding.decode(data, outputs(data.targets))[0] == [s[1:] for s in steps]
    assert planned.encoding.next_item(planned.encoding.unit_row([1, 2]), None) == [1, 2]
    taught = plan({"sequences": steps, "targets": [[[1], [2], [3]], [[4], [5]]]}, **SEQUENCE)
    data = taught.parts()["train"].data
    assert (data.sizes, data.starts.tolist(), data.targets.sum()) == ((2, 1), [0, 3, 5], 15)


_ATOMS = st.sampled_from([0, 1, -1, 0.5, True, None, "a", "\0", 1e39, 10**400, float("nan"), {}])
_LISTS = st.lists(
    st.recursive(_ATOMS, lambda inner: st.lists(inner, max_size=2), max_leaves=4),
    min_size=1,
    max_size=3,
)


@settings(max_examples=300)
@given(
    st.sampled_from([[[0], [1]], [[1, 1]], [["a", "b"]], [[[1], [0]]]]) | _LISTS,
    st.none() | _LISTS,
    _LISTS,
    st.sampled_from([{"tasks": BOTH}, {"tasks": ("clustering",)}, BIPOLAR, SEQUENCE]),
)
def test_any_json_gives_finite_patterns_or_a_refusal(rows, targets, question, options):
    try:
        planned = plan(
            {"sequences" if options is SEQUENCE else "inputs": rows, "targets": targets}, **options
        )
    except BadInput:
        return
    data = planned.parts()["train"].data
    assert np.isfinite(data.inputs).all()
    assert np.isfinite(data.targets).all()
    assert json.dumps(planned.spec.resolved(), allow_nan=False)
    try:
        asked, _ = stored(planned).encode(question)
    except BadInput:
        return
    assert np.isfinite(asked.inputs).all()
