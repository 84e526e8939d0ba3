"""hebblab's conformance checks. Beside them, test the rule against a case worked by hand."""

import pytest

from hebblab.conformance import checks_for


@pytest.mark.parametrize("check", checks_for("RULE_NAME"), ids=str)
def test_conformance(check):
    check()
