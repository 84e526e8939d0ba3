"""The command that describes a lab's rules."""

from collections.abc import Mapping
from typing import Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.errors import BadInput, choices
from hebblab.schemas import allowed


@click.command()
@click.argument("name", metavar="[RULE]", required=False)
@json_option
def rules(name: str | None, as_json: bool) -> None:
    """List the lab's rules, or show one's settings.

    With no lab, they are the rules that are installed here.
    """
    from hebblab.client.connection import known_url

    found = {rule["name"]: rule for rule in (hebblab.Client().rules() if known_url() else _here())}
    if name and name not in found:
        raise BadInput("RULE", f"no rule is called {name!r}. {choices(name, found)}")
    if as_json:
        return print_json(found[name] if name else list(found.values()))
    if name:
        return print_rule(found[name])
    firsts = [(key, rule["description"].partition("\n")[0]) for key, rule in found.items()]
    print_table(firsts, width=100)


def _here() -> list[dict[str, Any]]:
    from hebblab.registry import installed
    from hebblab.settings import Settings

    return [entry.described() for entry in installed(Settings().plugins_dir).rules.values()]


def print_rule(rule: Mapping[str, Any]) -> None:
    click.echo(f"{rule['description']}\n\nTasks: {', '.join(rule['tasks'])}.", nl=False)
    click.echo(f" By default, a run has {rule['epochs']:,} epoch{'s' * (rule['epochs'] > 1)}.\n")
    print_settings(rule["params"])


def print_settings(settings: Mapping[str, Any]) -> None:
    """From their JSON Schema."""
    rows = [("setting", "default", "")]
    for setting, schema in settings.get("properties", {}).items():
        about = " ".join(schema.get("description", "").split())
        rows.append((setting, schema.get("default"), f"{about} ({'; '.join(allowed(schema))})"))
    print_table(rows, width=600)


COMMANDS = [rules]
