"""Uploading, correcting and predicting from files, over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.files import workbook

BOXES = "zip;width;kind\n01;1,5;tall\n1;-999;tall\n01;7;wide\n1;9;wide\n"


def upload(person, content=BOXES, name="boxes.csv", path="/datasets", **options):
    return person.http.post(path, files={"file": (name, content)}, data=options)


def test_an_upload_shows_its_columns_and_first_rows_only_to_those_who_may_see_it(lab, me):
    dataset = upload(me, missing="-999").json()
    assert dataset["preview"][:2] == [[1, 1.5, "tall"], [1, None, "tall"]]
    _, width, kind = dataset["columns"]
    assert (width["min"], width["max"], width["missing"]) == (1.5, 9, 1)
    assert kind["classes"] == ["tall", "wide"]
    assert me.dataset(dataset["id"]) == dataset
    assert lab.person().http.get(f"/datasets/{dataset['id']}").status_code == 404


def test_a_correction_is_a_new_dataset_that_outlives_the_old(lab, me):
    old = upload(me, missing="-999").json()
    new = me.correct_dataset(old["id"], types={"zip": "category"})
    assert (new["preview"][1], me.dataset(old["id"])) == (["1", None, "tall"], old)
    path = f"/datasets/{new['id']}/corrections"
    assert lab.person().http.post(path, json={}).status_code == 404
    assert me.http.post(path, json={"types": {"zap": "text"}}).status_code == 422
    me.delete_dataset(old["id"])
    assert me.correct_dataset(new["id"], missing=None)["preview"][1] == ["1", -999, "tall"]


def test_the_file_counts_towards_storage_until_it_is_deleted(me):
    content = workbook(small=[["x"], [1], [2]], large=[[at / 7, at / 3] for at in range(3000)])
    dataset = upload(me, content, "book.xlsx", sheet="small").json()
    assert len(content) < me.http.get("/me").json()["stored_bytes"] < len(content) + 3000
    me.delete_dataset(dataset["id"])
    assert me.http.get("/me").json()["stored_bytes"] == 0


def test_a_file_comes_back_with_its_predictions(lab, me):
    dataset = upload(me, missing="-999").json()
    run = me.train({"rule": "centroids", "data": {"dataset": dataset["id"], "features": "width"}})
    path = f"/runs/{run.id}/predict/file"
    answer = upload(me, "name,width\n@é,8\nb,1\nc,-999\n", path=path)
    assert answer.text.splitlines()[:3] == [
        '"name","width","predicted_kind"',
        '"\'@é",8,"wide"',
        '"b",1,"tall"',
    ]
    assert "Filled in" in json.loads(answer.headers["Hebblab-Notices"])[-1]
    assert "'width'" in upload(me, "height\n1\n", path=path).json()["detail"]
    assert upload(lab.person(), path=path).status_code == 404


def test_a_reader_that_crashes_or_balloons_costs_one_upload(me):
    assert "crashed" in upload(me, "crash", "a.fragile").json()["detail"]
    grown = upload(me, "grow", "a.fragile")
    assert (grown.status_code, "memory" in grown.json()["detail"]) == (413, True)
    assert upload(me).status_code == 201


def test_a_reader_that_hangs_is_ended_and_holds_up_nobody_else(own_lab):
    lab = own_lab(read_seconds=6, workers=1)
    with ThreadPoolExecutor() as threads:
        hung = threads.submit(upload, lab.person(), "hang", "a.fragile")
        assert upload(lab.person()).status_code == 201
        assert not hung.done()
        assert "took over 6 s" in hung.result().json()["detail"]
