"""The experiments on evolution and control, on fewer seeds than they take by default."""

import json
from pathlib import Path

import numpy as np
import pytest

import hebblab
from hebblab.experiments.classics.symmetry import shuffled, symmetry


def test_a_critic_balances_the_pole_where_an_actor_alone_does_not():
    report = hebblab.experiment("pole-balancing", seeds=1)
    runs = [list(row.values()) for row in report.tables["Every run"]]
    assert [longest == 20_000 for *_, longest, _ in runs] == [up == "yes" for *_, up in runs]
    assert report.checks[0].value == 1
    assert report.checks[1].holds


def test_a_rhythm_returns_after_a_push_and_a_chain_is_judged():
    report = hebblab.experiment("pattern-generator", seeds=2)
    fitted, _, returned, *_ = report.checks
    assert (fitted.value >= 0.5, returned.value) == (True, 1)
    chains = [list(row.values()) for row in report.tables["Every chain"]]
    assert [row[0] for row in chains] == [0, 1]
    assert any(row[1] < row[2] < row[3] and row[4] > 0 for row in chains)


def test_turning_breeds_symmetry_and_shifting_breeds_one_colour():
    fixed, turned, shifted, uniform = hebblab.experiment("symmetry", seeds=3).checks
    assert abs(fixed.value) < 0.25 < turned.value
    assert shifted.value < turned.value
    assert uniform.value > 0.5


def test_symmetry_is_a_correlation_with_the_other_poses():
    cross, uniform = np.float32([0, 1, 0, 1, 1, 1, 0, 1, 0])[:, None], np.tile([1, 0, 0.3], (9, 1))
    assert (symmetry(cross), symmetry(uniform), shuffled(uniform)) == pytest.approx((1, 1, 1))
    # A lone corner stays put in one pose of the seven, and else correlates at −1/8.
    assert symmetry(np.eye(9)[:, :1]) == pytest.approx((1 - 6 / 8) / 7)
    assert shuffled(cross) < 0.3


def test_an_evolved_biped_walks():
    """These are seed 7's weights. Seed 0 walks too, but by so little that rounding could tell."""
    weights = json.loads(Path(__file__).with_name("walker.json").read_text())
    spec = {"rule": "evolution", "data": {"world": "biped"}, "epochs": 0}
    found = hebblab.train(spec | {"initial_weights": weights}).summary
    assert (found["walked"], found["fell"], found["clean_steps"] >= 10) == (1, 0, True)
    assert found["slip"] < found["distance"] / 4


def test_a_biped_search_that_is_cut_short_reports_that_it_failed():
    report = hebblab.experiment("biped", most_seeds=1, generations=2)
    seeds = [list(row.values()) for row in report.tables["Every seed that was run"]]
    assert [(row[0], row[-1]) for row in seeds] == [(0, "no")]
    assert report.checks[0].observed == "none of 1 walks"
