"""Class lists as people save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hebblab.errors import BadInput
from hebblab.service.rosters import read_names

NAMES = ["007", "Zoë Ås", "bo@example.org"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "007\nZoë Ås\nbo@example.org",
        "```\n007\nZoë Ås\n---\nbo@example.org\n```\n",
        "Student\r\n 007 \r\n\r\nZoë  Ås\r\nbo@example.org\r\n",
        "Username,\r007,\rZoë Ås,\rbo@example.org,\r",
        'Name,User name\n"Bond, J",007\nZ,Zoë Ås\nB,bo@example.org\n',
        "Autumn class\nUser;the office\n\nID;Login;Year\n"
        "1;007;2\n2;Zoë Ås;2\n3;bo@example.org;1\n;;\n",
        "Name\tE-mail\nJ\t007\nZ\tZoë Ås\nB\tbo@example.org\n",
    ],
)
def test_each_way_of_saving_gives_the_same_names(text, encoding):
    assert read_names(text.encode(encoding)) == NAMES


def test_the_column_can_be_stated():
    assert read_names(b"Name,Matrikel\nAnn,0042\n", "matrikel") == ["0042"]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        (b"", None, "0 names"),
        (b"Smith, Ann\nJones, Bo\n", None, "row 1 has several cells"),
        (b"ann\nbo\nAnn\n", None, "rows 1 and 3"),
        (b"login,year\nann,1\n,2\n", None, "row 3 needs a name"),
        (b"login,year\nann,1\n", "user", "login"),
        (b"PK\x03\x04\x00", None, "not plain text"),
    ],
)
def test_an_unclear_roster_is_refused_with_the_cause(content, column, message):
    with pytest.raises(BadInput, match=message):
        read_names(content, column)


@given(st.binary(max_size=60) | st.text('ab,;"\n\r\tname', max_size=40).map(str.encode))
def test_any_bytes_give_names_or_a_refusal(content):
    try:
        names = read_names(content)
    except BadInput:
        return
    assert all(name and name == name.strip() and "\n" not in name for name in names)
