"""Delimited files read as their authors meant them, or are refused by row and column."""

import csv
import io
import json

import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hebblab.data import blocks, delimited
from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import ReadOptions, limits
from support.tables import contents, noticed, stored, table

CLEAN = "größe,mass,kind\n5.1,1234.5,café\n-4.9,980,elm\n0.25,20,café\n7,3000.75,elm\n"
EXPECTED = {
    "größe": [5.1, -4.9, 0.25, 7],
    "mass": [1234.5, 980, 20, 3000.75],
    "kind": ["café", "elm", "café", "elm"],
}
HEAD, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(autouse=True, params=["row by row", "quickly", "in blocks"])
def _both_parsers(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 20)
        monkeypatch.setattr(blocks, "_COLUMN_BYTES", 0)
    if request.param != "row by row":
        monkeypatch.setattr(blocks, "QUICK_BYTES", 0)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": " " + CLEAN.replace(",", "   "),
    "single spaces": CLEAN.replace(",", " "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("elm\n", "elm\r", 1),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("elm\n", "elm\n\n  \n,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after data only": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "separator after header only": HEAD + ",\n" + BODY,
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "padded quotes": CLEAN.replace("elm", ' "elm" '),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234").replace("3000", "3.000"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("3000.75", '"3000,75"'),
    "minus sign": CLEAN.replace("-", "−"),
    "brackets": CLEAN.replace("-4.9", "(4.9)"),
    "exponents": CLEAN.replace("980", "9.8E+02"),
    "comment header": "# " + CLEAN.replace(",", " "),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_an_ordinary_variant_gives_the_clean_result(text):
    assert contents(table(text)) == EXPECTED


TRIMMED = {
    "title": ("Trees of the park\n\n" + CLEAN, "row 1"),
    "padded title": ("Trees,,\n" + CLEAN, "row 1"),
    "details": ("Exported,2024-05-01\nRows,4\n\n" + CLEAN, "row 2"),
    "separator line": ("sep=;\n" + GERMAN, "row 1"),
    "units": (f"{HEAD}\ncm,kg/m^3,\n{BODY}", "row 2"),
    "dashes for units": (f"{HEAD}\n-,-,\n{BODY}", "row 2"),
    "total among numbers": (CLEAN + "Total,5235.25,\n", "row 6"),
    "total among labels": (CLEAN + "7.45,5235.25,Total\n", "row 6"),
    "total with no label": (CLEAN + "7.45,5235.25,\n", "row 6"),
    "total with another label": (CLEAN + "7.45,5235.25,Insgesamt\n", "row 6"),
    "mean and note": (CLEAN + "Mean,1308.8,\n\nSource: a survey\n", "row 8"),
    "case": (CLEAN.replace("20,café", "20,Café"), "'Café'"),
    "accents": (CLEAN.replace("20,café", "20,cafe\u0301"), "'kind'"),
    "currency": (
        "größe,mass,kind\n5.1,$1234.5,café\n-4.9,$980,elm\n0.25,$20,café\n7,$3000.75,elm",
        "$",
    ),
}


@pytest.mark.parametrize(("text", "word"), TRIMMED.values(), ids=TRIMMED)
def test_what_is_skipped_or_assumed_has_a_notice(text, word):
    dataset = table(text)
    assert contents(dataset) == EXPECTED
    assert noticed(dataset, word)


@pytest.mark.parametrize("mark", ["NA", "n/a", "?", "", "#DIV/0!", "NaN", "null", "-", "Inf"])
def test_marks_among_numbers_are_counted_as_missing(mark):
    dataset = table(CLEAN.replace("5.1", mark))
    assert contents(dataset)["größe"] == [None, -4.9, 0.25, 7]
    assert dataset.description()["columns"][0].items() >= {"type": "number", "missing": 1}.items()


REFUSED = {
    "word": (CLEAN.replace("0.25", "about 5"), "row 4, column 'größe' holds 'about 5'"),
    "word first": (CLEAN.replace("5.1", "about 5"), "row 2, column 'größe'"),
    "word, one number column": ("x,k\nabout 5,a\n1,b\n2,a\n3,b\n", "row 2, column 'x'"),
    "word after a break": ('x,k\n1,"a\nb"\n\n2,a\n3,b\nsix,a\n', "row 7, column 'x'"),
    "word with no header": ("about 5,1,2\n3,4,5\n6,7,9\n", "row 1, column 'c1'"),
    "second header": (CLEAN + CLEAN, "row 6"),
    "unclear mark": ("x;k\n1,234;a\n5,678;b\n", "decimal=comma"),
    "short row": (CLEAN.replace("-4.9,", ""), "row 3 .* has 2 cells"),
    "long row": (CLEAN.replace("-4.9", "-4,9"), "row 3 .* has 4 cells"),
    "cut off": (CLEAN + "3.5,12", "row 6"),
    "bare decimal commas": ("x,y\n1,5,2,5\n3,5,4,5\n1,0,7,5\n", "row"),
    "one column of decimal commas": ("x\n1,5\n2,5\n3,25\n", "row 2"),
    "open quote": (CLEAN.replace("980,elm", '980,"elm'), "row 3 has a quote"),
    "header alone": (HEAD, "only a header"),
    "empty": ("", "empty"),
    "blank": (" \n\r\n", "empty"),
    "pdf": (b"%PDF-1.7\n\xe2\xe3", "PDF"),
    "pickle": (b"\x80\x04\x95", "pickle"),
    "nul": (CLEAN.replace("elm", "elm\0"), "row 3 has a NUL"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_says_where_and_what(text, message):
    with pytest.raises(BadInput, match=message) as refusal:
        table(text)
    assert refusal.value.field == "file"


def test_a_word_far_down_is_found():
    lines = [f"{i / 7},{i % 3}" for i in range(300)]
    lines[250] = "about 5,1"
    with pytest.raises(BadInput, match="row 252, column 'x'"):
        table("x,y\n" + "\n".join(lines))


def test_many_words_among_numbers_make_text_and_never_a_category():
    dataset = table("doors,y\n" + "2,a\n3,b\n4,a\n5more,b\n" * 10)
    assert dataset.columns[0].type == "text"
    assert noticed(dataset, "row 5", "5more", "types=doors:category")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x;k\n1,234;a\n", {"decimal": "comma"}, {"x": [1.234], "k": ["a"]}),
        ("x;k\n1,234;a\n", {"decimal": "."}, {"x": [1234], "k": ["a"]}),
        ("x;k\n1.234;a\n", {"decimal": ","}, {"x": [1234], "k": ["a"]}),
        ("1,2\n3,4\n", {"header": "true"}, {"1": [3], "2": [4]}),
        ("a,b\nc,d\n", {"header": "false", "decimal": ""}, {"c1": ["a", "c"], "c2": ["b", "d"]}),
        ("9,9\nx,y\n1,2\n", {"skip": "1"}, {"x": [1], "y": [2]}),
        ("x:y\n1:2\n", {"separator": ":"}, {"x": [1], "y": [2]}),
        ('x\ty\n1\t"a\n', {"separator": "tab", "quote": "none"}, {"x": [1], "y": ['"a']}),
        ("x,k\n1,кот\n".encode("cp1251"), {"encoding": "CP1251"}, {"x": [1], "k": ["кот"]}),
        ("x,k\n1,é\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, {"x": [1], "k": ["é"]}),
        ("x\n-999.0\nlost\n2\n", {"missing": "-999, lost"}, {"x": [None, None, 2]}),
        ("z,x\n01,1\n1,2\n", {"types": "z:category"}, {"z": ["01", "1"], "x": [1, 2]}),
        ("z,x\n1,1\n2,2\n", {"types": "z:category"}, {"z": ["1", "2"], "x": [1, 2]}),
    ],
)
def test_an_option_settles_it(text, options, expected):
    assert contents(table(text, **options)) == expected


@pytest.mark.parametrize(
    "options",
    [{"encoding": "rot13"}, {"encoding": "martian"}, {"separator": "ab"}, {"types": "x"}, {"a": 1}],
)
def test_a_senseless_option_is_refused(options):
    with pytest.raises(pydantic.ValidationError):
        ReadOptions(**options)


def test_an_option_that_does_not_fit_the_file_is_refused():
    with pytest.raises(BadInput, match="encoding: the file is not in utf-8"):
        table(CLEAN.encode("cp1252"), encoding="utf8")
    with pytest.raises(BadInput, match="Did you mean 'mass'"):
        table(CLEAN, types="mas:number")


def test_other_columns_show_that_a_point_marks_thousands():
    assert contents(table("x;y\n1.234;0,5\n12;2,5\n"))["x"] == [1234, 12]
    assert noticed(table("x;y\n1.234;1\n12;2\n"), "1.234", "decimal=comma")


def test_valid_utf8_is_never_taken_for_a_code_page():
    assert contents(table("x,k\n1,绞敦纠酬\n2,elm\n"))["k"] == ["绞敦纠酬", "elm"]


def test_na_is_a_label_unless_the_file_uses_it_among_numbers():
    regions = table("x,region\n1,NA\n2,EU\n3,None\n")
    assert contents(regions)["region"] == ["NA", "EU", "None"]
    text = "x,sex\n1,NA\nNA,f\n3,m\n"
    assert contents(table(text))["sex"] == [None, "f", "m"]
    assert noticed(table(text), "'NA'", "'sex'")
    assert contents(table(text, types="sex:category"))["sex"] == ["NA", "f", "m"]


def test_short_labels_that_differ_in_case_stay_apart():
    assert table("x,g\n" + "1,AA\n2,Aa\n3,aa\n" * 3).columns[1].labels == ["AA", "Aa", "aa"]


def test_a_last_row_with_a_label_like_a_total_is_kept():
    assert table("film,score\nAlien,8\nHeat,7\nTotal Recall,6\n").rows == 3
    assert table("x,y\n1,1\n2,1\n3,1\n6,4\n").rows == 4
    assert table("x,k\n1,a\n2,b\n3,a\n6,b\n").rows == 4
    assert table("x,y\n" + "0,1\n" * 12 + "0,0\n").rows == 13
    assert table("x,grade\n1,good\n2,good\n3,average\n").rows == 3


def usable(dataset):
    return [c["name"] for c in dataset.description()["columns"] if c["usable"]]


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "id", "PassengerId", "row", "serial"])
def test_an_id_is_left_out(name):
    dataset = table(f"{name},x,k\n" + "".join(f"{i},{i % 5}.5,{'ab'[i % 2]}\n" for i in range(12)))
    assert usable(dataset) == ["x", "k"]
    assert noticed(dataset, "an id")


def test_a_type_for_all_columns_leaves_an_id_aside():
    dataset = table("".join(f"{i % 2} {i % 3} data_{i}\n" for i in range(12)), types="*:category")
    assert ([c.type for c in dataset.columns[:2]], usable(dataset)) == (
        ["category"] * 2,
        ["c1", "c2"],
    )


def test_row_names_from_r_are_left_out():
    assert usable(table('"x" "k"\n"1" 0.5 "a"\n"2" 1.5 "b"\n"3" 1.5 "b"\n"4" 0.5 "a"\n')) == [
        "x",
        "k",
    ]


def test_dates_and_free_text_are_left_out_but_the_x_of_a_curve_is_not():
    rows = "".join(f"{i + 1}/3/2024,seen by {i} people,{i}.5\n" for i in range(12))
    assert [c.type for c in table("day,note,x\n" + rows).columns] == ["date", "text", "number"]
    assert usable(table("x,y\n" + "".join(f"{i},{i * i}\n" for i in range(20)))) == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2,a\n3,4,b\n", ["c1", "c2", "c3"], 2),
        ("sunny,hot,no\nrain,hot,yes\nsunny,mild,yes\n", ["c1", "c2", "c3"], 3),
        ("sky,air,play\nrain,hot,yes\nsunny,mild,yes\n", ["sky", "air", "play"], 2),
        ("0,1,2,label\n" + "0.5,1.5,0.1,a\n" * 12, ["0", "1", "2", "label"], 12),
        ("a,a,a_2,\n1,2,3,4\n", ["a", "a_2", "a_2_2", "c4"], 1),
        ("length in cm\n1\n2\n3\n", ["length in cm"], 3),
        (",k\n0,a\n1,b\n2,a\n", ["c1", "k"], 3),
        (",1,2\n3,4,5\n6,7,9\n", ["c1", "c2", "c3"], 3),
        ("name\nred oak\nelm\nash\nelm\n", ["name"], 4),
        ("x,y,z,k\n1,,,\n1,2,3,a\n4,5,6,b\n", ["x", "y", "z", "k"], 3),
        (",,7,\n1,2,3,4\n4,5,6,9\n", ["c1", "c2", "c3", "c4"], 3),
    ],
)
def test_the_header_is_told_from_the_data(text, names, rows):
    dataset = table(text)
    assert (list(dataset.named), dataset.rows) == (names, rows)


