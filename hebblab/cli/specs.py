"""Reading a spec from a YAML or JSON file, with changes from the command line."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import click
lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError

from hebblab.errors import BadInput
from hebblab.sources import each_dataset

spec_argument = click.argument("file", metavar="SPEC", type=click.File("rb"))
set_option = click.option(
    "--set",
    "changes",
    metavar="FIELD=VALUE",
    multiple=True,
    help="Change a field, as in --set params.hidden=[8]. May be repeated.",
)


def parsed(text: str | bytes, field: str) -> Any:
    """A value written in YAML 1.2, in which `1e-3` is a number and `no` is a word."""
    yaml = YAML(typ="safe")
    yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    try:
        return yaml.load(text)
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        raise BadInput(field, f"is not valid YAML or JSON. {error}") from None


def read_value(file: IO[bytes]) -> Any:
    name = getattr(file, "name", "input")
    if not name.lower().endswith(".json"):
        return parsed(file.read(), name)
    try:
        return json.load(file)
    except (ValueError, RecursionError) as error:
        raise BadInput(name, f"is not valid JSON. {error}") from None


def changed(fields: dict[str, Any], changes: Iterable[str]) -> dict[str, Any]:
    for change in changes:
        path, equals, value = change.partition("=")
        *parents, leaf = path.split(".")
        inner = fields
        for parent in parents:
            inner = inner.setdefault(parent, {}) if isinstance(inner, dict) else None
        if not equals or not isinstance(inner, dict):
            raise BadInput("--set", f"cannot apply {change!r}. Write it as params.hidden=[8].")
        inner[leaf] = parsed(value, path)
    return fields


def read_spec(
    file: IO[bytes], changes: Iterable[str], use: Callable[[Path, dict[str, Any]], Any]
) -> dict[str, Any]:
    """Where the spec gives a file in place of a dataset, put what `use` returns for that file.

    With reading options, it is `{file: PATH, header: false}`. The file is
    looked for beside the spec, and then in the working folder.
    """
    spec, name = read_value(file), getattr(file, "name", "input")
    if not isinstance(spec, dict):
        raise BadInput(name, "must hold a spec's fields, such as `rule:` and `data:`.")
    return with_files(changed(spec, changes), Path(name).parent, use)


def with_files(
    spec: dict[str, Any], beside: Path, use: Callable[[Path, dict[str, Any]], Any]
) -> dict[str, Any]:
    def resolved(value: Any) -> Any:
        options = dict(value) if isinstance(value, dict) else {"file": value}
        given = options.pop("file", None)
        if isinstance(given, str) and (isinstance(value, dict) or "." in given or "/" in given):
            for folder in (beside, Path()):
                if (path := folder / Path(given).expanduser()).is_file():
                    return use(path, options)
            if isinstance(value, dict):
                raise BadInput("data", f"there is no file {given!r}. Correct the path.")
        return value

    return dict(each_dataset(spec, resolved))
