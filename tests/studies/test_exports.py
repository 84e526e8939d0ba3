"""Sheets, tables, figures and bundles."""

import csv
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput
from hebblab.studies.verifying import verify
from support.labs import PLUGINS
from support.specs import TINY

AWKWARD = '=1+1 | <b>50%</b> \\x_{y} "q"'


@pytest.fixture(scope="module")
def study():
    base = {"rule": "mlp", "data": {"dataset": "iris"}, "epochs": 5}
    conditions = {AWKWARD: {"params": {"hidden": [2]}}, "007": {"rule": "widrow_hoff"}}
    return hebblab.study({"base": base, "conditions": conditions, "seeds": 3})


def text(study, file, **options):
    return b"".join(study.exported(file, **options)).decode()


def test_sheets_are_tidy_exact_and_safe(study):
    runs = list(csv.DictReader(text(study, "runs.csv").splitlines()))
    assert [row["condition"] for row in runs] == [f"'{AWKWARD}", "007"] * 3
    assert [float(r["summary.train_loss"]) for r in runs] == [
        r.summary["train_loss"] for r in study.runs
    ]
    curves = list(csv.DictReader(text(study, "curves.csv").splitlines()))
    assert [float(row["value"]) for row in curves[:5]] == list(study.runs[0].metrics["train_loss"])
    assert [row["epoch"] for row in curves] == list("12345") * 6


@pytest.mark.parametrize("pandas", [False, True])
def test_frames_keep_text_and_numbers_as_they_are(study, pandas):
    runs, curves = study.frame(pandas=pandas), study.frame("curves", pandas=pandas)
    assert list(runs["condition"]) == [AWKWARD, "007"] * 3
    assert list(runs["seed"]) == [0, 0, 1, 1, 2, 2]
    assert list(curves["value"]) == [v for run in study.runs for v in run.metrics["train_loss"]]


def test_tables_keep_names_as_text(study):
    assert r'| =1+1 \| \<b\>50%\</b\> \\x\_{y} "q" | 3 |' in text(study, "table.md")
    assert r'=1+1 $|$ $<$b$>$50\%$<$/b$>$ \textbackslash{}x\_\{y\} "q" & 3 &' in text(
        study, "table.tex"
    )


@pytest.mark.parametrize("figure", ["curves", "scores"])
def test_figures_show_each_condition_with_its_n(study, figure):
    words = list(ElementTree.fromstring(text(study, f"{figure}.svg")).itertext())
    assert {f"{AWKWARD} (n = 3)", "007 (n = 3)"} <= set(words)
    assert next(study.exported(f"{figure}.png")).startswith(b"\x89PNG")
    assert next(study.exported(f"{figure}.pdf")).startswith(b"%PDF")


def rewritten(path, change):
    """A copy of a bundle, with `change` made to each run's fields."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("new.zip"), "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith("run.json"):
                change(run := json.loads(content))
                content = json.dumps(run)
            new.writestr(name, content)
    return hebblab.open_bundle(path.with_name("new.zip"))


def test_a_bundle_compares_predicts_and_verifies(study, tmp_path):
    bundle = hebblab.open_bundle(path := study.export("bundle.zip", tmp_path / "b.zip"))
    assert bundle.comparison() == study.comparison()
    rows = [[5.1, 3.5, 1.4, 0.2], [6.7, 3, 5.2, 2.3]]
    assert bundle.runs[3].predict(rows) == study.runs[3].predict(rows)
    assert [one.verdict for one in verify(bundle)] == ["identical"] * 6

    def moved(by, cpu):
        def change(run):
            run["summary"]["train_loss"] += by
            run["provenance"]["cpu"] = cpu or run["provenance"]["cpu"]

        return {one.verdict for one in verify(rewritten(path, change))}

    assert moved(1e-6, "abacus") == {"close"}
    assert moved(1e-6, None) == moved(0.1, "abacus") == {"different"}
    gone = rewritten(path, lambda run: run["spec"].update(rule="gone"))
    assert {one.verdict for one in verify(gone)} == {"unverified"}


def test_a_run_that_the_clock_stopped_or_that_diverged_verifies(tmp_path):
    timed = {"params": {"seconds": 0.004}, "stop": {"seconds": 0.05}, "epochs": 1000}
    conditions = {"timed": timed, "nan": {"params": {"losses": [1, "nan"]}}}
    spec = {"base": {"rule": "scripted", "data": TINY}, "conditions": conditions}
    path = hebblab.study(spec, plugins_dir=PLUGINS).export("bundle.zip", tmp_path / "b.zip")
    bundle = hebblab.open_bundle(path, PLUGINS)
    assert np.isnan(bundle.runs[1].summary["train_loss"])
    assert [one.verdict for one in verify(bundle)] == ["identical"] * 2


def test_a_damaged_bundle_is_refused(study, tmp_path):
    whole = study.export("bundle.zip", tmp_path / "b.zip").read_bytes()
    for content in (b"", b"rule: mlp", whole[:-100], whole.replace(b"bundle.json", b"bungle.json")):
        (tmp_path / "b.zip").write_bytes(content)
        with pytest.raises(BadInput, match="not a whole bundle"):
            hebblab.open_bundle(tmp_path / "b.zip")


def test_runs_of_local_studies_and_of_bundles_have_their_confusion_matrices(me, tmp_path):
    spec = {"rule": "perceptron", "data": {"dataset": "iris"}, "epochs": 2}
    expected = hebblab.train(spec | {"seed": 0}).figure("confusion")
    design = {"base": spec, "seeds": 1}
    here = hebblab.study(design)
    assert here.runs[0].figure("confusion") == expected
    for study in (here, me.submit_study(design).wait()):
        study.export("bundle.zip", tmp_path / "bundle.zip")
        assert hebblab.open_bundle(tmp_path / "bundle.zip").runs[0].figure("confusion") == expected
