"""The genetic algorithm, and its continuous-time networks against their equation."""

import numpy as np
import pytest
from scipy.special import expit

import hebblab
from hebblab.plugin import chance
from hebblab.plugins import breeding
from hebblab.training.acting import played
from support.charts import columns


def train(data, epochs, from_run=None, weights=None, **params):
    spec = {"rule": "evolution", "params": params, "data": data, "epochs": epochs, "seed": 3}
    return hebblab.train(spec | {"initial_weights": weights or {}}, from_run=from_run)


def test_a_chain_of_mirrored_segments_obeys_its_equation():
    rng, (segments, units, motors) = np.random.default_rng(0), (3, 5, 2)
    net = {name: rng.normal(0, 2, (5, 5)) for name in ("W", "W_cross", "W_head", "W_tail")}
    net |= {"W_in": rng.normal(size=(5, 1)), "theta": rng.normal(size=5)}
    net |= {"tau": np.array([0.001, 0.05, 0.1, 0.3, 1]), "y0": rng.normal(size=(2, 5))}
    net |= {"gain": np.array([0.5, -2]), "offset": np.array([0.1, 0.7])}
    data = {"world": "lamprey", "settings": {"segments": 6}}
    run = train(data, 0, weights={k: v.tolist() for k, v in net.items()}, units=5, motors=2)
    drives, y, expected = rng.normal(size=(40, 1)), np.tile(net["y0"], (segments, 1, 1)), []
    for x in drives:
        o = expit(y - net["theta"])
        pull = o @ net["W"].T + o[:, ::-1] @ net["W_cross"].T + net["W_in"] @ x
        pull[1:] += o[:-1] @ net["W_head"].T
        pull[:-1] += o[1:] @ net["W_tail"].T
        y += 0.01 / np.maximum(net["tau"], 0.01) * (pull - y)
        o = expit(y - net["theta"])[..., units - motors :]
        expected.append((net["gain"] * (2 * o - 1) + net["offset"]).ravel())
    np.testing.assert_allclose(run.predict([drives.tolist()])["outputs"][0], expected, atol=1e-4)


@pytest.mark.parametrize(
    "data",
    [
        {"world": "pole", "settings": {"steps": 150, "start": 0}},
        {"world": "rhythm", "settings": {"cycles": 6, "push": 2}},
        {"world": "lamprey", "settings": {"segments": 2, "frequencies": [1]}},
        {"world": "biped", "settings": {"seconds": 2}},
    ],
    ids=lambda data: data["world"],
)
def test_a_population_earns_what_each_network_does_alone_step_by_step(data):
    run = train(data, 2, population=19, founders=19)
    state, rule, world = run.checkpoint.served, run.plan.rule, run.plan.data.material()
    places = breeding.places({name: array.shape for name, array in run.weights.items()})
    for k in (0, 9, 18):
        alone = state | {name: state["population"][k, at] for name, at in places.items()}
        reward = sum(moment.reward for moment in played(rule, alone, world, 0))
        assert -state["losses"][k] == pytest.approx(reward, abs=1e-4)
    assert state["losses"][0] < state["losses"][-1]


def test_a_layered_network_is_an_mlps_and_has_its_loss():
    data = {"dataset": "wine", "test": 0}
    run = train(data, 40, hidden=[5, 4])
    weights = {name: array.tolist() for name, array in run.weights.items()}
    params = {"hidden": [5, 4], "activation": "tanh", "learning_rate": 1e-12}
    twin = hebblab.train(
        {"rule": "mlp", "params": params, "data": data, "epochs": 1, "initial_weights": weights}
    )
    assert (twin.loss, twin.summary["train_accuracy"]) == (run.loss, run.summary["train_accuracy"])
    assert twin.summary["train_loss"] == pytest.approx(run.summary["train_loss"], 1e-4)
    assert (np.diff(run.metrics["train_loss"]) <= 0).all()
    assert run.summary["train_accuracy"] > 0.9
    assert run.probe("lesion", layer="hidden2", shares=[0], repeats=1).table()[0]["score"] > 0.9


