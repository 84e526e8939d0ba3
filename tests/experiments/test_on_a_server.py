"""Experiments as queued work."""

import json

import pytest

import hebblab
from hebblab.client import ServerError
from support import dictionaries
from support.classes import new_group, small_dataset
from support.servers import until


def test_a_staged_experiment_gives_the_same_report_as_with_no_server(me):
    queued = me.submit_experiment("pseudorehearsal", seeds=1)
    report, here = queued.report(), hebblab.experiment("pseudorehearsal", seeds=1)
    assert (report.checks, report.figures) == (here.checks, here.figures)
    studies = queued.studies
    assert [(s.id, s.name) for s in studies] == [(part.id, part.name) for part in report.studies]
    assert len(studies) == len(list(me.studies())) == 13
    assert studies[-1].runs[0].spec["from_run"] == studies[-2].runs[0].id
    queued.delete(studies=True)
    assert list(me.studies()) == list(me.runs()) == list(me.analyses()) == []


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_the_command_uploads_files_as_they_must_be_read_or_takes_their_ids(lab, me, tmp_path):
    (file := tmp_path / "nettalk.data").write_text(dictionaries.dictionary(60))
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    arguments = ["nettalk", "--file", f"dictionary={file}", "--set", "seeds=1", "--json"]
    printed = json.loads(lab.cli("experiment", "run", *arguments, env=env).stdout)
    assert printed["notes"][1].startswith("60 of 60 words")
    assert me.study(printed["studies"][0]["id"]).counts["succeeded"] == 2
    before = {one["name"]: one["id"] for one in me.datasets()}
    queued = me.submit_experiment("nettalk", {"dictionary": before["nettalk.data"]}, seeds=1)
    assert queued.report().outline()["checks"] == printed["checks"]
    assert len(list(me.datasets())) == len(before)
    exported = me.http.get(f"/analyses/{queued.id}/export/Ten words.csv").text
    assert '"word","dictionary","network"' in exported
    queued.delete()
    assert len(list(me.studies())) == 2


def test_mistakes_are_refused_before_anything_is_queued(lab, me):
    for name, files, options, status, words in (
        ("sonnar", {}, {}, 404, "Did you mean 'sonar'"),
        ("sonar", {}, {}, 422, "files.train.*UCI"),
        ("sonar", {"train": small_dataset(me)}, {}, 422, "files.train.*60 numbers"),
        ("sonar", {"train": small_dataset(lab.person())}, {}, 404, "files.train"),
        ("sonar", {"train": "no-such.csv"}, {}, 422, "files.train.*no-such"),
        ("letters", {"train": {"x": [1, 2]}}, {}, 422, "files.train.*takes none"),
        ("letters", {}, {"seeds": 101}, 422, "options.seeds"),
        ("letters", {}, {"group": "none"}, 404, "group"),
    ):
        with pytest.raises(ServerError, match=words) as refused:
            me.submit_experiment(name, files, **options)
        assert refused.value.status == status
    assert list(me.analyses()) == []


def test_its_studies_are_within_their_owners_limits(lab, me):
    lab.admin.change_user(me.user["name"], limits={"queued_runs": 5})
    with pytest.raises(ServerError, match="limit of 5"):
        me.experiment("letters", seeds=6)
    assert list(me.studies()) == []


@pytest.fixture
def under_way(lab, me):
    """An experiment whose one study is far from its end."""
    group = new_group(lab, leader := lab.person())
    me.join(group["code"])
    queued = me.submit_experiment("temporal-xor", seeds=100, group=group["name"])
    (study,) = until(lambda: queued.studies, 120)
    return queued, study, leader


def test_cancelling_it_cancels_its_studies(under_way):
    queued, study, _ = under_way
    assert queued.cancel().wait(120).status == "cancelled"
    assert study.wait(120).counts["cancelled"]


def test_there_is_no_report_on_the_seeds_that_are_left(under_way):
    queued, study, leader = under_way
    leader.study(study.id).cancel()
    with pytest.raises(ServerError, match=r"seed \d+\) is cancelled. Start the experiment again"):
        queued.report()
