"""The manual's examples run, and it leaves out no setting."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from hebblab.settings import Limits, Settings
from support.labs import Embedded

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    "docs/runs.md",
    "docs/training.md",
    "docs/arithmetic.md",
    "docs/figures.md",
    "docs/probes.md",
    "docs/studies.md",
    "docs/worlds.md",
    "docs/experiments.md",
    "docs/interfaces.md",
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A lab in its default folder, with a working folder that looks like the checkout."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "checkout").mkdir()
    (folder / "checkout/.venv").symlink_to(sys.prefix)
    (folder / "checkout/examples").symlink_to(ROOT / "examples")
    with Embedded(folder, data_dir=folder / ".hebblab") as lab:
        yield lab


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(home, page):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks
    for language, code in blocks:
        command = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run(
            [*command, code.replace(":8642", f":{home.port}")],
            cwd=home.folder / "checkout",
            env=home.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert done.stdout.strip()
        assert "about:blank" not in done.stdout, done.stdout


def test_every_setting_and_limit_is_in_the_guide():
    guide = (ROOT / "docs/administration.md").read_text()
    names = [*map(str.upper, Settings.model_fields), *Limits.model_fields]
    assert [name for name in names if not re.search(f"`{name}(`|__)", guide)] == []


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