def test_with_no_hidden_units_it_finds_least_squares():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(30, 3))
    y = x @ [1, -2, 0.5] + 0.7 + rng.normal(0, 0.1, 30)
    run = train({"inputs": x.tolist(), "targets": y.tolist(), "task": "regression"}, 300, hidden=[])
    exact = np.linalg.lstsq(np.column_stack([x, np.ones(30)]), y)[0]
    np.testing.assert_allclose([*run.weights["W1"][0], *run.weights["b1"]], exact, atol=0.01)


def test_typed_data_may_be_of_any_size():
    x = np.linspace(-300, 500, 25)[:, None]
    data = {"inputs": x.tolist(), "targets": (9000 + x[:, 0] ** 2 / 50).tolist()}
    assert train(data | {"task": "regression"}, 200).summary["train_r2"] > 0.95


def test_hard_thresholds_learn_xor_and_then_stop():
    run = train({"dataset": "xor"}, None, activation="step", output_activation="step")
    assert (run.stop_reason, run.summary["train_accuracy"]) == ("settled", 1)


def test_only_the_named_arrays_evolve_from_another_runs():
    def lamprey(segments):
        return {"world": "lamprey", "settings": {"segments": segments, "frequencies": [1]}}

    one = train(lamprey(1), 20)
    assert not one.weights["W_head"].any()
    assert (one.weights["W_cross"] <= 0).all()
    assert ((one.weights["tau"] >= 0.0299) & (one.weights["tau"] <= 0.6001)).all()
    chain = train(lamprey(3), 10, from_run=one, evolve=["W_head"], founders=2)
    changed = [name for name, array in one.weights.items() if (chain.weights[name] != array).any()]
    assert changed == ["W_head"]


def test_children_have_the_mutations_and_the_crossover_that_are_asked_for():
    parents = np.float32([[0] * 500, [1] * 500])
    bounds = breeding.Bounds(np.full(500, -9), np.full(500, 9), np.ones(500))

    def born(**params):
        p = breeding.BreedingParams(**params)
        return breeding.children(parents, 400, p, bounds, np.random.default_rng(0))

    mutated = (born(mutations=4, crossover=0) % 1 != 0).sum(axis=1)
    assert (mutated.min(), mutated.mean()) == pytest.approx((1, 4), abs=0.05)
    mixed = born(mutations=1, crossover=0.5).round().std(axis=1) > 0.4
    assert mixed.mean() == pytest.approx(0.25, abs=0.06)  # half of the mates are the same parent


def test_with_input_noise_the_loss_is_on_this_generations_noise():
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(9, 3)), rng.normal(size=(9, 2))
    data = {"inputs": x.tolist(), "targets": t.tolist(), "task": "regression"}
    spec = {"rule": "evolution", "params": {"hidden": []}, "data": data, "input_noise": 1}
    run = hebblab.train(spec | {"epochs": 40, "seed": 3})
    for epoch in (20, 30, 40):
        noise = chance.generator(3, chance.Purpose.INPUT_NOISE, epoch - 1)
        noisy, net = x + noise.standard_normal(x.shape, np.float32), run.weights_at(epoch)
        loss = ((t - noisy @ net["W1"].T - net["b1"]) ** 2).sum(axis=1).mean() / 2
        assert run.metrics["train_loss"][epoch - 1] == pytest.approx(loss, rel=1e-4)


def test_episodes_of_two_networks_can_be_played_in_turn():
    runs = [train({"world": "rhythm"}, epochs, population=4) for epochs in (0, 5)]
    rule, states = runs[0].plan.rule, [run.checkpoint.served for run in runs]
    episodes = [played(rule, state, runs[0].plan.data.material(), 0) for state in states]
    actions = np.array([[a.action, b.action] for a, b in zip(*episodes, strict=True)])
    for k, run in enumerate(runs):
        np.testing.assert_allclose(actions[:, k], run.predict([[[0]] * 500])["outputs"][0])


def test_the_drawing_of_a_recurrent_network_has_only_connections():
    run = train({"world": "lamprey"}, 0, population=2, founders=2)
    figure = run.figure("network")
    assert {entry.split("[")[0] for entry in columns(figure, "between")[0]} == {"W", "W_in"}
    assert "leaves out W_cross, W_head, W_tail" in figure["description"]
