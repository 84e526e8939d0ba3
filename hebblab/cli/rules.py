"""The commands that describe a lab's rules and worlds."""

from collections.abc import Callable, Mapping
from typing import Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.errors import BadInput, choices
from hebblab.schemas import allowed
lazy from hebblab.client.connection import known_url
lazy from hebblab.registry import installed
lazy from hebblab.settings import Settings


@click.command()
@click.argument("name", metavar="[RULE]", required=False)
@json_option
def rules(name: str | None, as_json: bool) -> None:
    """List the lab's rules, or show one's settings.

    With no lab, they are the rules that are installed here.
    """
    _describe("rule", name, as_json, print_rule)


@click.command()
@click.argument("name", metavar="[WORLD]", required=False)
@json_option
def worlds(name: str | None, as_json: bool) -> None:
    """List the worlds that a network can act in, or show one's settings.

    With no lab, they are the worlds that are installed here.
    """
    _describe("world", name, as_json, _print_world)


def _describe(
    kind: str, name: str | None, as_json: bool, show: Callable[[Mapping[str, Any]], None]
) -> None:
    found = {one["name"]: one for one in _offered(f"{kind}s")}
    if name and name not in found:
        raise BadInput(kind.upper(), f"no {kind} is called {name!r}. {choices(name, found)}")
    if as_json:
        return print_json(found[name] if name else list(found.values()))
    if name:
        return show(found[name])
    firsts = [(key, one["description"].partition("\n")[0]) for key, one in found.items()]
    print_table(firsts, width=100)


def _offered(kinds: str) -> list[dict[str, Any]]:
    if known_url():
        return list(getattr(hebblab.Client(), kinds)())
    return [one.described() for one in getattr(installed(Settings().plugins_dir), kinds).values()]


def print_rule(rule: Mapping[str, Any]) -> None:
    click.echo(f"{rule['description']}\n\nTasks: {', '.join(rule['tasks'])}.", nl=False)
    click.echo(f" By default, a run has {rule['epochs']:,} epoch{'s' * (rule['epochs'] > 1)}.\n")
    print_settings(rule["params"])


def _print_world(world: Mapping[str, Any]) -> None:
    click.echo(f"{world['description']}\n")
    print_settings(world["settings"])


def print_settings(settings: Mapping[str, Any]) -> None:
    """From their JSON Schema."""
    rows = [("setting", "default", "")]
    for setting, schema in settings.get("properties", {}).items():
        about = " ".join(schema.get("description", "").split())
        rows.append((setting, schema.get("default"), f"{about} ({'; '.join(allowed(schema))})"))
    print_table(rows, width=600)


COMMANDS = [rules, worlds]
