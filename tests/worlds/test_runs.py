"""Runs in worlds: their specs, scores, checkpoints, figures and studies."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

import hebblab
from hebblab import drawing
from hebblab.cli import main
from hebblab.errors import BadInput
from hebblab.registry import Registry, installed
from hebblab.studies.verifying import verify
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.local import Files
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec
from support.charts import columns

EXAMPLE = Path(__file__).parents[2] / "examples/gymnasium"
POLE = {"world": "pole", "settings": {"steps": 60}, "episodes": 3}
SPEC = {"rule": "evolution", "params": {"population": 9}, "data": POLE, "epochs": 4, "seed": 2}
STILL = """
import numpy as np
from hebblab.plugin import World, hookimpl

class Still(World):
    name, observations, actions, steps = "still", [], ["a"], 2
    def reset(self, rng):
        return np.zeros(0, np.float32)
    def step(self, action):
        return np.zeros(0, np.float32), -abs(action[0] - 0.5), False
"""
HOOK = "@hookimpl\ndef hebblab_worlds():\n    return [Still]\n"


@pytest.fixture(scope="module")
def run():
    return hebblab.train(SPEC)


def test_a_resolved_spec_has_the_worlds_defaults_and_repeats(run):
    assert run.spec["data"]["settings"]["degrees"] == 12
    assert (run.spec["params"]["units"], run.spec["params"]["tau"]) == (3, [0.02, 0.2])
    again = hebblab.train(run.spec)
    assert (again.summary, again.provenance["data_hash"]) == (
        run.summary,
        run.provenance["data_hash"],
    )
    np.testing.assert_equal(run.weights_at(4), run.weights)


def test_the_score_is_the_mean_of_the_test_episodes():
    # Pushed right from rest, Gymnasium's cart loses its pole in the ninth step.
    data = {"world": "pole", "settings": {"start": 0}, "episodes": 3}
    run = hebblab.train({"rule": "actor_critic", "data": data, "epochs": 0})
    assert run.summary == {"test_reward": 8, "balanced": 0}


@pytest.mark.parametrize(
    ("changes", "field", "remedy"),
    [
        ({"data": {"world": "pol"}}, "data.world", "Did you mean 'pole'"),
        ({"data": POLE | {"settings": {"step": 5}}}, "data.settings.step", "'steps'"),
        ({"data": POLE | {"settings": {"steps": 0}}}, "data.settings.steps", "got 0"),
        ({"data": POLE | {"settings": {"steps": 10**6}}}, "data.episodes", "fewer episodes"),
        ({"data": POLE | {"test": 0.2}}, "data", "`test` means nothing"),
        ({"data": POLE | {"dataset": "iris"}}, "data", "exactly one"),
        ({"data": {"dataset": "iris", "settings": {}}}, "data", "only to a `world`"),
        ({"data": {"dataset": "iris", "task": "control"}}, "data", "in a world"),
        ({"rule": "mlp", "params": {}}, "data.world", "such as evolution"),
        ({"rule": "actor_critic", "params": {}, "data": {"dataset": "iris"}}, "data", "`world`"),
        ({"stop": {"patience": 3}}, "stop.patience", "stop.stalled"),
        ({"stop": {"accuracy": 0.9}}, "stop.accuracy", "stop.loss"),
        ({"input_noise": 0.1}, "input_noise", "a world has none"),
        ({"params": {"hidden": [3]}}, "params.hidden", "on data"),
        ({"params": {"units": 3}, "data": {"dataset": "iris"}}, "params.units", "in a world"),
        ({"params": {"mirrored": True}}, "params.motors", "cannot drive 1 actions"),
        ({"params": {"init": "ring"}}, "params.init", "needs `mirrored`"),
        ({"params": {"tau": [2, 1]}}, "params.tau", "least first"),
        ({"params": {"evolve": ["w"]}}, "params.evolve", "W_in"),
        ({"rule": "actor_critic", "params": {"cuts": [[0]]}}, "params.cuts", "one for each"),
        ({"rule": "actor_critic", "params": {"cuts": [[1, 0]] * 4}}, "params.cuts", "in order"),
        ({"rule": "actor_critic", "params": {"cuts": None, "parts": 20}}, "params.parts", "boxes"),
        ({"rule": "actor_critic", "params": {"parts": 3}}, "params.parts", "`cuts: null`"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_remedy(changes, field, remedy):
    with pytest.raises(BadInput) as refusal:
        hebblab.train(SPEC | changes)
    assert (refusal.value.field, remedy in refusal.value.message) == (field, True), refusal.value


def test_runs_on_data_and_in_worlds_do_not_continue_each_other(run):
    on_data = {"rule": "evolution", "data": {"dataset": "xor"}, "epochs": 1}
    with pytest.raises(BadInput, match="was in a world"):
        hebblab.train(on_data, from_run=run)
    with pytest.raises(BadInput, match="learnt from data"):
        hebblab.train(SPEC, from_run=hebblab.train(on_data))


def test_a_run_resumes_unless_its_worlds_code_has_changed(tmp_path):
    def training(folder, code):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "still.py").write_text(code)
        spec = RunSpec.model_validate(SPEC | {"data": {"world": "still"}})
        return Training(Files(Registry(tmp_path / folder)).plan(spec))

    first = training("a", STILL + HOOK)
    first.loop.advance()
    saved = Checkpoint.from_bytes(first.checkpoint().to_bytes())
    same, changed = training("b", STILL + HOOK), training("c", STILL.replace("0.5", "0.6") + HOOK)
    same.resume(saved)
    changed.resume(saved)
    assert (same.loop.progress.epoch, changed.loop.progress.epoch) == (1, 0)
    assert "the world's changed" in changed.notices[0]


def test_a_plugin_that_misdeclares_a_world_is_named(tmp_path):
    (tmp_path / "unhooked.py").write_text(STILL)
    (tmp_path / "clash.py").write_text(STILL.replace('"still"', '"pole"') + HOOK)
    problems = Registry(tmp_path).problems
    assert "hebblab_worlds" in problems["unhooked.py"]
    assert "already a world called 'pole'" in problems["clash.py"]


def still(folder, code, **changes):
    (folder / "still.py").write_text(code + HOOK)
    return hebblab.train(SPEC | {"data": {"world": "still"}} | changes, plugins_dir=folder)


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        (["observations = ['x', 'y']"], r"a row of 2, but one gave the shape \(0,\)"),
        (["script = lambda self: np.zeros((2, 3))"], r"Still.script .* \(2, 0\), but"),
        (
            ["script = lambda self: np.zeros((2, 0))", "rewards = lambda self, a: a.sum()"],
            r"Still.rewards .* \(9,\), but gave \(1,\)",
        ),
        (
            ["copies = lambda self, rng, n: Copies(None, None, np.zeros((1, n), np.float32))"],
            r"Still.copies .* but gave \(1, 9\)",
        ),
    ],
)
def test_a_world_whose_arrays_have_the_wrong_shape_is_told_so(tmp_path, methods, fault):
    code = STILL.replace("import World", "import Copies, World")
    with pytest.raises(TypeError, match=fault):
        still(tmp_path, code + "".join(f"    {method}\n" for method in methods))


def test_a_world_without_its_library_is_refused(tmp_path):
    with pytest.raises(BadInput, match="needs the library absent-physics"):
        still(tmp_path, STILL + "    libraries = ('absent-physics',)\n")


def test_a_world_may_reuse_the_array_of_its_observations(tmp_path):
    counting = """
    observations, steps = ["count"], 4
    def reset(self, rng):
        self.count = np.zeros(1, np.float32)
        return self.count
    def step(self, action):
        self.count += 1
        return self.count, 0, False
