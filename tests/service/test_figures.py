"""Figures through the API, the client and the command line."""

import pytest
from click.testing import CliRunner

import hebblab
from hebblab.cli import main
from hebblab.client.connection import ServerError
from support.classes import small_dataset

SPEC = {"rule": "widrow_hoff", "data": {"dataset": "moons"}, "epochs": 3, "seed": 1}


def test_a_stored_run_has_the_figures_of_a_local_one(me):
    run, local = me.train(SPEC), hebblab.train(SPEC)
    assert run.figures() == [one | {"unavailable": None} for one in local.figures()]
    for one in run.figures():
        assert run.figure(one["name"], "dark") == local.figure(one["name"], "dark")
    for kind, media_type, start in [
        ("svg", "image/svg+xml", b"<svg"),
        ("png", "image/png", b"\x89PNG"),
        ("pdf", "application/pdf", b"%PDF"),
    ]:
        response = me.http.get(f"/runs/{run.id}/figures/confusion.{kind}")
        assert response.headers["Content-Type"].startswith(media_type)
        assert response.content.startswith(start)
    for path, status, remedy in [
        ("boundry", 404, "Did you mean 'boundary'?"),
        ("boundary.gif", 422, ".svg, .png"),
        ("boundary?theme=sepia", 422, "dark"),
    ]:
        response = me.http.get(f"/runs/{run.id}/figures/{path}")
        assert (response.status_code, remedy in response.json()["detail"]) == (status, True)


def test_rows_need_the_dataset_as_well_as_the_run(lab, me):
    dataset, other = small_dataset(me), lab.person()
    run = me.train(SPEC | {"data": {"dataset": dataset}})
    run.share(everyone=True)

    def withheld(person):
        theirs = person.run(run.id)
        names = [one["name"] for one in theirs.figures() if one["unavailable"]]
        for one in theirs.figures():
            if one["name"] in names:
                with pytest.raises(ServerError, match="deleted or is not shared"):
                    theirs.figure(one["name"])
            else:
                assert theirs.figure(one["name"])["title"]["text"] == one["title"]
        return names

    assert withheld(me) == []
    assert withheld(other) == ["boundary", "error_surface"]
    run.share(everyone=True, datasets=True)
    assert withheld(other) == []
    me.http.delete(f"/datasets/{dataset}").raise_for_status()
    assert withheld(me) == ["boundary", "error_surface"]


def test_the_command_lists_and_saves_figures(lab, me, tmp_path):
    run = me.train(SPEC)
    runner = CliRunner(env={"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]})
    assert "Decision boundary" in runner.invoke(main, ["figures", run.id]).stdout
    done = runner.invoke(main, ["figures", run.id, "-o", str(tmp_path / "new"), "--format", "json"])
    assert done.exit_code == 0, done.output
    assert {file.stem for file in (tmp_path / "new").iterdir()} == {
        one["name"] for one in run.figures()
    }
