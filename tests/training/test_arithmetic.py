"""A replayed run's updates, against textbook calculations and against the run itself."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput, Conflict, TooLarge
from hebblab.registry import installed
from hebblab.training.replaying import History, state_at
from support.learning import FUNCTIONS, worked_example


def by_hand(rule, inputs, targets=None, weights=None, epochs=1, task=None, **params):
    """Every update of a run on typed-in patterns, in their order."""
    data = {"inputs": inputs, "targets": targets, "task": task}
    ordered = {} if rule in ("hebb", "hopfield", "bam") else {"shuffle": False}
    spec = {"rule": rule, "params": params | ordered, "data": data, "epochs": epochs}
    run = hebblab.train(spec | {"initial_weights": weights or {}})
    return run.arithmetic(count=1000)["updates"]


def near(found, expected):
    np.testing.assert_allclose(np.squeeze(found), np.squeeze(expected), atol=1e-4)


def rows(targets):
    return np.reshape(targets, (len(targets), -1)).tolist()


def with_bias(update):
    return np.column_stack([update["weights"]["W"], update["weights"]["b"]])


@pytest.mark.parametrize("variant", ["plain", "pocket", "averaged"])
@pytest.mark.parametrize("name", ["test_problem", "orange_apple", "four_points", "four_classes"])
def test_hagans_perceptrons(shared, name, variant):
    given, expected = worked_example(shared, f"hagan_perceptron_{name}")
    first = {"W": given["initial_W"], "b": given["initial_b"]}
    settings = {"bias": name != "test_problem", "variant": variant}
    updates = by_hand("perceptron", given["inputs"], rows(given["targets"]), first, 9, **settings)
    assert len(updates) == len(given["inputs"]) * expected["epochs_including_clean_one"]
    changing = [u for u in updates if np.any(u["values"]["errors"])]
    for update, after in zip(changing, expected["after_each_change"], strict=True):
        (W, b), values = update["weights"].values(), update["values"]
        near(W, after["W"])
        near(b, after["b"])
        near(next(iter(update["changes"].values())), np.outer(values["errors"], values["inputs"]))
    near(updates[0]["values"]["nets"], np.dot(first["W"], given["inputs"][0]) + first["b"])


@pytest.mark.parametrize("name", ["binary", "bipolar"])
def test_fausetts_perceptrons(shared, name):
    given, expected = worked_example(shared, f"fausett_perceptron_and_{name}")
    targets = rows(given["targets"])
    updates = by_hand("perceptron", given["inputs"], targets, epochs=20, margin=given["theta"])
    near([with_bias(u) for u in updates[3::4]], expected["w1_w2_b_after_each_epoch"])


def test_lms(shared):
    given, expected = worked_example(shared, "hagan_lms_orange_apple")
    settings = {"learning_rate": 2 * given["alpha"], "bias": False, "task": "regression"}
    updates = by_hand("widrow_hoff", given["inputs"], given["targets"], epochs=100, **settings)
    near([u["weights"]["W"] for u in updates[:3]], expected["W_after_steps_1_2_3"])
    near(updates[199]["weights"]["W"], expected["W_after_200_steps"])
    near([u["values"]["errors"] for u in updates[:2]], [-1, 1.4])


def test_hagans_backpropagation(shared):
    given, expected = worked_example(shared, "hagan_backprop_1_2_1")
    first = {name: given[name] for name in ("W1", "b1", "W2", "b2")}
    settings = {"hidden": [2], "learning_rate": 2 * given["learning_rate"], "task": "regression"}
    (update,) = by_hand("mlp", [[given["p"]]], [given["target"]], first, **settings)
    values = update["values"]
    near(values["hidden1_nets"], [-0.75, -0.54])
    near(values["hidden1_outputs"], expected["hidden"])
    near([values["outputs"], values["errors"]], [expected["output"], expected["error"]])
    # Hagan's sensitivity is ∂e²/∂n, and our delta is −∂(½e²)/∂n.
    near(values["deltas"], expected["sensitivity_output"] / -2)
    near(values["hidden1_deltas"], np.divide(expected["sensitivity_hidden"], -2))
    for name in first:
        near(update["weights"][name], expected[f"new_{name}"])


def test_mazurs_backpropagation(shared):
    given, expected = worked_example(shared, "mazur_backprop_2_2_2")
    first = {name: given[name] for name in ("W1", "b1", "W2", "b2")}
    settings = {"hidden": [2], "learning_rate": 0.5, "bias": False, "output_activation": "logsig"}
    (update,) = by_hand("mlp", [given["x"]], [given["targets"]], first, **settings)
    near(update["values"]["hidden1_outputs"], expected["hidden"])
    near(update["values"]["outputs"], expected["outputs"])
    near(update["weights"]["W1"], expected["new_W1"])
    near(update["weights"]["W2"], expected["new_W2"])
    trained = np.subtract(expected["if_biases_train_new_b1"], given["b1"])
    near(update["values"]["hidden1_deltas"], trained / 0.5)
    assert update["changes"]["b1"] == [0, 0]


def test_a_competitive_step(shared):
    given, expected = worked_example(shared, "hagan_competitive_step")
    first = {"W": given["initial_W"]}
    (update,) = by_hand("competitive", [given["p"]], None, first, units=3, learning_rate=0.5)
    assert update["values"]["nearest"] == expected["winner_index"]
    near(update["weights"]["W"][1], expected["new_winner_weights"])


def test_kohonens_map(shared):
    given, expected = worked_example(shared, "fausett_kohonen_four_vectors")
    settings = {"rows": 1, "cols": 2, "radius": 0, "learning_rate": 0.6, "schedule": "constant"}
    updates = by_hand("som", given["inputs"], None, {"W": given["initial_W"]}, **settings)
    near(updates[0]["values"]["squared_distances"], expected["first_squared_distances"])
    assert [u["values"]["nearest"] for u in updates] == expected["winner_indices_epoch_1"]
    near(updates[3]["weights"]["W"], expected["W_after_epoch_1"])


def test_fausetts_hebb_rule(shared):
    given, expected = worked_example(shared, "fausett_hebb_and")
    updates = by_hand("hebb", given["inputs"], rows(given["targets"]), bias=True)
    near([with_bias(u) for u in updates], expected["w1_w2_b_after_each"])


def test_fausetts_madaline(shared):
    given, expected = worked_example(shared, "fausett_madaline_xor")
    hidden = np.array(given["initial_hidden"])
    first = {"W": hidden[:, :2].tolist(), "b": hidden[:, 2].tolist()}
    settings = {"hidden": 2, "vote": "or", "learning_rate": given["alpha"]}
    updates = by_hand("madaline", given["inputs"], rows(given["targets"]), first, 9, **settings)
    near(updates[0]["values"]["hidden_nets"], [0.55, 0.45])
    near(with_bias(updates[0]), expected["after_first_pattern"])
    near(with_bias(updates[-1]), expected["final"])
    assert updates[-1]["epoch"] == expected["epochs_including_clean_one"]


def test_fausetts_lvq(shared):
    given, expected = worked_example(shared, "fausett_lvq")
    settings = {"weights": {"W": given["prototypes"]}, "units": 2, "learning_rate": given["alpha"]}
    updates = by_hand("lvq", given["inputs"], given["classes"], **settings)
    near([u["weights"]["W"] for u in updates], expected["prototypes_after_each"])


def test_hagans_lvq(shared):
    given, expected = worked_example(shared, "hagan_lvq_step")
    settings = {"weights": {"W": given["prototypes"]}, "units": 4, "learning_rate": given["alpha"]}
    update = by_hand("lvq", [given["x"], [0, 0]], [given["x_class"], 1], **settings)[0]
    near(update["values"]["distances"], expected["distances"])
    assert update["values"]["nearest"] == expected["winner_index"]
    near(update["weights"]["W"][2], expected["new_winner_weights"])


@pytest.mark.parametrize("vigilance", ["0_4", "0_7"])
def test_fausetts_art1(shared, vigilance):
    given, expected = worked_example(shared, f"fausett_art1_vigilance_{vigilance}")
    first = {"W_up": [[given["initial_bottom_up"]] * 4] * 3, "W_down": [[1] * 4] * 3}
    updates = by_hand(
        "art1", given["inputs"], None, first, 2, units=3, vigilance=given["vigilance"]
    )
    clusters = expected["cluster_indices_epoch_1"] + expected["cluster_indices_epoch_2"]
    assert [u["values"]["resonating"] for u in updates] == [
        -1 if c is None else c for c in clusters
    ]
    near(updates[3]["weights"]["W_up"], expected["bottom_up_epoch_1"])
    near(updates[3]["weights"]["W_down"], expected["top_down_epoch_1"])


def test_fausetts_hopfield_weights(shared):
    given, expected = worked_example(shared, "fausett_hopfield")
    (update,) = by_hand("hopfield", [given["stored"]])
    near(update["changes"]["W"], np.divide(expected["W"], 4))


def test_ojas_rule():
    settings = {"components": 1, "learning_rate": 0.1, "centre": False}
    update = by_hand("oja", [[2, 1], [0, 3]], None, {"W": [0.6, 0.8]}, **settings)[0]
    near(update["values"]["outputs"], 2)
    near(update["changes"]["W"], [0.1 * 2 * (2 - 2 * 0.6), 0.1 * 2 * (1 - 2 * 0.8)])


def test_a_neural_gas_step():
    settings = {"units": 3, "learning_rate": 0.5, "reach": 2}
    (update,) = by_hand("neural_gas", [[0, 0]], None, {"W": [[3, 0], [0, 1], [-2, 0]]}, **settings)
    near(update["values"]["distances"], [3, 1, 2])
    near(update["changes"]["W"], [[-1.5 / np.e, 0], [0, -0.5], [np.exp(-0.5), 0]])


def test_elmans_steps_carry_the_context_and_reset_it():
    data = {"sequences": [list("abca"), list("cab")]}
    spec = {"rule": "elman", "params": {"hidden": 2, "learning_rate": 0.5}, "data": data}
    sheet = hebblab.train(spec | {"epochs": 3, "seed": 1}).arithmetic(epoch=2, count=5)
    w, last = sheet["weights"], None
    for update in sheet["updates"]:
        v = {name: np.array(value) for name, value in update["values"].items()}
        near(v["context"], [0, 0] if update["row"] in (1, 5) else last)
        last = np.tanh(w["W_in"] @ v["inputs"] + w["W_context"] @ v["context"] + w["b_hidden"])
        near(v["hidden_outputs"], last)
        near(np.tanh(v["hidden_nets"]), last)
        near(v["outputs"], FUNCTIONS["softmax"](w["W_out"] @ last + w["b_out"]))
        near(v["hidden_deltas"], (v["errors"] @ w["W_out"]) * (1 - last**2))
        near(update["changes"]["W_context"], 0.5 * np.outer(v["hidden_deltas"], v["context"]))
        w = update["weights"]


IRIS = {"dataset": "iris"}
BITS = {"inputs": np.random.default_rng(0).integers(2, size=(9, 14)).tolist()}
RUNS = [
    ("perceptron", {}, IRIS),
    ("widrow_hoff", {"schedule": "linear", "weight_decay": 0.1, "normalized": True}, IRIS),
    ("mlp", {"momentum": 0.9}, IRIS),
    ("mlp", {"hidden": [5, 7], "optimizer": "adam"}, IRIS),
    ("mlp", {"adaptation": "bold_driver", "learning_rate": 3.0, "momentum": 0.5}, IRIS),
    ("mlp", {"grow_until": 0, "grow_every": 1, "pseudo_items": 5}, IRIS),
    ("mlp", {"momentum": 0.5}, {"dataset": "digits"}),
    ("elman", {"adaptation": "bold_driver"}, {"sequences": [list("abcabd"), list("dcba")]}),
    ("competitive", {"conscience": True}, IRIS),
    ("som", {}, IRIS),
    ("hopfield", {"learning": "storkey"}, BITS),
    ("hebb", {"decay": 0.1, "centre": False}, IRIS),
    ("hebb", {}, BITS),
    ("bam", {}, BITS | {"targets": [row[:3] for row in BITS["inputs"]]}),
    ("oja", {}, IRIS),
    ("madaline", {"learning": "mr2"}, IRIS),
    ("lvq", {"learning": "lvq3"}, IRIS),
    ("neural_gas", {}, IRIS),
    ("neural_gas", {"growing": True, "insert_every": 30, "max_age": 5}, IRIS),
    ("art1", {}, BITS),
    ("fuzzy_art", {}, IRIS),
    ("artmap", {}, IRIS),
    ("cnn", {"batch_size": 1, "hidden": [], "adaptation": "bold_driver"}, IRIS),
]


@pytest.mark.parametrize(("rule", "params", "data"), RUNS)
def test_an_epochs_updates_lead_from_its_first_weights_to_its_last(rule, params, data):
    run = hebblab.train({"rule": rule, "params": params, "data": data, "epochs": 6, "seed": 3})
    np.testing.assert_equal(run.weights_at(run.epoch), run.weights)
    for epoch in {1, run.epoch}:
        sheet = run.arithmetic(epoch=epoch, count=2)
        for name, array in run.weights_at(epoch - 1).items():
            assert sheet["weights"][name] == array.tolist()
    if "adaptation" not in params and "pseudo_items" not in params:
        last = run.provenance["rows"]["train"]
        (update,) = run.arithmetic(epoch=run.epoch, first=last)["updates"]
        for name, array in run.weights.items():
            near(update["weights"][name], array)


def test_rows_are_the_datasets_own_and_noise_is_shown():
    spec = {"rule": "perceptron", "data": IRIS | {"scale": "none"}, "epochs": 2, "seed": 1}
    columns = installed().dataset("iris").columns[:4]
    table = np.column_stack([column.values for column in columns])
    for noise in 0, 0.5:
        updates = hebblab.train(spec | {"input_noise": noise}).arithmetic(count=240)["updates"]
        added = [u["values"]["inputs"] - table[u["row"] - 1] for u in updates]
        assert np.sqrt(np.mean(np.square(added))) == pytest.approx(noise, rel=0.1, abs=1e-6)
        assert [(u["epoch"], u["update"]) for u in updates[119:121]] == [(1, 120), (2, 1)]


def test_a_plugin_gets_it_with_no_code_of_its_own(tmp_path):
    template = files("hebblab.scaffold").joinpath("templates/classification.py").read_text()
    spec = {"rule": "rule_name", "data": IRIS, "epochs": 2, "seed": 1}
    template = template.replace("RULE_NAME", "rule_name")
    for folder, code in (
        ("a", template),
        ("b", template.replace("len(data)):", "len(data))[::-1]:")),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder}.py").write_text(code)
    update = hebblab.train(spec, plugins_dir=tmp_path / "a").arithmetic(epoch=2)["updates"][4]
    values = update["values"]
    near(update["changes"]["W"], 0.05 * np.outer(values["errors"], values["inputs"]))
    with pytest.raises(Conflict, match="in the order that it declares"):
        hebblab.train(spec, plugins_dir=tmp_path / "b").arithmetic()


@pytest.fixture(scope="module")
def run():
    return hebblab.train({"rule": "mlp", "data": IRIS, "epochs": 5, "seed": 1})


def test_an_earlier_epoch_keeps_the_whole_runs_schedule(run):
    stopped = hebblab.train(run.spec | {"stop": {"loss": float(run.metrics["train_loss"][1])}})
    assert stopped.epoch == 2
    np.testing.assert_equal(run.weights_at(2), stopped.weights)
    np.testing.assert_equal(run.weights_at(0), hebblab.train(run.spec | {"epochs": 0}).weights)


def test_a_replay_with_another_loss_refuses_and_names_the_cause(run):
    losses = run.metrics["train_loss"] * [1, 1, 1.001, 1, 1]
    provenance = run.provenance | {"source_hash": "older"}
    changed = replace(run, metrics={"train_loss": losses}, provenance=provenance)
    assert changed.arithmetic(epoch=2)["updates"]
    for ask in lambda: changed.arithmetic(epoch=3), lambda: changed.weights_at(5):
        with pytest.raises(Conflict, match=r"in epoch 3 its loss was .* code has changed"):
            ask()


def test_a_replay_gives_up_at_its_time_limit(run):
    history = History(run.metrics["train_loss"], run.provenance)
    with pytest.raises(TooLarge, match="would take over 0 s"):
        state_at(run.plan, history, 5, seconds=0)


@pytest.mark.parametrize(
    ("excerpt", "fault"),
    [
        ({"epoch": 6}, "epoch: this run has saved 5 epochs"),
        ({"first": 121}, "first: epoch 1 has 120 updates"),
        ({"count": 0}, "count"),
    ],
)
def test_a_stretch_outside_the_run_is_refused(run, excerpt, fault):
    with pytest.raises(BadInput, match=fault):
        run.arithmetic(**excerpt)


def test_a_large_network_is_shown_without_its_weights():
    spec = {"rule": "mlp", "params": {"hidden": [700, 700]}, "epochs": 1}
    run = hebblab.train(spec | {"data": {"inputs": [[0], [1], [2]], "targets": ["a", "b", "a"]}})
    with pytest.raises(TooLarge, match="only 1 of these updates fit"):
        run.arithmetic()
    assert [u["weights"] for u in run.arithmetic(weights=False)["updates"]] == [{}] * 3


@pytest.mark.parametrize(
    ("rule", "params"), [("mlp", {"batch_size": 8}), ("som", {"mode": "batch"}), ("rbf", {})]
)
def test_batches_have_earlier_weights_but_no_arithmetic(rule, params):
    run = hebblab.train({"rule": rule, "params": params, "data": IRIS, "epochs": 3})
    np.testing.assert_equal(run.weights_at(run.epoch), run.weights)
    with pytest.raises(Conflict, match="does not learn a pattern at a time"):
        run.arithmetic()


def test_the_updates_of_a_run_that_diverged_are_shown():
    spec = {"rule": "widrow_hoff", "params": {"learning_rate": 50}, "data": IRIS, "seed": 1}
    run = hebblab.train(spec)
    sizes = [np.abs(u["values"]["errors"]).max() for u in run.arithmetic(count=6)["updates"]]
    assert (run.status, sizes[0]) == ("diverged", 1)
    assert sizes[-1] > 1e6