@pytest.mark.parametrize(
    ("limit", "most"), [("COLUMNS", 2), ("CELLS", 10), ("ROWS", 3), ("LINE_BYTES", 12)]
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(TooLarge, match=str(most)):
        table(CLEAN)


def test_the_hash_covers_the_bytes_and_the_options():
    hashes = {table(CLEAN).hash, table(CLEAN + "\n").hash, table(CLEAN, header=True).hash}
    assert len(hashes) == 3
    assert table(CLEAN, "other.txt").hash in hashes


def test_a_dataset_comes_back_from_storage_whole():
    rows = "".join(
        f"{i},2024-01-{i + 1:02},note {i},{'ab '[i % 3]},{i / 7 or ''},\n" for i in range(12)
    )
    dataset = table("id,day,note,k,x,void\n" + rows)
    loaded = stored(dataset)
    assert (loaded.hash, contents(loaded)) == (dataset.hash, contents(dataset))
    assert json.loads(json.dumps(dataset.description(), allow_nan=False)) == loaded.description()


def test_every_double_is_read_exactly():
    values = np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-150, 150)
    text = "x,y\n" + "".join(f"{value!r},1\n" for value in values.tolist())
    assert contents(table(text))["x"] == values.tolist()


_LABELS = st.sampled_from(["oak", "red, oak", 'the "elm"', "a;b", "x y", "é"])
_ROWS = st.tuples(st.floats(-1e9, 1e9), _LABELS, st.none() | st.integers(-9999, 9999))


