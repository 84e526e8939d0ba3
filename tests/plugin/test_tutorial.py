"""The tutorial, followed from an empty folder in a new environment."""

import os
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

from support import labs

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/winnow"
BLOCKS = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)


def new_environment(folder):
    """It borrows hebblab and the libraries from this one, so that it needs no network."""
    venv.create(folder, symlinks=True)
    borrowed = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(borrowed)
    for command in ("hebblab", "pip"):
        (script := folder / "bin" / command).write_text(
            f'#!/bin/sh\nexec python -Pm {command} "$@"'
        )
        script.chmod(0o755)
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    return offline | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def test_the_tutorial_leads_to_the_example_a_run_over_http_and_a_table(tmp_path, monkeypatch):
    (project := tmp_path / "winnow").mkdir()
    monkeypatch.setattr(labs, "HEBBLAB", [str(tmp_path / "env/bin/hebblab")])
    lab = labs.Embedded(tmp_path, data_dir=tmp_path / ".hebblab", plugins_dir="", workers=1)
    lab.env |= new_environment(tmp_path / "env")

    def follow(blocks):
        said = ""
        for language, code in blocks:
            if language == "python":
                (project / "hebblab_winnow.py").write_text(code)
                test = "tests/test_winnow.py"
                (project / test).write_text((EXAMPLE / test).read_text())
                continue
            done = subprocess.run(
                ["sh", "-ec", code], cwd=project, env=lab.env, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            said += done.stdout
        return said

    first_served = next(at for at, (_, code) in enumerate(BLOCKS) if "submit" in code)
    said = follow(BLOCKS[:first_served])
    assert "18 passed, 0 failed." in said
    assert "19 passed in" in said
    for file in ("hebblab_winnow.py", "pyproject.toml", "spec.yaml", "README.md"):
        assert (project / file).read_text() == (EXAMPLE / file).read_text()

    with lab:
        said = follow(BLOCKS[first_served:])
        (run,) = lab.admin.runs()
        assert run.summary["test_accuracy"] > 0.8
        assert (run.provenance["plugin"], run.provenance["plugin_version"]) == (
            "hebblab_winnow",
            "0.1.0",
        )
        assert run.predict([[5.1, 3.5, 1.4, 0.2]])["predictions"] == ["setosa"]
        assert (set(run.weights()), len(run.metrics()["errors"])) == (
            {"U", "V", "u", "v"},
            run.epoch,
        )
        refused = lab.http.post("/runs", json=run.spec | {"params": {"alpha": 1}})
        assert "params.alpha: should be greater than 1" in refused.json()["detail"]
        assert "Params.winnow" in lab.http.get("/openapi.json").json()["components"]["schemas"]
        study = {"base": {"rule": "winnow", "data": {"dataset": "wine"}}, "seeds": 2}
        assert lab.http.post("/studies?wait=60", json=study).json()["counts"]["succeeded"] == 2
    assert re.search(r"^winnow +0\.\d+ ±0\.\d+ +0/15 ", said, re.M)
