"""A plugin that cannot be used is reported by name, and the rest go on."""

import json

import pytest
from click.testing import CliRunner

from hebblab.cli import main
from hebblab.registry import Registry
from hebblab.scaffold import write_package
from support.labs import PLUGINS


@pytest.fixture
def file(tmp_path):
    """A sound plugin, with the rule `mine`."""
    return write_package("mine", "classification", tmp_path)[0]


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("import numpy as np", "import no_such_module", "No module named 'no_such_module'"),
        ("import numpy as np", "import numpy as", "SyntaxError"),
        ("import numpy as np", "raise SystemExit(3)", "SystemExit: 3"),
        ("HEBBLAB_API = 1", "HEBBLAB_API = 2", "for plugin API 2, and this hebblab has 1"),
        ('"mine"', '"mlp"', "hebblab.plugins.mlp already has a rule called 'mlp'"),
        ('"mine"', '"a/b"', "MineRule.name is 'a/b'"),
        ('name = "mine"', "", "MineRule.name is None"),
        ('("classification",)', '("classification")', "MineRule.tasks is 'classification'"),
        ('("classes",)', '("labels",)', "MineRule.target_kinds is ('labels',)"),
        ("epochs = 30", "epochs = 0", "MineRule.epochs is 0"),
        ("epochs = 30", "variants = {'a': 1}", "MineRule.variants is {'a': 1}"),
        ("class Params(Params)", "class Params", "must be a subclass of hebblab.plugin.Params"),
        ("learning_rate: float =", "learning_rate =", "requires a type annotation"),
        ("learning_rate: float =", "learning_rate: __import__('typing').Callable =", "JsonSchema"),
        ("@hookimpl", "", "nothing registers MineRule"),
        ("def hebblab_rules", "def hebblab_rule", "unknown hook 'hebblab_rule'"),
        ("[MineRule]", "[MineRule, print]", "must return subclasses of Rule"),
        ("[MineRule]", "[MineRule, MineRule]", "already has a rule called 'mine'"),
    ],
)
def test_a_faulty_plugin_offers_nothing_and_the_rest_load(file, old, new, complaint):
    edit(file, old, new)
    (file.parent / "toys.py").write_text((PLUGINS / "toys.py").read_text())
    registry = Registry(file.parent)
    assert list(registry.problems) == [file.name]
    assert complaint in registry.problems[file.name]
    assert "mine" not in registry.rules
    assert registry["mlp"].plugin == "hebblab.plugins.mlp"
    assert registry.plugins["toys.py"].rules == ["leader", "centroids", "hill_climber"]


def test_a_plugin_that_states_no_version_is_for_the_first(file):
    edit(file, "HEBBLAB_API = 1", "")
    assert Registry(file.parent)["mine"].plugin == file.name


def test_a_rules_hash_covers_the_code_that_it_inherits(tmp_path, monkeypatch):
    def hash_under(parent, code):
        (folder := tmp_path / parent).mkdir()
        (folder / f"_{parent}.py").write_text(
            f"from hebblab.plugin import Rule\nclass Parent(Rule):\n    {code}\n"
        )
        (folder / "child.py").write_text(
            "import os\nfrom hebblab.plugin import hookimpl\n"
            "class Child(__import__(os.environ['PARENT']).Parent):\n    name = 'child'\n"
            "@hookimpl\ndef hebblab_rules():\n    return [Child]\n"
        )
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PARENT", f"_{parent}")
        return Registry(folder)["child"].source_hash

    first = hash_under("first", "epochs = 1")
    assert first == hash_under("same", "epochs = 1") != hash_under("other", "epochs = 2")


def test_the_list_names_what_loaded_and_shows_why_the_rest_did_not(file):
    (file.parent / "bad.py").write_text("def divide():\n    return 1 / 0\n\ndivide()")
    command = ["plugin", "list", "--plugins-dir", str(file.parent)]
    listed = CliRunner().invoke(main, command)
    lines = [" ".join(line.split()) for line in listed.stdout.splitlines()]
    assert "hebblab_mine.py - rules: mine" in lines
    assert "bad.py - DID NOT LOAD: ZeroDivisionError: division by zero" in lines
    assert 'bad.py", line 2, in divide' in listed.stderr
    found = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert (found["api"], list(found["problems"])) == (1, ["bad.py"])
    assert found["plugins"][-1]["rules"] == ["mine"]


def test_with_no_lab_a_rule_in_the_labs_folder_has_help(tmp_path, monkeypatch):
    write_package("mine", "clustering", tmp_path / "plugins")
    monkeypatch.setattr("hebblab.client.connection.known_url", lambda: None)
    for command in (["rules", "mine"], ["plugin", "show", "mine"]):
        env = {"HEBBLAB_DATA_DIR": str(tmp_path), "HEBBLAB_PLUGINS_DIR": None}
        shown = " ".join(CliRunner().invoke(main, command, env=env).stdout.split())
        assert shown.startswith("Online k-means")
        assert "units 6 The number of prototypes. (integer ≥ 1 and ≤ 10000)" in shown
