"""Transfer functions against their formulas in float64."""

import numpy as np
import pytest

from hebblab.plugin import activations
from support.learning import CORNERS, FUNCTIONS

MATLAB = {
    "hardlim": "step",
    "hardlims": "sign",
    "purelin": "linear",
    "satlin": "saturating",
    "satlins": "saturating_signed",
    "poslin": "relu",
    "logsig": "logistic",
    "tansig": "tanh",
    "radbas": "gaussian",
    "compet": "winner",
}


def evaluate(name, nets):
    return activations.evaluate(activations.transfer(name, CORNERS), nets)


@pytest.mark.parametrize("name", [*FUNCTIONS, *MATLAB])
@pytest.mark.parametrize("units", [1, 5, 16, 37])
def test_each_function_follows_its_formula(name, units):
    nets = np.random.default_rng(0).normal(0, 3, (7, units)).astype(np.float32)
    nets[0] = 0
    expected = FUNCTIONS[MATLAB.get(name, name)](nets.astype(float))
    np.testing.assert_allclose(evaluate(name, nets), expected, rtol=3e-6, atol=3e-7)


@pytest.mark.parametrize("name", ["logistic", "tanh"])
def test_relative_error_is_small_in_the_tails_and_near_zero(name):
    nets = np.float32(np.r_[np.linspace(-80, 80, 20_000), np.geomspace(1e-20, 1, 500)])
    np.testing.assert_allclose(evaluate(name, nets), FUNCTIONS[name](nets.astype(float)), rtol=2e-6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("logistic", [0, 0, 1, 1]),
        ("tanh", [-1, -1, 1, 1]),
        ("gaussian", [0, 0, 0, 0]),
        ("saturating", [0, 0, 1, 1]),
    ],
)
def test_huge_net_inputs_saturate(name, expected):
    np.testing.assert_allclose(evaluate(name, [-np.inf, -1e30, 500, np.inf]), expected, atol=1e-30)


@pytest.mark.parametrize("name", ["logistic", "tanh", "relu", "linear", "gaussian", "softmax"])
def test_nan_is_not_hidden(name):
    assert np.isnan(evaluate(name, [1, np.nan, 2])[1])


def test_softmax_bears_net_inputs_far_from_zero():
    outputs = evaluate("softmax", [[-5000, -5000, -9000], [0, 4000, 10]])
    np.testing.assert_array_equal(outputs, [[0.5, 0.5, 0], [0, 1, 0]])
