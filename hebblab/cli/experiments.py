"""The commands for the classic experiments."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.figures import FOLDER
from hebblab.cli.following import wait_for, wait_option
from hebblab.cli.output import json_option, print_json, print_table, progress_bar, writing
from hebblab.cli.specs import changed
from hebblab.errors import BadInput, NotFound
lazy from hebblab.client.connection import ServerError, known_url
lazy from hebblab.client.experiments import Experiment
lazy from hebblab.client.text import plain
lazy from hebblab.experiments import catalogue
lazy from hebblab.experiments.local import opening
lazy from hebblab.experiments.report import Report, spec_files, yaml_text

output_option = click.option(
    "-o", "--output", type=FOLDER, help="Save the report, its figures and its specs in this folder."
)


def _by_name(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if wrong := [one for one in given if not all(one.partition("="))]:
        raise click.BadParameter(f"write {wrong[0]!r} as NAME=PATH, as in train=sonar.csv.")
    return dict(one.split("=", 1) for one in given)


def one_experiment(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--file",
            "files",
            metavar="NAME=PATH",
            multiple=True,
            callback=_by_name,
            help="A file or folder that it takes, or on a lab a dataset's id. May be repeated.",
        ),
        click.option(
            "--set",
            "changes",
            metavar="OPTION=VALUE",
            multiple=True,
            help="Change an option, as in --set seeds=3. May be repeated.",
        ),
        click.argument("name"),
    ):
        command = option(command)
    return command


def _options(name: str, changes: tuple[str, ...], files: dict[str, str]) -> dict[str, Any]:
    """They are checked here, so that a mistake costs no upload."""
    chosen, options = catalogue.named(name), changed({}, changes)
    try:
        chosen.checked(options, files)
    except BadInput as error:
        if (file := error.field.removeprefix("files.")) in chosen.files:
            raise BadInput(f"--file {file}=PATH", error.message) from None
        raise
    return options


@click.group()
def experiment() -> None:
    """Repeat the classic experiments, and see whether their results hold."""


@experiment.command("list")
@json_option
def list_experiments(as_json: bool) -> None:
    """List the experiments."""
    found = [*map(catalogue.described, catalogue.NAMES)]
    if as_json:
        return print_json(found)
    rows = [("name", "title", "needs your file")]
    for one in found:
        needed = [name for name, file in one["files"].items() if file["required"]]
        rows.append((one["name"], one["title"], ", ".join(needed)))
    print_table(rows)


@experiment.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Describe an experiment, with its options and the files that it takes."""
    about = catalogue.described(name)
    if as_json:
        return print_json(about)
    options = [
        f"--set {option}={field['default'] or 'VALUE'}: {field.get('description', '')}"
        for option, field in about["options"]["properties"].items()
    ]
    files = [
        f"--file {key}=PATH{'' if file['required'] else ' (optional)'}: {file['about']}"
        for key, file in about["files"].items()
    ]
    _print_paragraphs(about["title"], about["question"], about["method"], *options, *files)


@experiment.command()
@one_experiment
@click.option(
    "--local/--server",
    default=None,
    help="Where to train.  [default: on the lab, if there is one]",
)
@click.option("--group", help="On a lab, submit its studies to this group.")
@wait_option
@output_option
@json_option
def run(
    name: str,
    changes: tuple[str, ...],
    files: dict[str, str],
    local: bool | None,
    group: str | None,
    wait: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Run an experiment, and report what was expected beside what was observed.

    The exit status is 0 if it ran, whether or not its checks hold.
    """
    options, for_a_lab = _options(name, changes, files), bool(group or not wait)
    if local and for_a_lab:
        raise click.UsageError("--group and --no-wait are for a lab. Leave --local out.")
    if output and not wait:
        raise click.UsageError("With --no-wait, save it later by `hebblab experiment report`.")
    if local or (local is None and not for_a_lab and not known_url()):
        with progress_bar() as draw:
            found = hebblab.experiment(name, files, progress=draw, **options)
        return _deliver(found, output, as_json)
    try:
        queued = hebblab.Client().submit_experiment(name, files, group=group, **options)
    except ServerError as error:
        if error.status in (401, 503):
            raise ServerError(f"{error} Or add --local, to run it with no lab.") from None
        raise
    click.echo(
        f"Queued on the lab. For its report: hebblab experiment report {queued.id}", err=True
    )
    if wait:
        _deliver(_followed(queued), output, as_json)
    elif as_json:
        print_json(queued.fields)
    else:
        click.echo(queued.id)


@experiment.command()
@click.argument("analysis_id", metavar="ID")
@output_option
@json_option
def report(analysis_id: str, output: Path | None, as_json: bool) -> None:
    """Wait for an experiment on the lab, and show its report. `hebblab analyses` lists them."""
    if not isinstance(found := hebblab.Client().analysis(analysis_id), Experiment):
        raise NotFound(f"{analysis_id} is a {found.kind}. See `hebblab analyses {analysis_id}`.")
    _deliver(_followed(found), output, as_json)


@experiment.command()
@one_experiment
@click.option("-o", "--output", type=FOLDER, help="Save them, and their data, in this folder.")
def specs(name: str, changes: tuple[str, ...], files: dict[str, str], output: Path | None) -> None:
    """Print the specs of an experiment's studies, to change and train for yourself.

    Studies that depend on earlier results are left out. `run --output` saves those too.
    """
    found, data = opening(name, files, _options(name, changes, files))
    if output:
        return _save_new(output, spec_files(found, data))
    click.echo("---\n".join(map(yaml_text, found)), nl=False)
    if data:
        click.echo("To have the files that they name, save them with --output.", err=True)


def _save_new(folder: Path, contents: dict[str, bytes]) -> None:
    """Specs are saved to be edited, so a file that differs is never replaced."""
    with writing(folder):
        for name, content in contents.items():
            if (folder / name).exists() and (folder / name).read_bytes() != content:
                raise BadInput(
                    "--output", f"{folder / name} exists. Move it, or give a new folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (folder / name).write_bytes(content)


def _followed(queued: Experiment) -> Report:
    wait_for(queued)
    return queued.report()


def _deliver(found: Report, output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(found.outline())
    else:
        _print_report(found)
    if output:
        with writing(output / "report.md"):
            found.save(output)
    elif not as_json:
        click.echo("To save the report with its figures, add --output FOLDER.", err=True)


def _print_report(found: Report) -> None:
    _print_paragraphs(found.title, found.question, found.method)
    print_table(found.check_rows, width=200)
    click.echo()
    bases = " ".join(f"{basis.capitalize()}: {text}." for basis, text in found.bases.items())
    _print_paragraphs(f"{found.summary}. {bases}", *found.notes)
    tables = {title: found.rows(title) for title in found.tables}
    if stored := [[part.id, part.name, part.runs] for part in found.studies if part.id]:
        tables["Its studies"] = [["id", "name", "runs"], *stored]
    for title, rows in tables.items():
        _print_paragraphs(title)
        print_table(rows, width=200)
        click.echo()


def _print_paragraphs(*paragraphs: str) -> None:
    for paragraph in paragraphs:
        click.echo(textwrap.fill(plain(" ".join(paragraph.split())), 100) + "\n")


COMMANDS = [experiment]
