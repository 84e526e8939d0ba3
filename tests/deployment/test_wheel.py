"""The package list is written out by hand, so check that it leaves nothing behind."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("hebblab", "migrations", "plugins", "service", "worker")


def test_the_wheel_holds_every_source_file_and_asset(tmp_path):
    wanted = set()
    for folder in FOLDERS:
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        inside = Path("hebblab" if folder == "hebblab" else f"hebblab/{folder}")
        wanted |= {str(inside / f.relative_to(copy)) for f in copy.rglob("*") if f.is_file()}
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, tmp_path)
    build = [sys.executable, "-P", "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
