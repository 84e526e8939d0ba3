"""Each check finds the fault that it is for, and says what to change."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from hebblab.cli import main
from hebblab.conformance import Fault, checks_for
from hebblab.conformance.catalogue import CHECKS
from hebblab.scaffold import write_package
from support import broken
from support.labs import PLUGINS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Path(shutil.copy(broken.__file__, tmp_path_factory.mktemp("broken"))).parent


def faults(name, folder):
    found = {}
    for check in checks_for(name, plugins_dir=folder):
        try:
            check()
        except Fault as fault:
            found[check.name] = str(fault)
    return found


@pytest.mark.parametrize("name", CHECKS)
def test_a_rule_that_is_broken_in_one_way_fails_that_check_alone(name, folder):
    found = faults(name, folder)
    assert list(found) == [name]
    assert CHECKS[name].remedy in found[name]


@pytest.mark.parametrize("name", ["sound", "choosy"])
def test_a_sound_rule_passes_though_it_refuses_some_data(name, folder):
    assert faults(name, folder) == {}


def test_refusing_all_data_passes_nothing(folder):
    found = faults("unwilling", folder)
    assert set(found) == set(CHECKS) - {"stepping", "unusual_worlds"}
    assert "nothing will do" in found["learns"]


def test_a_failure_names_the_array_or_the_line(folder):
    assert "`W` has the shape (3, 48)" in faults("state", folder)["state"]
    lines = Path(broken.__file__).read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "epoch.horizon - 1" in text)
    wanted = f"ZeroDivisionError at broken.py:{line}, in `train_epoch`"
    assert wanted in faults("one_epoch", folder)["one_epoch"]


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ('("units", "inputs")', '("cells", "inputs")', "an axis 'cells' of no known size"),
        ('{"W": rng', '{"count": 0, "W": rng', "'count' must be a NumPy array"),
        ("squares.argmin()", "squares.arg_min()", "in `train_epoch`: 'numpy.ndarray' object"),
    ],
)
def test_an_error_on_ordinary_data_gets_no_misleading_remedy(right, wrong, complaint, tmp_path):
    file = write_package("slip", "clustering", tmp_path)[0]
    file.write_text(file.read_text().replace(right, wrong))
    (fault,) = set(faults("slip", tmp_path).values())
    assert complaint in fault
    assert fault.endswith("Mend that first.")


def test_checks_are_chosen_by_task_and_run_for_each_variant():
    def names(rule):
        return {check.name for check in checks_for(rule, plugins_dir=PLUGINS)}

    assert names("elman") - names("perceptron") == {"stepping"}
    assert names("perceptron") - names("leader") == {"awkward_labels"}
    assert "row_order" in names("leader") - names("hill_climber")
    cases = {check.case for check in checks_for("mlp")}
    assert {"classification", "regression", "regression,hidden=[]"} <= cases


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("regression", "W += np.outer(change, x)", "W += 0"),
        ("clustering", "Prediction(-distances,", "Prediction(0 * distances,"),
        ("memory", "np.where(nets == 0, states, np.sign(nets))", "states"),
        ("sequence", "error = target - outputs", "error = 0.0 * outputs"),
    ],
)
def test_a_rule_of_any_kind_that_does_not_learn_is_found_out(kind, right, wrong, tmp_path):
    file = write_package("idle", kind, tmp_path)[0]
    file.write_text(file.read_text().replace(right, wrong))
    assert list(found := faults("idle", tmp_path)) == ["learns"]
    assert "Chance gives" in found["learns"]


def test_a_rule_that_acts_badly_is_found_out(tmp_path):
    toys = (PLUGINS / "toys.py").read_text()
    (tmp_path / "toys.py").write_text(toys.replace("if new < old:", "if new > old:"))
    assert "mean reward" in faults("hill_climber", tmp_path)["learns"]


def test_a_rule_that_fails_on_one_kind_of_target_is_told_to_declare_its_kinds(tmp_path):
    toys = (PLUGINS / "toys.py").read_text()
    (tmp_path / "toys.py").write_text(toys.replace('target_kinds = ("classes",)', ""))
    assert "leave 'units' out of its `target_kinds`" in faults("centroids", tmp_path)["learns"]


def test_the_command_exits_with_0_only_if_all_pass(folder):
    def check(*arguments):
        command = ["plugin", "check", *arguments, "--plugins-dir", str(folder)]
        return CliRunner().invoke(main, command)

    assert (done := check("sound")).exit_code == 0
    assert done.stdout.endswith("18 passed, 0 failed.\n")
    assert (done := check("resuming")).exit_code == 1
    assert "FAIL  resuming: On 63 × 48 inputs in 3 classes, `W` differed" in done.stdout
    results = json.loads(check("sound", "--set", "rate=1e-9", "--json").stdout)["checks"]
    assert [(r["name"], r["case"]) for r in results if not r["passed"]] == [
        ("learns", "classification,rate=1e-09")
    ]
    assert isinstance(check("one_epoch", "--traceback").exception.__cause__, ZeroDivisionError)
    assert "Did you mean 'rate'?" in check("sound", "--set", "rat=1").stderr
    assert "Did you mean 'sound'?" in check("sond").stderr
