"""Each experiment finds what an independent program found."""

import hebblab


def test_a_perceptron_fails_on_xor_alone():
    report = hebblab.experiment("logic-gates", seeds=3)
    assert [check.value for check in report.checks] == [1, 1, 0, 1, 1]
