"""Hopfield's network against its equations in plain NumPy, its energy and its capacity."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hebblab.plugin import Epoch
from support.unsupervised import built, example, patterns, train

each_learning = pytest.mark.parametrize("learning", ["hebb", "storkey", "pseudoinverse"])


def signs(count, units, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def noisy(X, share):
    return X * np.where(np.random.default_rng(1).random(X.shape) < share, -1, 1)


def hollow(W):
    return W - np.diag(np.diag(W))


def recalled(W, cues, seed=5, **params):
    state = {"W": np.array(W, np.float32), "seed": np.array([seed])}
    return built("hopfield", **params).predict(state, patterns(cues))


def reference(J, cue, recall, most, seed=5):
    """The last state, the sweeps and the cycle's length, from whole-number weights."""

    def updated(h, s):
        return np.where(h, np.sign(h), np.where(s, s, -1))

    s, seen = cue.copy(), []
    while (updated(J @ s, s) != s).any():
        if recall == "synchronous" and s.tolist() in seen:
            return s, len(seen), len(seen) - seen.index(s.tolist())
        if len(seen) == most:
            return s, most, 0
        seen.append(s.tolist())
        if recall == "synchronous":
            s = updated(J @ s, s)
            continue
        for i in Epoch(len(seen) - 1, most, seed).order(len(s)):
            s[i] = updated(J[i] @ s, s[i])
    return s, len(seen), 1


def test_fausetts_example_in_0_and_1(shared):
    given, expected = example(shared, "fausett_hopfield")
    run = train("hopfield", [given["stored"]])
    assert (run.epoch, run.stop_reason) == (1, "settled")
    assert (4 * run.weights["W"]).tolist() == expected["W"]
    # Fausett's units at 0 send nothing, as our unknown ones do.
    cue = [bit or None for bit in given["probe"]]
    assert run.predict([cue])["predictions"] == [expected["final"]]


def test_hebbs_weights_are_exact_even_when_stored_in_two_runs():
    X = signs(23, 301)
    expected = (hollow(X.T @ X) / 301).astype(np.float32)
    assert_array_equal(train("hopfield", X).weights["W"], expected)
    first = train("hopfield", X[:12], epochs=50)
    assert first.epoch == 1
    assert_array_equal(train("hopfield", X[12:], from_run=first).weights["W"], expected)


def test_storkeys_weights_follow_his_formula():
    X, W = signs(6, 13), np.zeros((13, 13))
    for x in X:
        h = (W @ x)[:, None] - W * x  # h[i, j] leaves out units i and j
        W = hollow(W + (np.outer(x, x) - x[:, None] * h.T - h * x) / 13)
    ours = train("hopfield", X, learning="storkey").weights["W"]
    assert_allclose(ours, W, atol=1e-6)
    assert_array_equal(ours, ours.T)


@pytest.mark.parametrize(("count", "units"), [(9, 300), (11, 12), (40, 7)])
def test_the_pseudoinverse_holds_alike_and_repeated_patterns(count, units):
    X = noisy(np.ones((count, units), int), 0.3)[[*range(count), 0]]
    run = train("hopfield", X, learning="pseudoinverse")
    assert_allclose(run.weights["W"], hollow(np.linalg.pinv(X, rtol=1e-9) @ X), atol=1e-6)
    assert (run.summary["train_accuracy"], run.summary["stable_patterns"]) == (1, count + 1)


@given(
    units=st.sampled_from([1, 2, 5, 31, 32, 33, 70]),
    largest=st.sampled_from([1, 3, 8191, 8192]),
    step=st.sampled_from([None, 0.1, 1e-20, 1e20]),
    symmetric=st.booleans(),
    recall=st.sampled_from(["asynchronous", "synchronous"]),
)
def test_recall_follows_its_equations_with_any_weights(units, largest, step, symmetric, recall):
    rng = np.random.default_rng(units)
    J = rng.integers(-largest, largest + 1, (units, units))
    J = np.triu(J, 1) + np.triu(J, 1).T if symmetric else J
    step, cues = step or 1 / units, rng.integers(-1, 2, (6, units))
    ours = recalled(J * step, cues, recall=recall, max_sweeps=9)
    states, sweeps, cycles = zip(*(reference(J, cue, recall, 9) for cue in cues), strict=True)
    assert_array_equal(ours.outputs, states)
    assert_array_equal(ours.details["sweeps"], sweeps)
    assert_array_equal(ours.details["cycle_length"], cycles)
    energies = [-0.5 * s @ J @ s for s in states]
    assert_allclose(ours.details["energy"] / step, energies, atol=1e-6 * np.abs(J).sum())


