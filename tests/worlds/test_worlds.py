"""The built-in worlds, against other programs and against signals whose answers are known."""

import gymnasium
import numpy as np
import pytest

from hebblab.registry import installed
from hebblab.worlds.gait import gait


def world(name, **settings):
    kind = installed().world(name).world
    return kind(kind.Params(**settings))


def play(place, actions):
    rows = iter(np.asarray(actions, np.float32))
    episode = place.episode(lambda _, seen: (seen, next(rows)), np.random.default_rng(0))
    return sum(moment.reward for moment in episode), place.measures()


@pytest.mark.parametrize("degrees", [12, 60])
def test_the_pole_moves_and_fails_as_gymnasiums_does(degrees):
    ours = world("pole", pole_mass=0.3, half_length=0.7, force=7, degrees=degrees)
    theirs, rng = gymnasium.make("CartPole-v1").unwrapped, np.random.default_rng(3)
    theirs.masspole, theirs.length, theirs.force_mag = 0.3, 0.7, 7
    theirs.total_mass, theirs.polemass_length = 1.3, 0.21
    theirs.theta_threshold_radians = np.radians(degrees)
    for _ in range(5):
        theirs.reset(seed=0)
        theirs.state, over = ours.reset(rng).astype(float), False
        while not over:
            push = rng.integers(2)
            seen, reward, over = ours.step(np.float32([push - 0.5]))
            expected, _, ended, *_ = theirs.step(push)
            np.testing.assert_allclose(seen, expected, atol=2e-4)
            assert (over, reward) == (ended, 1 - ended)


def test_a_rhythm_is_judged_by_its_fit_at_any_phase():
    place, t = world("rhythm", frequency=2, amplitude=0.4, cycles=11), np.arange(550)[:, None] / 100
    reward, found = play(place, 0.4 * np.sin(4 * np.pi * t + 1))
    assert reward == pytest.approx(1, abs=0.01)
    # Half the amplitude leaves a quarter of the power, and the offset adds 0.1² / 0.08.
    _, found = play(place, 0.2 * np.cos(4 * np.pi * t) + 0.1)
    assert found == pytest.approx({"fit": 0.625, "amplitude": 0.2, "frequency": 2}, abs=0.005)
    reward, found = play(place, 0.4 * np.sin(2 * np.pi * 3.2 * t))
    assert found == pytest.approx({"fit": -1, "amplitude": 0.4, "frequency": 3.2}, abs=0.01)
    assert reward == pytest.approx((-1 + 1 + 2 / 3.2) / 3, abs=0.01)
    assert play(place, 0 * t) == (0, {"fit": 0, "amplitude": 0, "frequency": 0})


def test_a_lamprey_earns_most_for_an_even_wave_from_head_to_tail():
    place = world("lamprey", segments=4, frequencies=[1, 2], lag=0.15)

    def swim(lag, right=-1):
        cycles = np.cumsum(np.repeat([1, 2], 600))[:, None] / 100 - lag * np.arange(4)
        left = 0.3 * np.sin(2 * np.pi * cycles)
        return play(place, np.stack([left, right * left], axis=2).reshape(1200, 8))

    reward, found = swim(0.15)
    expected = {"frequency_1": 1, "frequency_2": 2, "lag": 0.15, "least_lag": 0.15}
    assert found == pytest.approx(expected | {"amplitude": 0.6, "alternation": 1}, abs=1e-3)
    assert reward == pytest.approx(1, abs=2e-3)
    backwards, found = swim(-0.15)
    assert (backwards, found["lag"]) == pytest.approx(((1 + 3 / 4) / 4, -0.15), abs=1e-3)
    together, found = swim(0.15, right=1)
    assert (together, found["alternation"]) == pytest.approx((0, -1), abs=1e-3)


def walk(moves):
    """A track in which each move takes feet, at a height, to places. It lasts five moments."""
    feet, track = np.zeros((2, 3)) - [0, 0, 0.001], []
    for which, height, place in [([], 0, 0), *moves]:
        for z in (height, height, height, -0.001, -0.001):
            feet[which, 2] = z
            pelvis = [feet[:, 0].mean(), 0, 0.8]
            track.append([pelvis, [0, 0, 1], *feet.repeat(4, axis=0)])
            feet[which, 0] = place
    return np.array(track)


@pytest.mark.parametrize(
    ("moves", "steps", "slip", "airborne"),
    [
        ([(0, 0.03, 0.2), (1, 0.03, 0.4), (0, 0.03, 0.6)], 3, 0, 0),
        ([(0, 0.03, 0.2), (0, 0.03, 0.4), (0, 0.03, 0.6)], 1, 0, 0),
        ([(0, 0.015, 0.2), (1, 0.015, 0.4)], 0, 0, 0),
        ([(0, 0.03, 0.09), (1, 0.03, 0.18)], 0, 0, 0),
        ([(0, -0.001, 0.2), (1, -0.001, 0.5)], 0, 0.7, 0),
        ([([0, 1], 0.05, [0.4, 0.2]), ([0, 1], 0.05, [0.6, 0.8])], 0, 0, 6),
    ],
    ids=["walking", "one foot", "low", "short", "skating", "hopping"],
)
def test_only_clean_steps_count(moves, steps, slip, airborne):
    found = gait(walk(moves))
    assert (found.clean_steps, found.slip, found.airborne) == pytest.approx((steps, slip, airborne))


def test_nothing_counts_after_a_fall():
    track = walk([(0, 0.03, 0.2), (1, 0.03, 0.4), (0, 0.03, 0.6)])
    track[12, 0, 2] = 0.5
    found = gait(track)
    assert (found.clean_steps, found.lasted, found.distance) == pytest.approx((1, 12, 0.3))


def test_a_biped_stands_if_left_alone_and_falls_if_it_kicks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    place = world("biped", seconds=3)
    reward, still = play(place, np.zeros((150, 6)))
    assert (still["fell"], still["walked"], still["seconds_upright"]) == (False, False, 3)
    assert reward == pytest.approx(0, abs=0.01)
    assert play(place, np.tile([1, 0, 0], (150, 2)))[1]["fell"]
    assert list(tmp_path.iterdir()) == []
