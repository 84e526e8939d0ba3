"""Nothing in the public plugin API is undocumented."""

import dataclasses
import inspect
import re
from importlib.resources import files
from pathlib import Path

import pytest

from hebblab import plugin
from hebblab.bench.tasks import TASKS
from hebblab.conformance.catalogue import CHECKS
from hebblab.plugin import hooks

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "plugin-api.md").read_text() + (DOCS / "readers.md").read_text()
PUBLIC = {name: getattr(plugin, name) for name in plugin.__all__}
FOR_RULES = ("epochs", "material", "rule", "world")


def missing(names, text=REFERENCE):
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return sorted(set(names) - set(re.findall(r"\w+", code)))


def test_every_name_hook_check_and_task_is_in_the_reference():
    hook_names = [name for name in vars(hooks) if name.startswith("hebblab_")]
    tasks = [name for kind in TASKS.values() for name in kind]
    assert missing([*PUBLIC, *hook_names, *CHECKS, *tasks]) == []


@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind in PUBLIC.values()
        if inspect.isclass(kind)
        and kind.__module__.removeprefix("hebblab.plugin.") in FOR_RULES
        and kind is not plugin.Params
    ],
)
def test_every_member_of_a_rules_classes_is_in_the_reference(kind):
    members = {name for name in (*vars(kind), *inspect.get_annotations(kind)) if name[0] != "_"}
    rows = "".join(re.findall(rf"^\|.*`{kind.__name__}`.*", REFERENCE, re.M))
    own_section = kind in (plugin.Rule, plugin.World)
    assert missing(members, REFERENCE if own_section else rows) == []


def test_every_class_function_and_method_has_a_docstring():
    found = dict(PUBLIC)
    for name, owner in PUBLIC.items():
        if inspect.ismodule(owner) or inspect.isclass(owner):
            for member, value in vars(owner).items():
                home = getattr(value, "__module__", "") or ""
                offered = member in getattr(owner, "__all__", ()) or home in (
                    owner.__name__,
                    getattr(owner, "__module__", None),
                )
                if offered and home.startswith("hebblab") and member[0] != "_":
                    found[f"{name}.{member}"] = value
    assert {"Rule.start", "algebra.matmul", "activations.evaluate"} <= found.keys()

    def undocumented(value):
        made_up = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
        return not value.__doc__ or (made_up and value.__doc__.startswith(f"{value.__name__}("))

    coded = {k: v for k, v in found.items() if inspect.isclass(v) or hasattr(v, "__code__")}
    assert [name for name, value in coded.items() if undocumented(value)] == []


def test_the_package_says_that_it_is_typed():
    assert (files("hebblab") / "py.typed").is_file()