def test_fields_past_the_range_of_an_int16_are_exact():
    ours = recalled(hollow(np.full((64, 64), 8191 / 64)), [[1] * 63 + [-1]])
    assert ours.outputs.tolist() == [[1] * 64]
    assert ours.details["energy"].tolist() == [-0.5 * 63 * 8191]


@pytest.mark.parametrize("value", [-1, 1])
def test_a_tied_unit_keeps_its_value_though_float32_would_miss_the_tie(value):
    W = np.zeros((4, 4))
    W[0, 1:] = 0.1, 0.2, -0.3
    assert recalled(W, [[value, 1, 1, 1]]).outputs.tolist() == [[value, 1, 1, 1]]


@each_learning
def test_the_energy_never_rises(learning):
    W, cues = train("hopfield", signs(25, 90), learning=learning).weights["W"], signs(30, 90, 2)
    energies = [-0.5 * np.einsum("ci,ij,cj->c", cues, W.astype(float), cues)]
    energies += [recalled(W, cues, max_sweeps=n).details["energy"] for n in (1, 2, 3, 4, 1000)]
    assert (np.diff(energies, axis=0) <= 0).all()
    assert (energies[-1] < energies[1]).any()
    assert (recalled(W, cues).details["cycle_length"] == 1).all()


@pytest.mark.parametrize(
    ("learning", "load", "low", "high"),
    [
        ("hebb", 0.25, 0, 0.03),
        ("storkey", 0.25, 0.97, 1),
    ],
)
def test_storkeys_rule_holds_a_load_at_which_hebbs_has_collapsed(learning, load, low, high):
    kept = []
    for seed in range(3):
        X = signs(round(400 * load), 400, seed)
        W = train("hopfield", X, learning=learning).weights["W"]
        kept.append((recalled(W, X).outputs * X).mean(axis=1) >= 0.95)
    assert low <= np.mean(kept) <= high


@each_learning
@pytest.mark.parametrize("off", [0, -1])
def test_noisy_and_half_hidden_cues_come_back_in_the_users_coding(learning, off):
    X = signs(4, 120)
    stored = np.where(X > 0, 1, off).tolist()
    run = train("hopfield", stored, learning=learning)
    hidden = [row[:60] + [None] * 60 for row in stored]
    answer = run.predict(np.where(noisy(X, 0.15) > 0, 1, off).tolist() + hidden)
    assert answer["predictions"] == stored + stored


def test_a_cue_gives_the_same_alone_as_among_others_and_the_seed_decides_the_order():
    X, cues = signs(12, 40), signs(120, 40, seed=2)
    run = train("hopfield", X, seed=1)
    together = run.predict(cues)["predictions"]
    assert [run.predict([cue])["predictions"][0] for cue in cues.tolist()] == together
    assert train("hopfield", X, seed=1).predict(cues)["predictions"] == together
    assert train("hopfield", X, seed=2).predict(cues)["predictions"] != together


def test_a_two_step_cycle_is_reported():
    run = train("hopfield", [[1, -1]])
    answer = run.predict([[1, 1], [1, -1]], {"recall": "synchronous"})
    assert answer["predictions"] == [[1, 1], [1, -1]]
    assert answer["details"] == {"energy": [0.5, -0.5], "sweeps": [2, 0], "cycle_length": [2, 1]}
    assert "cycle of 2 steps for 1 of 2 cues" in answer["notices"][0]
    assert run.predict([[1, 1]])["notices"] == []


def test_recall_that_runs_out_of_sweeps_says_so():
    chase = recalled([[0, 1], [-1, 0]], [[1, 1]], max_sweeps=20)
    assert "had not settled by sweep 20 for 1 of 1 cues" in chase.notices[0]


def test_the_run_says_which_patterns_are_stable():
    run = train("hopfield", [[1, 1, 1, 1, 1], [1, 1, 1, 1, -1], [1, 1, 1, -1, 1]])
    assert "stable: 1; unstable: 2, 3." in run.notices[-1]
    assert run.summary["stable_patterns"] == 1
    assert run.metrics["train_loss"].tolist() == [2 / 15]


def test_storkeys_rule_far_past_its_capacity_is_a_divergence_with_advice():
    run = train("hopfield", signs(4000, 20), learning="storkey")
    assert run.status == "diverged"
    assert "Store fewer patterns" in run.notices[-1]
