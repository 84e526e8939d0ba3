"""The commands that put probes to runs and studies, and show what they found."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli import figures, rules
from hebblab.cli.choosing import work_with
from hebblab.cli.debugging import plugins_option
from hebblab.cli.following import wait_for, wait_option
from hebblab.cli.output import json_option, print_json, print_notices, print_table, writing
from hebblab.cli.specs import changed, read_spec, with_files
lazy from hebblab.client import Analysis
lazy from hebblab.probes import catalogue
lazy from hebblab.reports import Report

_ROWS, _COLUMNS = 60, 12


def _showing(command: Callable[..., None]) -> Callable[..., None]:
    output = click.option(
        "-o", "--output", type=figures.FOLDER, help="Save the tables and figures in this folder."
    )
    table = click.option("--table", help="The table to print.  [default: the first]")
    return output(figures.format_option(figures.dark_option(table(json_option(command)))))


def _as_file(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    return {"file": path, **options}


@click.command()
@click.argument("source", metavar="RUN|STUDY|FILE")
@click.argument("name", metavar="PROBE")
@click.option(
    "--set",
    "changes",
    metavar="SETTING=VALUE",
    multiple=True,
    help="As in --set shares=[0,0.5]. May be repeated.",
)
@wait_option
@_showing
@plugins_option
def probe(
    source: str, name: str, changes: tuple[str, ...], wait: bool, plugins_dir: Path, **showing: Any
) -> None:
    """Put a probe to a run, or to all the runs of a study. `hebblab probes` lists them.

    A file is a bundle, or the spec of a run or a study to train here, with no server.
    """
    settings = with_files(changed({}, changes), Path(), _as_file)
    if Path(source).is_file():
        return _show(_local(Path(source), plugins_dir).probe(name, **settings), **showing)
    analysis = work_with(hebblab.Client(), source).submit_probe(name, **settings)
    if wait:
        return _show(_followed(analysis), **showing)
    if showing["as_json"]:
        return print_json(analysis.fields)
    click.echo(f"{analysis.id} {analysis.status}. To see it: hebblab analyses {analysis.id}")


def _local(path: Path, plugins_dir: Path) -> Any:
    if path.suffix == ".zip":
        return hebblab.open_bundle(path, plugins_dir)
    with path.open("rb") as file:
        spec = read_spec(file, (), _as_file)
    return (hebblab.study if "base" in spec else hebblab.train)(spec, plugins_dir=plugins_dir)


@click.command()
@click.argument("name", metavar="[PROBE]", required=False)
@click.option("--run", "run_id", metavar="RUN", help="Say which of them suit this run.")
@json_option
def probes(name: str | None, run_id: str | None, as_json: bool) -> None:
    """List the probes, or describe the settings of one."""
    if name:
        about = catalogue.described(name)
        return print_json(about) if as_json else _describe(about)
    found = hebblab.Client().run(run_id).probes() if run_id else []
    if as_json:
        return print_json(found or [*map(catalogue.described, catalogue.PROBES)])
    lacking = {one["name"]: f"Not for this run: {one['lacks']}." for one in found if one["lacks"]}
    rows = [(n, lacking.get(n, p.settings.__doc__)) for n, p in catalogue.PROBES.items()]
    print_table(rows, width=200)
    print_notices({one["unavailable"] for one in found} - {None})


def _describe(about: dict[str, Any]) -> None:
    click.echo(about["description"])
    rules.print_settings(about["settings"])


@click.command()
@click.argument("analysis_id", metavar="[ID]", required=False)
@click.option("--run", help="List only those of this run.")
@click.option("--study", help="List only those of this study.")
@_showing
def analyses(analysis_id: str | None, run: str | None, study: str | None, **showing: Any) -> None:
    """List your probes and far replays, or wait for a probe and show what it found."""
    lab = hebblab.Client()
    if analysis_id:
        analysis = lab.analysis(analysis_id)
        if analysis.kind != "probe":
            return print_json(analysis.fields)
        return _show(_followed(analysis), **showing)
    found = list(lab.analyses(run=run, study=study))
    if showing["as_json"]:
        return print_json([one.fields for one in found])
    rows = [(a.id, a.kind, a.name, a.run or a.study, a.status, f"{a.progress:.0%}") for a in found]
    print_table([("id", "kind", "name", "of", "status", "done"), *rows])


def _followed(analysis: Analysis) -> Report:
    wait_for(analysis)
    return analysis.report()


def _show(
    report: Report, output: Path | None, kind: str, dark: bool, table: str | None, as_json: bool
) -> None:
    if as_json:
        print_json(report)
    elif rows := report.table(table):
        columns = list(dict.fromkeys(name for row in rows for name in row))
        shown = columns[:_COLUMNS]
        print_table([shown, *([row.get(name) for name in shown] for row in rows[:_ROWS])])
        if rows[_ROWS:] or columns[_COLUMNS:]:
            click.echo(
                f"It has {len(rows):,} rows and {len(columns):,} columns. -o saves them all."
            )
    print_notices(report["notices"], err=as_json)
    if output:
        figures.save(report, report["figures"], output, kind, "dark" if dark else "light")
        for name in report["tables"]:
            with writing(file := output / Path(f"{name}.csv").name):
                output.mkdir(parents=True, exist_ok=True)
                report.export(file.name, file)


COMMANDS = [probe, probes, analyses]
