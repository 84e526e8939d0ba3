"""Delay lines, windows of letters, and sequences from tables."""

import pytest

from hebblab.errors import BadInput
from support.tables import SEQUENCE, noticed, plan, table

RAW = {"dataset": "t", "scale": "none", "test": 0, "task": "regression"}
SERIES = "x\n" + "".join(f"{i * i}.5\n" for i in range(12))
TRIALS = "trial,t,u,y\nb,2,21,-21\na,1,10,-10\nb,1,20,-20\na,3,12,-12\na,2,11,-11\nb,3,22,-22\n"


def patterns(planned, part="train"):
    data = planned.parts()[part].data
    return data.inputs.tolist(), data.targets.tolist()


def test_a_delay_line_forecasts_and_is_tested_on_later_rows():
    planned = plan({"dataset": "t", "window": 2, "scale": "none"}, t=SERIES)
    assert [feature.name for feature in planned.encoding.features] == ["x[-2]", "x[-1]"]
    assert patterns(planned, "test") == ([[64.5, 81.5], [81.5, 100.5]], [[100.5], [121.5]])
    again = plan(planned.spec.resolved(), t=SERIES)
    continued = plan({"dataset": "t"}, earlier=planned.encoding, t=SERIES)
    assert patterns(again) == patterns(continued) == patterns(planned)
    far = plan(RAW | {"window": 2, "ahead": 10}, t=SERIES)
    assert patterns(far) == ([[0.5, 1.5]], [[121.5]])


def test_a_column_with_only_dates_beside_it_is_forecast_in_their_order():
    text = "day,x\n" + "".join(f"2024-01-{day:02},{day}.5\n" for day in range(30, 0, -1))
    data = {"dataset": "t", "target": "x", "scale": "none"}
    inputs, targets = patterns(plan(data, t=text))
    assert (inputs[0], targets[0]) == ([day + 0.5 for day in range(1, 13)], [13.5])
    assert patterns(plan(data, t=text, **SEQUENCE), "test")[1][-1] == [30.5]


def test_a_filter_sees_the_present_and_never_crosses_sequences():
    data = RAW | {"target": "y", "window": 2, "ahead": 0, "sequence": "trial", "time": "t"}
    assert patterns(plan(data, t=TRIALS)) == (
        [[20, 21], [21, 22], [10, 11], [11, 12]],
        [[-21], [-22], [-11], [-12]],
    )


def test_the_past_of_a_class_is_no_default_feature():
    text = "u,k\n" + "".join(f"{i}.5,{'ab'[i // 6]}\n" for i in range(12))
    spec = plan({"dataset": "t", "window": 3}, t=text).spec
    assert (spec.features, spec.ahead) == (["u"], 0)


def test_a_window_of_letters_is_centred_and_sees_blanks_past_the_word():
    words = table("word,sounds\ncat,k@t\nox,ak\nbad,b@\n", types="*:text")
    data = {"dataset": "t", "target": "sounds", "letters": True, "window": 3, "test": 0}
    planned = plan(data, t=words)
    taps, train = planned.encoding.features, planned.parts()["train"]
    units = [label for tap in taps for label in tap.labels]
    seen = ["".join(u for u, on in zip(units, row, strict=True) if on) for row in train.data.inputs]
    assert seen == [" ca", "cat", "at ", " ox", "ox "]
    assert [planned.encoding.classes.labels[at] for at in train.classes] == list("k@tak")
    assert noticed(planned, "1 of the 3 rows", "'bad'")


def test_whole_words_are_held_out():
    words = table("w,s\n" + "".join(f"{c * 3},xyx\n" for c in "abcdefghij"))
    planned = plan({"dataset": "t", "target": "s", "letters": True, "window": 3}, t=words)
    assert planned.rows == {"train": 24, "test": 6}
    assert planned.encoding.features[1].units == 8


def test_a_table_gives_sequences_of_values():
    data = {"dataset": "t", "sequence": "trial", "time": "t", "scale": "none", "test": 0}
    taught = plan(data | {"target": "y"}, t=TRIALS, **SEQUENCE)
    assert taught.parts()["train"].data.starts.tolist() == [0, 3, 6]
    assert patterns(taught) == (
        [[u] for u in (20, 21, 22, 10, 11, 12)],
        [[-u] for u in (20, 21, 22, 10, 11, 12)],
    )
    following = plan(data, t=TRIALS, **SEQUENCE)
    assert following.parts()["train"].data.starts.tolist() == [0, 2, 4]
    assert patterns(following)[1] == [[21, -21], [22, -22], [11, -11], [12, -12]]


def test_text_gives_sequences_to_one_rule_and_windows_to_another():
    text = table("a b c\n\nc a", format="words")
    data = plan({"dataset": "t"}, t=text, **SEQUENCE).parts()["train"].data
    assert (data.inputs.tolist(), data.targets.tolist()) == ([0, 1, 2], [1, 2, 0])
    assert data.starts.tolist() == [0, 2, 3]
    windowed = plan({"dataset": "t", "window": 1}, t=text)
    assert patterns(windowed) == (
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    )


def test_several_targets_are_units_or_values():
    text = "x,p,q,r\n" + "".join(f"{i}.5,{i % 2},{i % 3 // 2},{i * 10}\n" for i in range(10))
    units = plan({"dataset": "t", "target": ["p", "q"], "test": 0}, t=text)
    assert (units.problem.targets, patterns(units)[1][:3]) == ("units", [[0, 0], [1, 0], [0, 1]])
    values = plan({"dataset": "t", "target": ["r", "p"], "test": 0}, t=text)
    targets = values.parts()["train"].data.targets
    assert values.encoding.values(targets)[3] == pytest.approx([30, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"window": 3, "sequence": "trial"}, "needs 4 rows in a row"),
        ({"window": 2, "ahead": 0, "features": ["y"]}, "'y' is the target"),
        ({"sequence": "trial"}, "Give a `window`"),
        ({"window": 2, "sequence": "trail"}, "Did you mean 'trial'"),
        ({"target": ["y", "trial"]}, "must all be numbers"),
    ],
)
def test_a_refusal_gives_the_remedy(more, message):
    with pytest.raises(BadInput, match=message):
        plan(RAW | {"target": "y"} | more, t=TRIALS)
