"""Every format gives the table that was saved in it, or a refusal that says what is wrong."""

import datetime
import gzip
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

import hebblab
from hebblab.data.reading import read
from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import ReadOptions, limits
from hebblab.registry import Registry
from support.files import saved, workbook, zipped
from support.tables import contents, noticed, stored, table

TREES = {
    "größe": [5.1, -4.9e-12, None],
    "mass": [1234, 980, 20],
    "kind": ["café", "elm, red", "café"],
}
FRAME = pd.DataFrame(TREES)
ROWS = [list(TREES), *map(list, zip(*TREES.values(), strict=True))]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
CSV = FRAME.to_csv(index=False).encode()
ARRAYS = {name: np.array(cells, str if name == "kind" else float) for name, cells in TREES.items()}
ARFF = """% Trees
@RELATION trees
@attribute 'größe' REAL
@attribute mass integer % kg
@attribute kind {café, 'elm, red'}

@data
"""
SAME = {
    "xlsx": workbook(trees=ROWS),
    "titled.xlsx": workbook(notes=[["See over"]], trees=[["Trees"], [], *ROWS, ["Total", 2234]]),
    "misnamed.csv": workbook(trees=ROWS),
    "misnamed.xls": CSV,
    "parquet": saved(pl.DataFrame(TREES).write_parquet),
    "json": json.dumps(RECORDS),
    "utf16.json": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "rows.json": json.dumps(ROWS),
    "lists.json": json.dumps(TREES),
    "wrapped.json": json.dumps({"count": 3, "items": RECORDS}),
    **{
        f"{orient}.json": FRAME.to_json(orient=orient, double_precision=15)
        for orient in ("columns", "index", "split", "table")
    },
    "jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS),
    "lines.txt": "\n".join(map(json.dumps, ROWS)),
    "npz": saved(np.savez_compressed, **ARRAYS),
    "npy": saved(np.save, np.rec.fromarrays(ARRAYS.values(), names=list(ARRAYS))),
    "arff": ARFF + "5.1,1234,café\n-4.9e-12, 980, 'elm, red' % felled\n?\t20\t\"café\"\n",
    "sparse.arff": ARFF + "{0 5.1, 1 1234}\n{0 -4.9e-12,1 980,2 'elm, red'}\n{0 ?, 1 20}",
    "csv.gz": gzip.compress(CSV),
    "zip": zipped({"a/trees.csv": CSV, "README.txt": "Trees", "__MACOSX/._trees.csv": "x"}),
    "book.zip": zipped({"trees.xlsx": workbook(trees=ROWS)}),
}


@pytest.mark.parametrize("name", SAME)
def test_each_format_gives_the_same_table(name):
    found = contents(stored(table(SAME[name], f"trees.{name}")))
    assert {name: cells for name, cells in found.items() if name != "index"} == TREES


def test_a_sheet_is_chosen_by_name_or_number_and_its_rows_are_named_as_excel_does():
    days = [["day", "x"], [datetime.date(2024, 3, 1), 0.1 + 0.7], [datetime.date(2024, 3, 2), 2]]
    book = workbook(days=days, trees=ROWS, bad=[[], ["x"], [1], [2], ["about 5"], [4]])
    assert noticed(table(book), "'trees'", "'days'")
    for sheet in ("days", 1):
        assert contents(table(book, sheet=sheet)) == {
            "day": ["2024-03-01", "2024-03-02"],
            "x": [0.1 + 0.7, 2],
        }
    with pytest.raises(BadInput, match="row 5, column 'x' holds 'about 5'"):
        table(book, sheet="bad")
    with pytest.raises(BadInput, match="Did you mean 'days'"):
        table(book, sheet="dais")


def test_nested_values_become_columns():
    rows = [{"at": {"x": 1, "y": 2}, "v": [3, 4], "ok": True}, {"v": [5], "ok": False}]
    expected = {"at.x": [1, None], "at.y": [2, None], "v1": [3, 5], "v2": [4, None]}
    assert contents(table(json.dumps(rows))) == expected | {"ok": ["True", "False"]}
    parquet = saved(pl.DataFrame(rows).write_parquet)
    assert contents(table(parquet)) == expected | {"ok": ["true", "false"]}


