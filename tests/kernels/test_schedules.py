"""Each schedule against its closed form."""

from typing import get_args

import numpy as np
import pytest

from hebblab.plugin import schedules


def factors(name, horizon, decay_to):
    return [schedules.factor(schedules.code(name), t, horizon, decay_to) for t in range(horizon)]


@pytest.mark.parametrize(
    ("name", "decay_to", "expected"),
    [
        ("constant", 0.1, np.ones(7)),
        ("linear", 0.1, np.linspace(1, 0.1, 7)),
        ("exponential", 0.5**6, 0.5 ** np.arange(7)),
        ("inverse", 7 / 19, 1 / (1 + 2 * np.arange(7) / 7)),
    ],
)
def test_a_schedule_follows_its_formula(name, decay_to, expected):
    np.testing.assert_allclose(factors(name, 7, decay_to), expected, rtol=1e-12)


@pytest.mark.parametrize("name", get_args(schedules.Schedule))
def test_a_run_of_one_step_uses_the_first_value(name):
    assert factors(name, 1, 0.01) == pytest.approx([1])


@pytest.mark.parametrize("name", ["linear", "exponential", "inverse"])
def test_a_tiny_last_value_is_not_lost_to_rounding(name):
    values = factors(name, 3, 1e-30)
    np.testing.assert_allclose([values[0], values[-1]], [1, 1e-30], rtol=1e-9)
