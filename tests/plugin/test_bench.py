"""The benchmark gives every rule the same chance, and reports what happened."""

import hashlib
import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import hebblab
from hebblab.bench import bench
from hebblab.bench.entries import CANDIDATES, EPOCHS, candidates
from hebblab.bench.report import report
from hebblab.bench.tasks import TASKS, VERSION
from hebblab.cli import main
from hebblab.errors import BadInput
from hebblab.registry import installed
from hebblab.scaffold import write_package
from support.labs import PLUGINS

RIVALS = """
from hebblab.plugin import BadInput, Review

class Twin(MineRule):
    name = "twin"

class Boaster(MineRule):
    name = "boaster"
    def predict(self, state, data):
        return -super().predict(state, data)
    def review(self, state, data):
        return Review({"test_accuracy": 1, "validation_accuracy": 1, "test_score": 1})

class Fragile(MineRule):
    name = "fragile"
    def train_epoch(self, state, data, epoch):
        if epoch.seed == 0:
            raise ValueError("unlucky")
        loss = super().train_epoch(state, data, epoch)
        return np.nan if self.params.learning_rate > 0.1 else loss

class Choosy(MineRule):
    name = "choosy"
    target_kinds = ("units",)

@hookimpl
def hebblab_rules():
    return [MineRule, Twin, Boaster, Fragile, Choosy]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    file = write_package("mine", "classification", tmp_path_factory.mktemp("rivals"))[0]
    file.write_text(file.read_text().replace("epochs = 30", "epochs = 3") + RIVALS)
    return file.parent


@pytest.fixture(scope="module")
def result(folder):
    rivals = ["twin", "boaster", "fragile", "choosy", "perceptron"]
    return bench("mine", against=rivals, tasks=["iris"], plugins_dir=folder)


def rows(result):
    return {row["rule"]: row for row in result["tasks"][0]["rules"]}


def test_each_seeds_validation_data_choose_the_run_whose_test_score_counts(result, folder):
    def scores(seed, rate):
        data = {"dataset": "iris", "test": 0.25, "validation": 0.25}
        spec = {"rule": "mine", "params": {"learning_rate": rate}, "data": data, "seed": seed}
        summary = hebblab.train(spec, plugins_dir=folder).summary
        return summary["validation_accuracy"], summary["test_accuracy"]

    table = np.array([[scores(seed, rate) for rate in (0.05, 0.2, 0.0125)] for seed in range(5)])
    wanted = table[range(5), table[:, :, 0].argmax(axis=1), 1]
    assert (wanted < table[:, :, 1].max(axis=1)).any(), "or choosing on test data would pass too"
    mine = rows(result)["mine"]
    assert [run["test_score"] for run in mine["chosen"]] == list(wanted)
    half = stats.t.ppf(0.975, 4) * wanted.std(ddof=1) * np.sqrt(1 / 5 + 38 / 74)
    assert mine["ci"] == pytest.approx([wanted.mean() - half, wanted.mean() + half], abs=2e-3)


def test_all_have_the_same_splits_and_budget(result):
    mine, perceptron = rows(result)["mine"], rows(result)["perceptron"]
    splits = [[run["split_hash"] for run in row["chosen"]] for row in (mine, perceptron)]
    assert splits[0] == splits[1]
    assert len(set(splits[0])) == 5
    assert mine["runs"] == perceptron["runs"] == 5 * CANDIDATES
    assert perceptron["presentations"] <= 5 * CANDIDATES * EPOCHS * 76


def test_a_rule_cannot_report_its_own_score(result):
    assert rows(result)["boaster"]["mean"] < 0.2


def test_the_report_has_intervals_failures_refusals_and_verdicts(result):
    text = " ".join(report(result).split())
    mine, fragile = rows(result)["mine"], rows(result)["fragile"]
    assert f"mine {mine['mean']:.3f} ±{mine['ci'][1] - mine['mean']:.3f} 0/15" in text
    assert (fragile["n"], len(fragile["failures"])) == (4, 3 + 4)
    assert " 7/15 " in text
    assert "fragile on iris: ValueError: unlucky" in text
    assert "choosy refused 0/0" in text
    assert "iris: better than boaster; no detectable difference from twin, fragile" in text


def test_a_rule_that_refuses_a_task_is_compared_with_nothing(folder):
    result = bench("choosy", against=["mine"], tasks=["iris"], seeds=2, plugins_dir=folder)
    assert "no rule could be compared with choosy" in report(result)


def test_candidates_are_declared_ones_then_other_rates_within_their_bounds(tmp_path):
    write_package("mine", "clustering", tmp_path)

    class Tuned(installed(tmp_path)["mine"].rule):
        tuning = ({"units": 6}, {"units": 2}, {"units": 0})

    found = list(candidates(Tuned, {"units": 6, "learning_rate": 0.4}))
    assert found == [{"units": 2}, {"learning_rate": 0.1}, {"learning_rate": 0.025}]


@pytest.mark.parametrize(
    ("kind", "task", "least"),
    [
        ("regression", "friedman", 0.4),
        ("clustering", "glyphs", 0.6),
        ("memory", "light", 0.9),
        ("sequence", "syllables", 0.6),
        ("sequence", "wave", 0.3),
    ],
)
def test_each_kind_has_tasks_that_its_template_can_learn(kind, task, least, tmp_path):
    write_package("mine", kind, tmp_path)
    result = bench("mine", against=["mine"], tasks=[task], seeds=2, plugins_dir=tmp_path)
    assert least < rows(result)["mine"]["mean"] <= 1
    assert rows(result)["mine"]["failures"] == ()


@pytest.mark.parametrize(("name", "task"), [("oja", "flattened_blobs"), ("bam", "few_pairs")])
def test_a_kind_with_no_template_has_tasks_that_a_built_in_rule_can_learn(name, task):
    row = rows(bench(name, against=[name], tasks=[task], seeds=2))[name]
    assert row["n"] == 2
    assert 0.9 < row["mean"] <= 1


def test_a_memory_that_returns_its_cue_scores_only_what_the_noise_leaves(tmp_path):
    file = write_package("echo", "memory", tmp_path)[0]
    file.write_text(file.read_text().replace("range(self.params.sweeps)", "()"))
    result = bench("echo", tasks=["light"], plugins_dir=tmp_path)
    assert rows(result)["echo"]["mean"] == pytest.approx(0.75, abs=0.01)
    assert "worse than" in report(result)
    assert "hopfield" in rows(result)


def test_the_command_gives_the_same_result_in_two_processes(result, folder):
    command = "plugin bench mine --against perceptron --task iris --workers 2 --json"
    done = CliRunner().invoke(main, [*command.split(), "--plugins-dir", str(folder)])
    for name, row in rows(json.loads(done.stdout)).items():
        assert row["chosen"] == rows(result)[name]["chosen"]


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("hill_climber", {}, "hill_climber does control. There are benchmarks for"),
        ("leader", {"kind": "memory"}, "leader does clustering"),
        ("leader", {"against": ["mlp"]}, "--against: 'mlp' is not of this kind"),
        ("leader", {"tasks": ["blob"]}, "Did you mean 'blobs'"),
    ],
)
def test_what_cannot_be_benchmarked_is_refused(name, options, complaint):
    with pytest.raises(BadInput, match=complaint):
        bench(name, plugins_dir=PLUGINS, **options)


def test_the_tasks_change_only_with_the_version():
    whole = [CANDIDATES, EPOCHS]
    for exercise in (exercise for tasks in TASKS.values() for exercise in tasks.values()):
        data = exercise.data()
        if isinstance(name := data.get("dataset"), str):
            whole.append(installed().dataset(name).hash)
        whole += [exercise.measure, data, exercise.draw and exercise.held_out("test", 1)]
    digest = hashlib.sha256(json.dumps(whole, default=np.ndarray.tolist).encode()).hexdigest()
    assert (VERSION, digest[:12]) == (1, "b0865f2c7506")
