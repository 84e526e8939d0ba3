"""Between a form's text and a spec's values."""

from enum import Enum
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from hebblab.errors import BadInput
from hebblab.service.pages.fields import Field, complaints, fields_of, stated


class Colour(Enum):
    red = "red"


class Settings(BaseModel):
    rate: float | None = None
    hidden: list[int] = [4]
    batch: int | Literal["all"] = 1
    units: Literal["each"] | list[int] | None = None
    target: str | list[str] | None = None
    features: list[str] | None = None
    test: float | str | None = None
    shuffle: bool = True
    order: Literal[1, 2] = 1
    colour: Colour = Colour.red


FIELDS = fields_of(Settings)
ROWS = Field("data.inputs", {"type": "array"}, table=True)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("rate", ".5", 0.5),
        ("rate", "0,5", "0,5"),
        ("rate", "nan", "nan"),
        ("hidden", "8", [8]),
        ("hidden", "8, 4", [8, 4]),
        ("hidden", "8 4", [8, 4]),
        ("hidden", "[]", []),
        ("batch", "all", "all"),
        ("batch", "32", 32),
        ("units", "each", "each"),
        ("units", "0, 3", [0, 3]),
        ("target", "2024", "2024"),
        ("target", "true", "true"),
        ("target", '["a", "b"]', ["a", "b"]),
        ("features", "petal length, 7", ["petal length", "7"]),
        ("test", "0.2", 0.2),
        ("test", "iris", "iris"),
        ("shuffle", "false", False),
        ("order", "2", 2),
    ],
)
def test_text_is_read_as_its_setting_needs(name, text, value):
    read = stated(FIELDS.values(), {name: text})
    assert repr(read) == repr({name: value})


def test_menus_follow_from_the_schema():
    menus = {name: list(one.choices) for name, one in FIELDS.items() if one.choices}
    assert menus == {"shuffle": ["true", "false"], "order": ["1", "2"], "colour": ["red"]}


@given(st.lists(st.text('aé1 ,["\\', max_size=5), max_size=3))
def test_any_column_names_survive_the_form(names):
    assert FIELDS["features"].value(FIELDS["features"].text(names)) == names


@given(st.lists(st.lists(st.integers() | st.text("a1 ,[", max_size=3), max_size=3), max_size=3))
def test_any_rows_survive_the_form(rows):
    assert ROWS.value(ROWS.text(rows)) == rows


def test_each_complaint_goes_beside_its_field():
    refusal = BadInput("params.hidden.0", "is bad. Also params.rate: is worse. Also epochs: no.")
    assert complaints(refusal, ["params.hid", "params.hidden", "params.rate"]) == {
        "params.hidden": "is bad.",
        "params.rate": "is worse.",
        "": "epochs: no.",
    }
