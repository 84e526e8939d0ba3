"""The commands for the classic experiments."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hebblab
from hebblab.cli.figures import FOLDER
from hebblab.cli.output import json_option, print_json, print_table, progress_bar, writing
from hebblab.cli.specs import changed

if TYPE_CHECKING:
    from hebblab.experiments.report import Report


def _by_name(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if wrong := [one for one in given if "=" not in one]:
        raise click.BadParameter(f"{wrong[0]!r} has no name. Write it as train=sonar.csv.")
    return dict(one.split("=", 1) for one in given)


one_experiment = click.argument("name")
options_option = click.option(
    "--set",
    "changes",
    metavar="OPTION=VALUE",
    multiple=True,
    help="Change an option, as in --set seeds=3. May be repeated.",
)
files_option = click.option(
    "--file",
    "files",
    metavar="NAME=PATH",
    multiple=True,
    callback=_by_name,
    help="A file or folder that it needs, or on a lab a dataset's id. May be repeated.",
)


@click.group()
def experiment() -> None:
    """Run the classic experiments, and compare their results with what was expected."""


@experiment.command("list")
@json_option
def list_experiments(as_json: bool) -> None:
    """List the experiments."""
    from hebblab.experiments import catalogue

    found: list[Any] = catalogue.described()
    if as_json:
        return print_json(found)
    rows = [("name", "title", "needs your file")]
    for one in found:
        needed = [name for name, file in one["files"].items() if file["required"]]
        rows.append((one["name"], one["title"], ", ".join(needed)))
    print_table(rows)


@experiment.command()
@one_experiment
@options_option
@files_option
@click.option("-o", "--output", type=FOLDER, help="Save the report, its figures and its specs.")
@json_option
def run(
    name: str, changes: tuple[str, ...], files: dict[str, str], output: Path | None, as_json: bool
) -> None:
    """Run an experiment."""
    with progress_bar() as draw:
        report = hebblab.experiment(name, files, progress=draw, **changed({}, changes))
    _deliver(report, output, as_json)


def _deliver(report: "Report", output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(report.outline())
    else:
        _print_report(report)
    if output:
        with writing(output / "report.md"):
            report.save(output)


def _print_report(report: "Report") -> None:
    _print_paragraphs(report.title, report.question, report.method)
    for rows in (report.check_rows, *report.tables.values()):
        print_table(rows, width=200)
        click.echo()
    bases = " ".join(f"{basis.capitalize()}: {text}." for basis, text in report.bases.items())
    _print_paragraphs(f"{report.summary}. {bases}", *report.notes)


def _print_paragraphs(*paragraphs: str) -> None:
    from hebblab.client.text import plain

    for paragraph in paragraphs:
        click.echo(textwrap.fill(plain(paragraph), 100) + "\n")


COMMANDS = [experiment]
