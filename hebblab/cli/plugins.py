"""The commands for a plugin's author. They work in this process, with no server."""

import sys
from itertools import groupby
from pathlib import Path

import click

from hebblab import launching
from hebblab.cli.output import json_option, print_json
from hebblab.cli.specs import changed

name_argument = click.argument("name")


@click.group()
def plugin() -> None:
    """Write, check and benchmark a learning rule of your own."""


@plugin.command()
@name_argument
@click.option(
    "--set",
    "changes",
    metavar="SETTING=VALUE",
    multiple=True,
    help="Check with this setting, in place of the rule's variants. May be repeated.",
)
@click.option("--traceback", "whole", is_flag=True, help="Stop at a failure, with its traceback.")
@launching.plugins_dir
@json_option
def check(
    name: str, changes: tuple[str, ...], whole: bool, plugins_dir: Path | None, as_json: bool
) -> None:
    """Run the conformance checks on a rule. Exits with 0 if all pass."""
    from hebblab.conformance import Fault, checks_for

    params = [changed({}, changes)] if changes else None
    checks, results = checks_for(name, params=params, plugins_dir=plugins_dir), []
    for case, group in groupby(checks, lambda check: check.case):
        if not as_json:
            click.echo(f"{name}: {case}")
        for each in group:
            try:
                each()
                fault = None
            except Fault as error:
                if whole:
                    raise
                fault = str(error)
            results.append({"name": each.name, "case": case, "passed": not fault, "fault": fault})
            if not as_json:
                click.echo(f"  FAIL  {each.name}: {fault}" if fault else f"  ok    {each.name}")
    failed = sum(not result["passed"] for result in results)
    if as_json:
        print_json({"rule": name, "checks": results})
    else:
        click.echo(f"{len(results) - failed} passed, {failed} failed.")
    sys.exit(bool(failed))


COMMANDS = [plugin]
