"""Figures of awkward names, of very small and very large runs, and of plugins."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import vl_convert
from click.testing import CliRunner

import hebblab
from hebblab import drawing
from hebblab.cli import main
from hebblab.errors import BadInput, NotFound
from hebblab.plugin import charts
from support.charts import columns, images, tables

POINTS = np.sort(np.random.default_rng(0).normal(size=(20, 3)), axis=0)
PLUGIN = """
import numpy as np
from hebblab.plugin import Figure, Rule, charts, hookimpl

class Mean(Rule):
    name, tasks, weights = "mean", ("clustering",), {"M": ("units", "inputs")}
    layers = {"units": 1}

    def start(self, data, rng):
        return {"M": data.inputs.mean(axis=0, keepdims=True)}

    def train_epoch(self, state, data, epoch):
        return 1.0

    def predict(self, state, data):
        return data.inputs @ state["M"].T

    def figures(self, scene):
        bars = {"data": charts.records(mean=scene.state["M"][0]), "mark": "bar"}
        return {
            "weights": Figure("Means", lambda: bars),
            "remote": Figure("Remote", lambda: {"layer": [{"data": {"url": "means.csv"}}]}),
        }

@hookimpl
def hebblab_rules():
    return [Mean]
"""


def every_figure(run):
    return {one["name"]: run.figure(one["name"]) for one in run.figures()}


def live_parts(part, key=""):
    """The strings of a compiled Vega spec that are evaluated, or looked up as fields."""
    if isinstance(part, str) and key in ("signal", "expr", "test", "update", "field", "as"):
        yield part
    elif isinstance(part, dict | list) and key != "values":
        for name, item in part.items() if isinstance(part, dict) else ((key, i) for i in part):
            yield from live_parts(item, name)


@pytest.mark.parametrize(
    ("rule", "params", "target"),
    [
        ("perceptron", {}, "kind"),
        ("widrow_hoff", {}, "ZZ\\ 'size'"),
        ("som", {"rows": 2, "cols": 3}, "kind"),
    ],
)
def test_names_and_labels_stay_text(tmp_path, rule, params, target):
    names, labels = ['ZZ "a.b[0]"\\', "ZZ <b>&\x01"], ["ZZ\\\" + '", "constructor", "ZZ" * 80]
    with (tmp_path / "d.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [[*names, "ZZ\\ 'size'", "kind"]]
            + [[k % 7 + 0.5, k % 5 * 0.3, k * k / 7, labels[k % 3]] for k in range(30)]
        )
    data = {"dataset": tmp_path / "d.csv", "target": target}
    header = hebblab.train({"rule": "competitive", "data": data, "epochs": 0}).spec["data"]
    data["features"] = header["features"][:2]
    run = hebblab.train({"rule": rule, "params": params, "data": data, "epochs": 2, "seed": 1})
    pictures = ""
    for spec in every_figure(run).values():
        assert [p for p in live_parts(vl_convert.vegalite_to_vega(spec)) if "ZZ" in p] == []
        pictures += drawing.rendered(spec, "svg").decode()
    assert "ZZ &lt;b&gt;&amp;" in pictures
    assert "<b>" not in pictures
    assert "\x01" not in pictures


@pytest.mark.parametrize(
    ("rule", "params", "data"),
    [
        ("som", {"rows": 1, "cols": 1}, {"inputs": [[2]]}),
        ("competitive", {"units": 2}, {"inputs": [[1, 1, 1], [1, 1, 1]]}),
        ("hopfield", {"recall": "synchronous"}, {"inputs": [[1, -1]]}),
        ("perceptron", {}, {"inputs": [[0], [1], [2]], "targets": [[0, 1], [1, 1], [1, 0]]}),
        ("widrow_hoff", {}, {"inputs": [[0, 0]], "targets": [0], "task": "regression"}),
        ("elman", {"hidden": 1}, {"sequences": [[[0.5, 1], [0.1, 2]]]}),
    ],
)
def test_the_smallest_runs_are_drawn(rule, params, data):
    run = hebblab.train({"rule": rule, "params": params, "data": data, "epochs": 2, "seed": 1})
    found = every_figure(run)
    assert len(found) >= 3
    for name, spec in found.items():
        json.dumps(spec, allow_nan=False)
        assert "NaN" not in drawing.rendered(spec, "svg").decode(), name


def test_large_data_and_networks_are_sampled_and_say_so():
    table = np.random.default_rng(0).normal(size=(30_000, 70))
    params = {"units": 100}
    run = hebblab.train(
        {"rule": "competitive", "params": params, "data": {"dataset": table}, "epochs": 1}
    )
    over, weights = run.figure("prototypes"), run.figure("weights")
    assert "1,500 of 30,000 rows" in over["description"]
    assert [*map(len, tables(over))] == [1500, 100]
    assert "64 × 64 of 100 × 70" in weights["vconcat"][0]["title"]["text"]


def test_a_large_picture_is_shrunk_by_means():
    picture = np.random.default_rng(0).random((50, 95, 3))
    [shown] = images(charts.pictures([picture], ["one"], ""))
    assert shown.shape == (25, 48)
    assert [shown[1, 2], shown[0, -1]] == pytest.approx(
        [picture[2:4, 4:6].mean(), picture[:2, -1].mean()]
    )


def test_a_diverged_run_has_only_its_curve():
    data = {"inputs": [[1], [2]], "targets": [1, 2], "task": "regression"}
    run = hebblab.train({"rule": "widrow_hoff", "params": {"learning_rate": 1.2}, "data": data})
    assert [*every_figure(run)] == ["learning_curve"]
    with pytest.raises(NotFound, match="Choose from learning_curve"):
        run.figure("fit")


def test_a_plugin_gets_figures_and_adds_its_own(tmp_path):
    (tmp_path / "mean.py").write_text(PLUGIN)
    spec = {"rule": "mean", "data": {"inputs": [[1, 10], [2, 40]]}}
    run = hebblab.train(spec, plugins_dir=tmp_path)
    assert [f["name"] for f in run.figures()] == [
        "learning_curve",
        "network",
        "prototypes",
        "weights",
        "remote",
    ]
    assert columns(run.figure("prototypes"), "x", "y", "unit") == [1.5, 25, 0]
    assert columns(run.figure("weights"), "mean")[0].tolist() == [1.5, 25]
    with pytest.raises(ValueError, match="has 'url'"):
        run.figure("remote")


def test_a_theme_changes_only_the_config():
    run = hebblab.train({"rule": "perceptron", "data": {"dataset": "or"}, "seed": 1})
    light, dark = run.figure("boundary"), run.figure("boundary", "dark")
    assert light.pop("config")["background"] != dark.pop("config")["background"]
    assert light == dark
    assert "#" not in json.dumps(light)
    with pytest.raises(BadInput, match="Choose from light, dark"):
        run.figure("boundary", "sepia")


def test_a_studys_runs_and_the_train_command_give_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    base = {"rule": "widrow_hoff", "data": {"dataset": POINTS, "target": "c3"}, "epochs": 2}
    [run] = hebblab.study({"base": base, "seeds": 1}).runs
    np.testing.assert_allclose(np.sort(columns(run.figure("fit"), "x")[0]), POINTS[:, 2], atol=1e-5)
    Path("spec.yaml").write_text("{rule: hopfield, data: {inputs: [[1, 0, 1]]}}")
    assert CliRunner().invoke(main, ["train", "spec.yaml", "--figures", "out"]).exit_code == 0
    assert {file.name for file in Path("out").iterdir()} == {
        f"{name}.png" for name in ("network", "recall", "energy", "weights")
    }
