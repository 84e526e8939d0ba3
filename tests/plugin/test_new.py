"""What `hebblab plugin new` writes works as it is."""

import tomllib

import pytest
from click.testing import CliRunner

from hebblab.cli import main
from hebblab.scaffold import KINDS


def hebblab(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("kind", KINDS)
def test_each_template_is_short_trains_and_passes_the_checks(kind, tmp_path):
    assert hebblab("plugin", "new", "my_rule", "--dir", tmp_path, "--kind", kind).exit_code == 0
    assert len((tmp_path / "hebblab_my_rule.py").read_text().splitlines()) <= 50
    trained = hebblab("train", tmp_path / "spec.yaml", "--plugins-dir", tmp_path)
    assert "succeeded" in trained.stdout, trained.output
    checked = hebblab("plugin", "check", "my_rule", "--plugins-dir", tmp_path)
    assert checked.exit_code == 0, checked.output


@pytest.mark.parametrize("name", ["a", "My-Rule_2", "none", "rule", "numpy", "class", "RULE_NAME"])
def test_an_awkward_name_makes_a_package_that_loads(name, tmp_path):
    folder = tmp_path / "not" / "yet there"
    hebblab("plugin", "new", name, "--dir", folder)
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert (folder / f"{project['entry-points']['hebblab'][name]}.py").exists()
    assert "learning_rate" in hebblab("plugin", "show", name, "--plugins-dir", folder).stdout


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("2nd", "a letter first"), ("../up", "a letter first"), ("mlp", "already has a rule")],
)
def test_a_bad_name_is_refused_before_anything_is_written(name, complaint, tmp_path):
    assert complaint in hebblab("plugin", "new", name, "--dir", tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert (
        "README.md would be overwritten" in hebblab("plugin", "new", "x", "--dir", tmp_path).stderr
    )
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("README.md", "mine")]
    assert "cannot write" in hebblab("plugin", "new", "x", "--dir", tmp_path / "README.md/x").stderr
