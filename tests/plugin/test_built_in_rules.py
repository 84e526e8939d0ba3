"""Every installed rule passes every check that its declarations call for."""

import pytest

from hebblab.conformance import checks_for
from hebblab.registry import installed
from support.labs import PLUGINS

BUILT_IN = [check for name in installed().rules for check in checks_for(name)]
UNLIKE = [
    check
    for name in ("leader", "centroids", "hill_climber")
    for check in checks_for(name, plugins_dir=PLUGINS)
]


@pytest.mark.parametrize("check", BUILT_IN + UNLIKE, ids=str)
def test_rule_conforms(check):
    check()