X, Y = np.arange(15.0).reshape(5, 3) ** 2, np.array([0, 1, 1, 0, 1])
XY = {"x1": [0, 9, 36, 81, 144], "x2": [1, 16, 49, 100, 169], "x3": [4, 25, 64, 121, 196]}
XY["y"] = [0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    "content",
    [
        saved(np.savez, x=X, y=Y, note=np.array(3)),
        saved(np.savez, x=np.asfortranarray(X).astype(">f4"), y=Y.astype(bool)),
        saved(savemat, {"x": X, "y": Y}),
        saved(savemat, {"x": X.T, "y": Y}, do_compression=True),
        saved(savemat, {"x": sparse.csc_array(X), "y": Y[:, None]}),
    ],
    ids=["npz", "odd types", "mat", "patterns in columns", "sparse"],
)
def test_arrays_are_laid_side_by_side_and_y_is_the_target(content):
    dataset = table(content)
    assert (contents(dataset), dataset.declared.target) == (XY, "y")


def test_training_and_test_arrays_are_never_mixed():
    pictures = np.arange(30).reshape(5, 2, 3)
    content = saved(np.savez, x_test=-pictures, y_test=Y, x_train=pictures, y_train=Y)
    dataset = table(content)
    assert list(dataset.named) == [*(f"x{at}" for at in range(1, 7)), "y"]
    assert (contents(dataset)["x2"][0], dataset.declared.image) == (1, [2, 3])
    assert noticed(dataset, "skipped 'x_test', 'y_test'")
    assert contents(table(content, arrays="x_test,y_test"))["x2"][0] == -1


def test_matlab_cells_and_structs_are_read():
    kinds = np.array(["oak", "elm", "oak", "oak", "elm"], object)
    dataset = table(saved(savemat, {"s": {"x": X[:, 0], "kind": kinds}}))
    assert contents(dataset) == {"s.x": XY["x1"], "s.kind": list(kinds)}


FANN = "3 2 1\n0 0.5\n1\n-1 2\n0\n3e1 4\n1\n"
SNNS = """SNNS pattern definition file V3.2
generated at Mon Apr 25 18:08:50 1994

No. of patterns : 3
No. of input units : 2
No. of output units : 1
# 1
0 0.5 1
-1
2 # 2
0
30 4 1
"""


@pytest.mark.parametrize(
    "text", [FANN, SNNS, "3 2 1\n0\n0.5 1 -1\n2 0 30 4 1", "3 2 1\r\n0 0.5 1\r\n-1 2 0\r\n30 4 1"]
)
def test_the_older_tools_files_declare_their_outputs(text):
    dataset = table(text, "xor.data")
    assert contents(dataset) == {"c1": [0, -1, 30], "c2": [0.5, 2, 4], "c3": [1, 0, 1]}
    assert dataset.declared.target == "c3"


def test_snns_patterns_may_each_name_a_class():
    head = SNNS[: SNNS.index("# 1")] + "No. of classes : 2\n"
    dataset = table(head + "0 1\n1\noak\n2 3 0 elm\n4\n5 1 oak")
    assert (contents(dataset)["c2"], contents(dataset)["class"]) == (
        [1, 3, 5],
        ["oak", "elm", "oak"],
    )


def test_a_table_of_three_whole_numbers_is_not_taken_for_fann():
    assert table("5 2 1\n1 1 0\n2 2 1\n", "t.data").rows == 3


def test_prose_is_words_or_letters():
    text = "The cat\u2019s hat fell.\nIt was red\n\nthe end"
    assert contents(table(text, "tale.txt")) == {
        "paragraph": [1] * 8 + [2] * 2,
        "line": [1] * 5 + [2] * 3 + [4] * 2,
        "word": ["the", "cat's", "hat", "fell", ".", "it", "was", "red", "the", "end"],
    }
    assert contents(table("NA b\r\ne\u0301", format="letters"))["letter"] == list("NA b\né\n")
    assert set(contents(table(text, "tale.txt", vocabulary=2))["word"]) == {"the", "<rare>"}
    assert table("sky air play\nrain hot yes\nsun hot no\n", "t.txt").rows == 2


