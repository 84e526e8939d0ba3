"""Which rows are held out: folds, groups, time order, and rows found on both sides."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebblab.errors import BadInput
from support.tables import plan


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
