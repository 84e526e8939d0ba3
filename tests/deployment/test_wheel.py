"""The built wheel: its package list is written out by hand, and it must serve on its own."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from support.labs import Embedded
from support.specs import scripted

ROOT = Path(__file__).parents[2]
FOLDERS = ("hebblab", "migrations", "plugins", "service", "worker")


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        litter = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(ROOT / folder, source / folder, ignore=litter)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    build = [sys.executable, "-P", "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file_and_asset(wheel):
    wanted = {
        str(Path("hebblab", "" if folder == "hebblab" else folder, file))
        for folder in FOLDERS
        for file in files_in(wheel.parents[1] / folder)
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_it_trains_and_serves_pages_with_no_checkout_and_writes_nothing_there(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed := tmp_path / "installed")
    before, lab = files_in(installed), Embedded(tmp_path)
    lab.env |= {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"}
    with lab:
        run = lab.admin.train({"rule": "mlp", "data": {"dataset": "iris"}, "seed": 1})
        assert run.summary["test_accuracy"] > 0.85
        assert str(installed) in lab.admin.train(scripted(fault="raise")).traceback
        page = httpx.get(lab.url, follow_redirects=True).raise_for_status().text
        assets = re.findall(r'(?:href|src)="(/static/.*?)"', page)
        assert assets
        assert all(httpx.get(lab.url + asset).is_success for asset in assets)
    assert files_in(installed) == before