NPY = saved(np.save, X)
REFUSED = {
    "pickled": (saved(np.save, np.array([{}])), "pickled"),
    "pickled inside": (saved(np.savez, x=np.array([{}])), "'x' holds pickled"),
    "lying header": (NPY.replace(b"(5, 3), }" + b" " * 12, b"(5000000000000, 3), }"), "cut short"),
    "complex": (saved(np.save, X * 1j), "complex"),
    "hdf5": (b"MATLAB 7.3 MAT-file" + bytes(600), "v7.3.*'-v7'"),
    "deep": ("[" * 100_000, "nested over 200"),
    "bad line": ('{"x": 1}\n{"x": 2}\n{"x": }', "line 3"),
    "uneven lists": ('{"x": [1, 2], "y": [1]}', "differ in length"),
    "word in json": ('[{"x": 1}, {"x": "about 5"}, {"x": 2}]', "row 2, column 'x'"),
    "undeclared label": (ARFF + "1,2,ash", "row 8, column 'kind' holds 'ash'"),
    "short arff row": (ARFF + "1,2", "row 8 has 2 values for 3"),
    "arff word": (ARFF + "1,two,café", "row 8, column 'mass' holds 'two'"),
    "arff header alone": (ARFF, "only a header"),
    "fann count": (FANN + "1 1\n0\n", "9 values, but it has 12"),
    "fann word": (FANN.replace("3e1", "3,1"), "line 6 holds '3,1'"),
    "two tables": (zipped({"a.csv": CSV, "b.csv": CSV}), "a.csv, b.csv.*`member`"),
    "cut zip": (zipped({"a.csv": CSV})[:-30], "cannot be read as zip"),
    "cut parquet": (SAME["parquet"][:-9], "cannot be read as parquet"),
    "document": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a document"),
    "nested": (gzip.compress(gzip.compress(gzip.compress(CSV))), "nested formats"),
    "empty sheet": (workbook(a=[]), "empty"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_says_what_is_wrong(content, message):
    with pytest.raises(BadInput, match=message):
        table(content)


@pytest.mark.parametrize("name", ["zip", "csv.gz", "xlsx", "npz"])
def test_what_would_unpack_past_the_limit_is_refused(monkeypatch, name):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 50)
    with pytest.raises(TooLarge, match="unpacked"):
        table(SAME[name], f"a.{name}")


@pytest.mark.parametrize("name", SAME)
def test_too_many_cells_are_refused_in_every_format(monkeypatch, name):
    monkeypatch.setattr(limits, "CELLS", 5)
    with pytest.raises(TooLarge, match="cells"):
        table(SAME[name], f"a.{name}")


def test_an_option_for_another_format_is_refused():
    with pytest.raises(BadInput, match="sheet: it does not apply to delimited"):
        table(CSV, sheet="1")


_OURS = {"arff": SAME["arff"] + "{1 2}", "fann": FANN, "snns": SNNS, "words": "A b.\n\nc"}
_PIECES = [*"{}[],:'\"%#\\?@ \n\t019-.e", "@data", "null", "{}", "[]", "\x0b", "٣", "\\u0000"]


@settings(max_examples=500)
@given(st.sampled_from(list(_OURS)), st.data())
def test_a_damaged_file_is_a_table_or_a_refusal_of_our_own(kind, data):
    text = _OURS[kind]
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        piece = "".join(data.draw(st.lists(st.sampled_from(_PIECES), max_size=3)))
        text = text[:at] + piece + text[at + data.draw(st.integers(0, 4)) :]
    _assert_table_or_refusal(text, kind)


_JSON = st.recursive(
    st.sampled_from([None, True, 1, 2.5, 10**30, float("nan"), "", "a", "\0", "1"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["", "0", "a", "a1", "data", "columns"]), inner, max_size=3
        )
    ),
    max_leaves=10,
)


@settings(max_examples=300)
@given(_JSON)
def test_any_json_is_a_table_or_a_refusal_of_our_own(value):
    _assert_table_or_refusal(json.dumps(value), "json")


def _assert_table_or_refusal(text, kind):
    try:
        dataset = table(text, format=kind)
    except BadInput as refusal:
        fault = "cannot be read as" in refusal.message
    else:
        fault = "\\u0000" in json.dumps(stored(dataset).description(), allow_nan=False).replace(
            "\\\\", ""
        )
    assert not fault


def test_the_documented_plugin_adds_a_reader_and_a_dataset(tmp_path, pytestconfig):
    page = (pytestconfig.rootpath / "docs/readers.md").read_text()
    (tmp_path / "tallies.py").write_text(page.split("```")[1].removeprefix("python"))
    dataset = read("birds.tally", b"owl=||\nwren=|||\n", ReadOptions(), Registry(tmp_path).readers)
    assert contents(dataset) == {"n": [2, 3], "kind": ["owl", "wren"]}
    result = hebblab.train(
        {"rule": "perceptron", "data": {"dataset": "steps"}, "epochs": 0}, plugins_dir=tmp_path
    )
    assert result.spec["data"]["target"] == "c2"


def test_starting_up_loads_no_library_for_a_format():
    heavy = {"PIL", "python_calamine", "scipy.io", "pandas", "sklearn", "bs4"}
    code = f"import sys, hebblab.registry as r; r.installed(); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"
