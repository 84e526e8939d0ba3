"""The commands with no server, and what they save."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import hebblab
from hebblab.cli import main
from hebblab.errors import Conflict
from hebblab.experiments import catalogue, checks
from hebblab.experiments.conducting import conducted
from hebblab.experiments.definition import Findings, Options, experiment
from hebblab.experiments.local import Bench


@pytest.fixture
def command(monkeypatch, tmp_path):
    monkeypatch.setattr("hebblab.client.connection.known_url", lambda: None)
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output if status else done.stdout

    return invoke


def test_every_experiment_is_listed_described_and_in_the_manuals_table(command):
    found = json.loads(command("experiment list --json"))
    modules = Path(catalogue.__file__).with_name("classics").glob("[a-z]*.py")
    assert {one["name"] for one in found} == {path.stem.replace("_", "-") for path in modules}
    manual = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    for one in found:
        assert one["method"]
        assert f"\n| `{one['name']}`" in manual, "run benchmarks/experiments.py"
    assert "UCI" in command("experiment show sonar")


def test_a_saved_report_has_its_figures_and_specs_that_give_the_same_runs(command):
    printed = json.loads(command("experiment run noise-cancelling --json -o out"))
    assert {"name", "expected", "observed", "holds"} <= printed["checks"][0].keys()
    assert json.loads(Path("out/report.json").read_text()) == printed
    text = Path("out/report.md").read_text()
    for figure in printed["figures"]:
        assert f"]({figure['name']}.png)" in text
        assert Path(f"out/{figure['name']}.png").read_bytes().startswith(b"\x89PNG")
    again = json.loads(command("train out/studies/noise-cancelling.yaml --json"))
    assert again["conditions"][0]["mean"] == printed["checks"][2]["value"]


def test_specs_can_be_changed_and_trained_with_their_reading_options(command):
    assert "seeds: 2" in command("experiment specs monks --set seeds=2")
    command("experiment specs monks --set seeds=2 -o mine")
    found = json.loads(command("train mine/monks.yaml --set base.epochs=3 --json"))
    assert [(row["n"], row["epoch"]) for row in found["conditions"]] == [(2, 3)] * 4
    assert "exists" in command("experiment specs monks -o mine", status=1)
    assert "seeds: 2\n" in Path("mine/monks.yaml").read_text()


def test_the_text_sets_expected_beside_observed(command):
    lines = command("experiment run letters --set seeds=1").splitlines()
    assert ["≥", "99.0%", "100.0%", "holds", "textbook"] in [line.split()[-5:] for line in lines]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sonnar", "Did you mean 'sonar'"),
        ("sonar", "--file train=PATH: sonar needs"),
        ("sonar --file sonar.csv", "NAME=PATH"),
        ("sonar --file train=", "NAME=PATH"),
        ("sonar --file trian=a.csv", "Did you mean 'train'"),
        ("letters --file train=a.csv", "It takes none"),
        ("letters --set seeds=0", "options.seeds"),
        ("letters --set name=1", "options.name"),
        ("letters --local --no-wait", "for a lab"),
        ("letters --server", "No lab is running"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(command, arguments, words):
    done = CliRunner().invoke(main, ["experiment", "run", *arguments.split()])
    assert done.exit_code
    assert words in done.output


def test_a_check_on_no_number_does_not_hold():
    for check in (
        checks.near("a", float("nan"), 1, 9, "published"),
        checks.at_most("b", -1e999, 0, "theory"),
    ):
        assert (check.holds, check.observed, check.value) == (False, "no value", None)


def test_one_failed_run_fails_the_experiment_rather_than_being_left_out(monkeypatch):
    @experiment("frail", "Frail")
    def conduct(options, files):
        yield [{"base": {"rule": "perceptron", "data": {"dataset": "or"}}, "seeds": 3}]
        return Findings([], {})

    def trained(plan, registry):
        assert plan.seed != 1, "out of luck"
        return hebblab.train(plan.resolved())

    monkeypatch.setattr("hebblab.studies.local.trained", trained)
    bench = Bench(conduct, {})
    with pytest.raises(Conflict, match=r"seed 1\) is failed.*out of luck"):
        conducted(conduct, Options(), {}, bench.keep, bench.train)