@given(
    st.lists(_ROWS, min_size=1, max_size=7),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_a_csv_writer_wrote_is_read_back(rows, separator, end):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([("x", "k", "n"), *rows])
    assert contents(table(text.getvalue())) == dict(
        zip("xkn", map(list, zip(*rows, strict=True)), strict=True)
    )


_PIECES = [
    *'1207.,,,;\t "\n\n\n\r-e#é',
    "NA",
    "Total",
    "id",
    "inf",
    "1,234",
    "kg",
    "\xa0",
    "٣",
    "²",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_PIECES), max_size=30), st.sampled_from([None, True, False]))
def test_any_text_is_a_table_or_a_refusal(pieces, header):
    try:
        dataset = table("".join(pieces), header=header)
    except BadInput:
        return
    assert {len(column) for column in dataset.columns} == {dataset.rows}
    assert contents(stored(dataset)) == contents(dataset)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(_PIECES), max_size=6), st.integers(0, 23), st.sampled_from(",;\t "))
def test_both_parsers_agree_on_damage_below_the_rows_that_they_sample(pieces, at, separator):
    tail = '1.5,"a",2\n7,b,\n3,"c",4\n'
    text = "x,k,n\n" + "1.5,a,2\n2,b,3\n" * 3 + tail[:at] + "".join(pieces) + tail[at:]

    def outcome(quick_bytes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(blocks, "QUICK_BYTES", quick_bytes)
            patch.setattr(delimited, "_TOP_ROWS", 6)
            try:
                return contents(table(text.replace(",", separator)))
            except BadInput:
                return None

    careful = outcome(10**9)
    # polars accepts some stray quotes and carriage returns that the csv module refuses.
    assert outcome(0) == careful or (careful is None and {'"', "\r"} & set(pieces))
