"""Both kinds of neural gas against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components

from hebblab.plugin import BadInput
from support.textbook import on, run
from support.unsupervised import cloud


@pytest.mark.parametrize(("units", "width"), [(2, 1), (37, 5)])
def test_units_move_by_rank_and_ties_go_to_the_earlier(units, width):
    X, W = cloud(40, width), cloud(units, width, 1).astype(float)
    W[1] = W[-1] = W[0]
    rate = {"learning_rate": 0.4, "schedule": "exponential", "decay_to": 0.1}
    settings = {"units": units, "reach": 5, "final_reach": 0.5, "shuffle": False}
    result = run("neural_gas", X, start={"W": W}, epochs=2, **rate, **settings)
    for step, x in enumerate([*X, *X]):
        ranks, left = (
            np.linalg.norm(x - W, axis=1).argsort(stable=True).argsort(),
            0.1 ** (step / 79),
        )
        W += 0.4 * left * np.exp(-ranks / (5 * left))[:, None] * (x - W)
    assert_allclose(result.weights["W"], W, atol=1e-4)


def fritzke(X, W, most):
    """The prototypes and edges, by each unit's name, and how many units were removed."""
    W, errors, ages, removed = dict(enumerate(W.astype(float))), {0: 0, 1: 0}, {}, 0
    for step, x in enumerate(X, 1):
        first, second = sorted(W, key=lambda unit: np.sum((x - W[unit]) ** 2))[:2]
        errors[first] += np.sum((x - W[first]) ** 2)
        W[first] += 0.2 * (x - W[first])
        for edge in [edge for edge in ages if first in edge]:
            ages[edge] += 1
            (other,) = edge - {first}
            W[other] += 0.006 * (x - W[other])
        ages[frozenset([first, second])] = 0
        ages = {edge: age for edge, age in ages.items() if age <= 2}
        for unit in W.keys() - set().union(*ages):
            del W[unit], errors[unit]
            removed += 1
        if step % 7 == 0 and len(W) < most:
            q = max(errors, key=errors.get)
            f = max((unit for unit in W if frozenset([q, unit]) in ages), key=errors.get)
            del ages[frozenset([q, f])]
            W[step], errors[q], errors[f] = (W[q] + W[f]) / 2, errors[q] / 2, errors[f] / 2
            errors[step] = errors[q]
            ages |= {frozenset([q, step]): 0, frozenset([f, step]): 0}
        errors = {unit: 0.995 * error for unit, error in errors.items()}
    return W, ages, removed


def test_the_growing_gas_follows_fritzkes_steps():
    X, start = cloud(600, 3), {"W": cloud(2, 3, 1), "edges": np.zeros((2, 2))}
    settings = {"units": 21, "learning_rate": 0.2, "max_age": 2, "insert_every": 7}
    result = run("neural_gas", X, start=start, epochs=1, growing=True, shuffle=False, **settings)
    W, ages, removed = fritzke(X, start["W"], 21)
    assert removed
    assert len(result.weights["W"]) == len(W) > 16
    names = [min(W, key=lambda unit: np.abs(W[unit] - w).sum()) for w in result.weights["W"]]
    assert_allclose(result.weights["W"], [W[name] for name in names], atol=1e-4)
    edges = [[ages.get(frozenset([a, b]), -1) + 1 for a in names] for b in names]
    assert result.weights["edges"].tolist() == edges


def test_the_defaults_leave_no_unit_dead_and_edges_find_the_clusters():
    assert on("neural_gas", "clouds").summary["dead_units"] == 0
    X = np.vstack([cloud(80, 2), cloud(80, 2, 1) + 30])
    assert connected_components(run("neural_gas", X, growing=True).weights["edges"])[0] == 2


def test_prototypes_typed_in_without_their_edges_are_refused():
    with pytest.raises(BadInput, match="W and edges together"):
        run("neural_gas", cloud(9, 2), start={"W": cloud(3, 2)}, growing=True)
