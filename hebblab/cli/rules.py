"""The command that describes a lab's rules."""


import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.errors import BadInput, choices


@click.command()
@click.argument("name", metavar="[RULE]", required=False)
@json_option
def rules(name: str | None, as_json: bool) -> None:
    """List the lab's rules, or show one's settings."""
    found = {rule["name"]: rule for rule in hebblab.Client().rules()}
    if name and name not in found:
        raise BadInput("RULE", f"no rule is called {name!r}. {choices(name, found)}")
    if as_json:
        return print_json(found[name] if name else list(found.values()))
    if not name:
        firsts = [(key, rule["description"].partition("\n")[0]) for key, rule in found.items()]
        return print_table(firsts, width=100)
    click.echo(found[name]["description"] + "\n")
    rows = [
        (setting, schema.get("default"), " ".join(schema.get("description", "").split()))
        for setting, schema in found[name]["params"].get("properties", {}).items()
    ]
    print_table([("setting", "default", ""), *rows], width=400)


COMMANDS = [rules]
