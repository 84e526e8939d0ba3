"""The rules' pages are up to date, and each example trains and is drawn."""

import runpy
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import hebblab
from hebblab import drawing

ROOT = Path(__file__).parents[2]
FOLDER, EXAMPLES = ROOT / "docs/rules", sorted((ROOT / "examples/rules").glob("*.yaml"))


def test_the_pages_are_up_to_date_and_in_the_guide():
    pages = runpy.run_path(str(FOLDER / "generate.py"))["pages"]()
    stored = {file.stem: file.read_text(encoding="utf-8") for file in FOLDER.glob("*.md")}
    guide = stored.pop("README")
    stale = [name for name in pages | stored if pages.get(name) != stored.get(name)]
    assert stale == [], "run `make docs`"
    assert [name for name in pages if f"({name}.md)" not in guide] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: file.stem)
def test_an_example_trains_and_has_its_figures(example):
    spec = YAML(typ="safe").load(example)
    run = hebblab.train(spec | {"epochs": 1})
    assert (spec["rule"], run.status) == (example.stem, "succeeded")
    own = {one["name"] for one in run.figures()} - {"confusion", "network", "weights"}
    assert own
    for name in own:
        svg = drawing.rendered(run.figure(name), "svg")
        assert b"role-mark" in svg
        assert b"NaN" not in svg, name
