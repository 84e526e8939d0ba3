"""Which rows are held out: folds, groups, time order, and rows found on both sides."""

from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebblab.errors import BadInput
from support.tables import noticed, plan


def rows(planned):
    return {name: part.rows.tolist() for name, part in planned.selections.items()}


@given(st.integers(2, 13), st.sampled_from([0, 0.1]), st.integers(0, 99))
def test_the_folds_of_one_seed_partition_the_rows_and_keep_the_shares(folds, validation, seed):
    data = {"dataset": "wine", "folds": folds, "validation": validation}
    parts = [rows(plan(data | {"fold": fold}, seed=seed)) for fold in range(folds)]
    assert sorted(row for part in parts for row in part["test"]) == list(range(178))
    for part in parts:
        assert sorted(row for some in part.values() for row in some) == list(range(178))
        assert len(part.get("validation", [])) == round(178 * validation)
        counts = np.histogram(part["test"], [0, 59, 130, 178])[0]
        assert np.abs(counts - np.array([59, 71, 48]) / folds).max() < 1


def test_a_fold_follows_the_seed_and_can_be_submitted_again():
    data = {"dataset": "iris", "folds": 5, "fold": 3}
    planned = plan(data, seed=1)
    assert rows(plan(planned.spec.resolved(), seed=1)) == rows(planned) != rows(plan(data, seed=2))
    assert rows(plan({"dataset": "iris"}, seed=9, earlier=planned.encoding)) == rows(planned)


@pytest.mark.parametrize(
    "more",
    [{"folds": 3}, {"fold": 0}, {"folds": 3, "fold": 3}, {"folds": 3, "fold": 0, "test": 0.2}],
)
def test_a_senseless_fold_is_refused(more):
    with pytest.raises(ValueError, match="folds"):
        plan({"dataset": "iris"} | more)


def test_more_folds_than_rows_are_refused():
    with pytest.raises(BadInput, match="only 4 rows for 5"):
        plan({"dataset": "xor", "folds": 5, "fold": 0})


SPEAKERS = "who,x,k\n" + "".join(f"s{i % 10},{i}.5,{'ab'[i % 2]}\n" for i in range(50))


@given(st.integers(0, 99), st.sampled_from([{"test": 0.2}, {"folds": 5, "fold": 2}]))
def test_a_group_stays_on_one_side_and_is_no_feature(seed, more):
    data = {"dataset": "t", "target": "k", "group": "who", "validation": 0.2} | more
    planned = plan(data, seed=seed, t=SPEAKERS)
    speakers = [{row % 10 for row in part} for part in rows(planned).values()]
    assert ([*map(len, speakers)], planned.spec.features) == ([6, 2, 2], ["x"])
    assert {speaker % 2 for speaker in speakers[2]} == {0, 1}


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%d %b %Y",
        "%b %d, %Y",
        "%Y-%m",
        "%b-%y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y%m%d",
    ],
)
def test_the_latest_rows_are_held_out_however_dates_are_written(form):
    order = [3, 9, 0, 7, 1, 8, 2, 5, 4, 6]
    days = [(date(2023, 5, 20) + timedelta(40 * step)).strftime(form) for step in order]
    text = "day;x;y\n" + "".join(f"{day};{at}.5;{at}.25\n" for at, day in enumerate(days))
    planned = plan({"dataset": "t", "target": "y", "time": "day", "validation": 0.1}, t=text)
    assert (rows(planned)["test"], rows(planned)["validation"]) == ([1, 5], [3])


def test_dates_that_can_be_read_in_two_orders_are_refused():
    text = "day,x,y\n01/03/2024,1,1.5\n02/01/2024,2,2.5\n03/02/2024,3,3.5\n01/01/2024,4,4.5\n"
    with pytest.raises(BadInput, match="two orders"):
        plan({"dataset": "t", "target": "y", "time": "day"}, t=text)


def test_identical_rows_on_both_sides_are_counted():
    lines = [f"{i % 17},{i % 17 % 3 or ''},{'ab'[i % 17 % 2]}" for i in range(25)]
    planned = plan({"dataset": "t"}, t="\n".join(["x,z,k", *lines]))
    trained = {lines[row] for row in rows(planned)["train"]}
    count = sum(lines[row] in trained for row in rows(planned)["test"])
    assert noticed(planned, f"{count} of the 5 test rows are identical")
    other = "k,z,x\nb,1,1\nb,2,1\na,,0\n"
    planned = plan({"dataset": "t", "test": "o"}, t="\n".join(["x,z,k", *lines]), o=other)
    assert noticed(planned, "2 of the 3 test rows are identical")