"""
    run = still(tmp_path, STILL + counting, rule="actor_critic", params={"parts": 2})
    assert run.spec["params"]["cuts"] == [[1.5]]
    assert columns(run.figure("behaviour"), "value")[0].tolist() == [0, 1, 2, 3]


def test_long_episodes_are_tested_as_often_as_fits():
    data = {"world": "pole", "settings": {"steps": 600_000}}
    run = hebblab.train({"rule": "actor_critic", "data": data, "epochs": 0})
    assert run.spec["data"]["episodes"] == 3


def test_the_figures_replay_the_episode_that_was_scored():
    run = hebblab.train(SPEC | {"data": POLE | {"episodes": 1}})
    behaviour = run.figure("behaviour")
    seen = np.column_stack([columns(behaviour, "value", index=k)[0] for k in range(4)])
    [actions] = columns(behaviour, "value", index=4)
    assert len(actions) == min(run.summary["test_reward"] + 1, 60)
    [predicted] = run.predict([seen.tolist()])["predictions"]
    np.testing.assert_allclose(np.ravel(predicted), actions, atol=2e-3)
    # The path is the activations' projection, so no step along it is longer than theirs.
    y = columns(run.figure("activations"), "value")[0].reshape(3, -1).T
    *path, step = columns(run.figure("state_space"), "x", "y", "step")
    path = np.column_stack(path)[np.unique(step, return_index=True)[1]]
    moved, drawn = (np.linalg.norm(np.diff(points, axis=0), axis=1) for points in (y, path))
    assert (drawn <= moved + 1e-4).all()
    assert drawn.sum() > moved.sum() / 2
    animation = run.figure("animation")
    frame, part, x, height = columns(animation, "frame", "part", "x", "y")
    foot, tip = np.column_stack([x, height])[(frame == 1) & (part == "pole")]
    assert (foot[0], np.arctan2(*tip - foot)) == pytest.approx(seen[3, [0, 2]], abs=1e-3)
    frames = drawing.rendered(animation, "svg").count(b" s</text>")
    assert frames == min(12, frame.max() + 1)


@pytest.mark.parametrize(
    "data",
    [
        {"world": "lamprey", "settings": {"segments": 6, "frequencies": [1]}},
        {"world": "biped", "settings": {"seconds": 1}},
    ],
    ids=lambda data: data["world"],
)
def test_each_body_is_drawn(data):
    run = hebblab.train(SPEC | {"params": {"population": 2, "founders": 2}, "data": data})
    for name in ("behaviour", "animation", "weights"):
        svg = drawing.rendered(run.figure(name), "svg")
        assert (b"role-mark" in svg, b"NaN" in svg) == (True, False), name


def test_a_study_compares_rewards_and_its_bundle_verifies(tmp_path):
    base = {key: value for key, value in SPEC.items() if key != "seed"}
    conditions = {"genes": {}, "critic": {"rule": "actor_critic"}}
    study = hebblab.study({"base": base, "conditions": conditions, "seeds": 2})
    comparison = study.comparison()
    rewards = [run.summary["test_reward"] for run in study.runs if run.condition == "genes"]
    assert comparison["metric"] == "test_reward"
    assert comparison["conditions"][0]["mean"] == pytest.approx(np.mean(rewards))
    study.export("bundle.zip", tmp_path / "bundle.zip")
    verdicts = verify(hebblab.open_bundle(tmp_path / "bundle.zip"))
    assert [one.verdict for one in verdicts] == ["identical"] * 4


def test_a_condition_in_another_world_leaves_the_settings_behind():
    base = {"rule": "evolution", "data": POLE, "epochs": 1}
    study = hebblab.study({"base": base, "grid": {"data.world": ["pole", "rhythm"]}, "seeds": 1})
    assert [run.spec["data"]["episodes"] for run in study.runs] == [3, 1]


def test_a_lab_lists_worlds_and_runs_them_as_this_process_does(me, run):
    assert me.worlds() == sorted(
        (one.described() for one in installed().worlds.values()), key=lambda one: one["name"]
    )
    assert "Did you mean 'pole'" in me.http.get("/worlds/pol").json()["detail"]
    assert "Settings.pole" in me.http.get("/openapi.json").json()["components"]["schemas"]
    stored = me.train(SPEC)
    assert stored.summary == run.summary
    assert stored.figure("animation") == run.figure("animation")
    assert stored.predict([[[0, 0, 0.1, 0]]]) == run.predict([[[0, 0, 0.1, 0]]])
    further = stored.continued(epochs=0, data=POLE).wait()
    np.testing.assert_equal(further.weights(), run.weights)


def test_the_command_describes_a_world(tmp_path):
    def said(*arguments):
        env = {"HOME": str(tmp_path), "HEBBLAB_URL": None}
        return CliRunner(env=env).invoke(main, ["worlds", *arguments]).output

    assert [one["name"] for one in json.loads(said("--json"))] == list(installed().worlds)
    assert "half_length" in said("pole")


def test_the_gymnasium_example_learns_and_takes_other_kinds_of_action():
    spec = YAML(typ="safe").load(EXAMPLE / "spec.yaml") | {"epochs": 60}
    assert hebblab.train(spec, plugins_dir=EXAMPLE).summary["test_reward"] > 100

    def within(environment):
        data = {"world": "gymnasium", "settings": {"environment": environment}, "episodes": 1}
        changes = {"params": {"population": 2, "episodes": 1}, "data": data, "epochs": 1}
        return hebblab.train(SPEC | changes, plugins_dir=EXAMPLE)

    assert within("MountainCar-v0").weights["gain"].shape == (3,)
    assert within("Pendulum-v1").summary["test_reward"] < 0
    with pytest.raises(BadInput, match="Did you mean 'CartPole-v1'"):
        within("Cartpole-v1")


def test_the_manuals_world_can_be_learnt(tmp_path):
    manual = (EXAMPLE.parents[1] / "docs/worlds.md").read_text()
    (tmp_path / "thermostat.py").write_text(manual.partition("```py\n")[2].partition("```")[0])
    spec = {"rule": "actor_critic", "data": {"world": "thermostat"}, "seed": 0}
    before, after = (hebblab.train(spec | {"epochs": n}, plugins_dir=tmp_path) for n in (0, 100))
    assert after.summary["test_reward"] > before.summary["test_reward"] / 3
