"""The command line, against a running lab."""

import json
import subprocess
import sys

import numpy as np
import pytest

SPEC = """
rule: mlp
name: 2027-01-02
params: {hidden: [3], learning_rate: 1e-1}
data: {dataset: boxes.csv}
seed: 1
"""


@pytest.fixture
def spec(tmp_path):
    rows = [
        f"{w},{h},{'wide' if w > h else 'tall'}" for w in range(-4, 4) for h in range(8) if w != h
    ]
    (tmp_path / "boxes.csv").write_text("\n".join(["width,height,shape", *rows]))
    (tmp_path / "run.yaml").write_text(SPEC)
    return tmp_path / "run.yaml"


@pytest.fixture
def cli(lab, me):
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    return lambda *arguments, **options: lab.cli(*arguments, env=env, **options)


def test_from_a_spec_file_to_a_comparison_and_back_to_nothing(cli, me, spec, tmp_path):
    first = json.loads(cli("submit", spec, "--json").stdout)
    assert (first["status"], first["name"]) == ("succeeded", "2027-01-02")
    second = json.loads(cli("submit", spec, "--set", "params.hidden=[5]", "--json").stdout)
    assert len(list(me.datasets())) == 1

    ids = [first["id"], second["id"]]
    assert [line.split()[0] for line in cli("runs").stdout.splitlines()] == ["id", *ids[::-1]]
    table = [line.split() for line in cli("compare", *ids).stdout.splitlines()]
    assert ["params.hidden", "[3]", "[5]"] in table
    assert json.loads(cli("show", ids[0], "--spec").stdout) == first["spec"]
    rows = ["-3,7", "{height: 0, width: 3}"]
    assert cli("predict", ids[0], *rows).stdout.split() == ["tall", "wide"]

    cli("weights", ids[0], "-o", tmp_path / "served.npz")
    alone = json.loads(cli("train", spec, "--weights", tmp_path / "alone.npz", "--json").stdout)
    assert alone["summary"] == first["summary"]
    np.testing.assert_equal(*(dict(np.load(tmp_path / f"{n}.npz")) for n in ("served", "alone")))

    cli("delete", *ids)
    assert json.loads(cli("runs", "--json").stdout) == []


def test_a_run_can_be_left_to_go_on_and_then_cancelled(cli, spec):
    slow = ["--set", "rule=scripted", "--set", "params={seconds: 0.1}", "--set", "epochs=9999"]
    run = json.loads(cli("submit", spec, *slow, "--no-wait", "--json").stdout)
    cli("cancel", run["id"])
    followed = cli("follow", run["id"], check=False)
    assert followed.returncode == 1
    assert ["status", "cancelled"] in [line.split() for line in followed.stdout.splitlines()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rule: mlp\ndata: {dataset: iris}\nepoch: 1", "Did you mean 'epochs'?"),
        ("rule: mlp\n\tdata: x", "line 2"),
        ("rule: mlp\nrule: som", "duplicate key"),
        ("just words", "must hold a spec"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(cli, text, message):
    done = cli("submit", "-", input=text, check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_help_and_the_client_import_nothing_heavy():
    code = (
        "import sys, hebblab, hebblab.cli; hebblab.Client;"
        "hebblab.cli.main(['--help'], standalone_mode=False);"
        "print(sorted({'numba', 'numpy', 'scipy', 'flask', 'sqlalchemy'} & sys.modules.keys()))"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", code], text=True)
    assert "serve" in printed
    assert printed.endswith("[]\n")
