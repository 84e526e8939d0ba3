"""The commands for a plugin's author. They work in this process, with no server."""

import os
import shlex
import sys
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from hebblab.cli.debugging import authoring, plugins_option, print_import_errors
from hebblab.cli.output import json_option, print_json, print_table, progress_bar
from hebblab.cli.rules import print_rule
from hebblab.cli.specs import changed
from hebblab.errors import BadInput, listing
from hebblab.scaffold import KINDS, write_package
lazy from hebblab.bench import bench as benchmark
lazy from hebblab.bench.report import report
lazy from hebblab.conformance import Fault, checks_for
lazy from hebblab.plugin import API_VERSION
lazy from hebblab.registry import installed

name_argument = click.argument("name")


@click.group()
def plugin() -> None:
    """Write, check and benchmark a learning rule of your own."""


@plugin.command()
@name_argument
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The package's folder.  [default: hebblab-NAME]",
)
@click.option("--kind", type=click.Choice(KINDS), default=KINDS[0], show_default=True)
def new(name: str, folder: Path | None, kind: str) -> None:
    """Write an installable package with a working rule called NAME."""
    if (taken := installed().rules.get(name)) and taken.plugin.startswith("hebblab."):
        raise BadInput("NAME", f"hebblab already has a rule called {name!r}. Choose another name.")
    folder = folder or Path(f"hebblab-{name}")
    for path in write_package(name, kind, folder):
        click.echo(f"Wrote {path}")
    click.echo(f"Next: pip install -e {shlex.quote(str(folder.resolve()))}")
    click.echo(f"Then: hebblab plugin check {name}")


@plugin.command("list")
@plugins_option
@json_option
def list_(plugins_dir: Path, as_json: bool) -> None:
    """List the plugins that are installed here, and any that did not load."""
    registry = installed(plugins_dir)
    if as_json:
        loaded = [{"name": name, **found._asdict()} for name, found in registry.plugins.items()]
        return print_json({"api": API_VERSION, "plugins": loaded, "problems": registry.problems})
    print_import_errors(plugins_dir)
    rows: list[tuple[str, str | None, str]] = [("plugin", "version", "offers")]
    for name, found in registry.plugins.items():
        offers = {kind: getattr(found, kind) for kind in ("rules", "worlds", "readers", "datasets")}
        said = "; ".join(f"{kind}: {listing(names, 6)}" for kind, names in offers.items() if names)
        rows.append((name, found.version, said or "nothing"))
    rows += [(name, None, f"DID NOT LOAD: {why}") for name, why in registry.problems.items()]
    print_table(rows, width=600)
    click.echo(f"\nThe plugin API is version {API_VERSION}. The plugins folder is {plugins_dir}.")


@plugin.command()
@name_argument
@plugins_option
def show(name: str, plugins_dir: Path) -> None:
    """Describe a rule that is installed here, with its settings."""
    with authoring(plugins_dir):
        print_rule(installed(plugins_dir)[name].described())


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
@plugins_option
@json_option
def check(
    name: str, changes: tuple[str, ...], whole: bool, plugins_dir: Path, as_json: bool
) -> None:
    """Run the conformance checks on a rule. Exits with 0 if all pass."""
    params = [changed({}, changes)] if changes else None
    with authoring(plugins_dir):
        checks = checks_for(name, params=params, plugins_dir=plugins_dir)
    results: list[dict[str, Any]] = []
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
            said = "as above." if results and fault == results[-1]["fault"] else fault
            results.append({"name": each.name, "case": case, "passed": not fault, "fault": fault})
            if not as_json:
                click.echo(f"  FAIL  {each.name}: {said}" if fault else f"  ok    {each.name}")
    failed = sum(not result["passed"] for result in results)
    if as_json:
        print_json({"rule": name, "checks": results})
    else:
        click.echo(f"{len(results) - failed} passed, {failed} failed.")
    sys.exit(bool(failed))


@plugin.command()
@name_argument
@click.option("--kind", help="Which of the rule's `tasks`.  [default: its first]")
@click.option("--against", multiple=True, metavar="RULE", help="Only this rival. May be repeated.")
@click.option("--task", "tasks", multiple=True, help="Only this task. May be repeated.")
@click.option("--seeds", type=click.IntRange(2, 1000), default=5, show_default=True)
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=min(os.cpu_count() or 1, 8),
    help="Processes to train in.  [default: one for each core, up to 8]",
)
@plugins_option
@json_option
def bench(name: str, plugins_dir: Path, as_json: bool, **options: Any) -> None:
    """Compare a rule with the built-in rules of its kind, on fixed tasks and with one budget."""
    with authoring(plugins_dir), progress_bar() as draw:
        result = benchmark(name, plugins_dir=plugins_dir, progress=partial(draw, name), **options)
    if as_json:
        return print_json(result)
    click.echo(report(result))


COMMANDS = [plugin]
