"""hebblab's conformance checks, and a case worked by hand."""

import pytest

import hebblab
from hebblab.conformance import checks_for


@pytest.mark.parametrize("check", checks_for("winnow"), ids=str)
def test_conformance(check):
    check()


def test_one_error_doubles_and_halves_the_weights_of_the_inputs_that_are_on():
    data = {"inputs": [[1, 0, 2]], "targets": [[1]]}
    run = hebblab.train({"rule": "winnow", "params": {"alpha": 2}, "data": data})
    assert run.weights["U"].tolist() == [[2, 1, 4]]
    assert run.weights["V"].tolist() == [[0.5, 1, 0.25]]
    assert run.metrics["errors"].tolist() == [1, 0]
