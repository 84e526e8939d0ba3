"""The plugin contract fits rules that grow, that learn in one shot, and that act."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.neighbors import NearestCentroid

from hebblab.errors import BadInput
from hebblab.plugin import Params, Problem, World
from hebblab.registry import Registry, installed
from hebblab.training.loop import Loop, joined
from support.labs import PLUGINS
from support.specs import train

FAR_APART = [[0, 0], [0.1, 0], [5, 5], [5, 5.1], [-5, 5], [-5.1, 5]]


def test_a_rule_may_grow():
    result = train({"rule": "leader", "data": {"inputs": FAR_APART}, "seed": 1})
    assert result.weights["W"].shape == (3, 2)
    assert list(result.metrics["units"]) == [3] * 5
    winners = result.predict(FAR_APART)["predictions"]
    assert winners[::2] == winners[1::2]
    assert len(set(winners)) == 3
    assert result.summary["quantization_error"] == pytest.approx(0.05, abs=1e-5)


def test_a_grown_network_goes_on_growing_from_another_run():
    first = train({"rule": "leader", "data": {"inputs": FAR_APART[:4]}})
    second = train({"rule": "leader", "data": {"inputs": FAR_APART[4:]}}, from_run=first)
    np.testing.assert_array_equal(second.weights["W"][:2], first.weights["W"])
    assert len(second.weights["W"]) == 3


def test_a_growing_layer_may_not_be_typed_in_past_its_limit():
    spec = {"rule": "leader", "params": {"most": 2}, "data": {"inputs": FAR_APART}}
    with pytest.raises(BadInput, match=r"initial_weights\.W: W must be 2 × 2"):
        train(spec | {"initial_weights": {"W": FAR_APART}})


def test_a_one_shot_rule_has_one_epoch():
    data = {"dataset": "wine", "test": 0, "scale": "none"}
    result = train({"rule": "centroids", "data": data, "epochs": 50})
    assert (result.epoch, result.stop_reason) == (1, "settled")
    inputs, labels = load_wine(return_X_y=True)
    peer = NearestCentroid().fit(inputs, labels)
    np.testing.assert_allclose(result.weights["W"], peer.centroids_, rtol=1e-5)
    assert result.summary["train_accuracy"] == pytest.approx(peer.score(inputs, labels))


class Drift(World):
    """A point that runs away from 0 unless it is pushed back. The best gain is −1.2."""

    observations, actions, steps = ["place"], ["push"], 10

    def reset(self, rng):
        self.place = rng.uniform(0.5, 1, 1).astype(np.float32)
        return self.place

    def step(self, action):
        self.place = 1.2 * self.place + action
        return self.place, -float(self.place[0] ** 2), False


def test_a_rule_may_act_in_a_closed_loop():
    rule = installed(PLUGINS)["hill_climber"].rule(Params(), Problem("control", "none"))
    loop, stretches = Loop(rule, Drift(Params()), epochs=200, seed=3), []
    while not loop.progress.stop_reason:
        stretches.append(loop.advance())
    assert loop.state["W"].item() == pytest.approx(-1.2, abs=0.02)
    assert len(joined(stretches)["train_loss"]) == 200


def test_a_broken_plugin_is_named_and_the_rest_load(tmp_path):
    (tmp_path / "broken.py").write_text("import no_such_module")
    toys = (PLUGINS / "toys.py").read_text()
    (tmp_path / "clash.py").write_text(toys.replace('"leader"', '"mlp"'))
    (tmp_path / "toys.py").write_text(toys)
    registry = Registry(tmp_path)
    assert set(registry.problems) == {"broken.py", "clash.py"}
    assert registry["mlp"].plugin == "hebblab.plugins.mlp"
    assert registry["leader"].plugin == "toys.py"
    with pytest.raises(BadInput, match=r"broken\.py did not load .*no_such_module"):
        registry["mine"]
