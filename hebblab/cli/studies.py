"""The commands for studies, comparisons and exports."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.choosing import FILTERS, filter_options, results_of, work_with
from hebblab.cli.debugging import plugins_option
from hebblab.cli.following import followed, wait_option
from hebblab.cli.output import (
    json_option,
    print_comparison,
    print_json,
    print_notices,
    print_table,
    writing,
)
from hebblab.cli.specs import changed
lazy from hebblab.studies import verifying

one_study = click.argument("study_id", metavar="STUDY")


def comparing_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        filter_options,
        click.option("--points", type=int, help="Thin each curve to this many epochs."),
        click.option("--criterion", help="Count the epochs to a level, as 'train_loss<=0.01'."),
        click.option("--baseline", help="Test each condition against this one alone."),
        click.option("--metric", help="A score or, for curves, a metric of each epoch."),
        click.argument("ids", metavar="[RUN... | STUDY | BUNDLE]", nargs=-1),
    ):
        command = option(command)
    return command


@click.command()
@json_option
def studies(as_json: bool) -> None:
    """List studies."""
    found = list(hebblab.Client().studies())
    if as_json:
        return print_json([study.fields for study in found])
    rows: list[list[Any]] = [["id", "owner", "name", "conditions", "runs"]]
    for study in found:
        counts = ", ".join(f"{count:,} {status}" for status, count in study.counts.items() if count)
        rows.append([study.id, study.owner, study.name, len(study.conditions), counts])
    print_table(rows, width=100)


@click.command()
@one_study
@click.argument("more", metavar="FIELD=VALUE...", nargs=-1, required=True)
@wait_option
@json_option
def extend(study_id: str, more: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Add to a study, as in seeds=50 or 'conditions.huge={params: {hidden: [99]}}'."""
    followed(hebblab.Client().study(study_id).extend(**changed({}, more)), wait, as_json)


@click.command()
@one_study
@click.option("--cancelled", is_flag=True, help="Go on with the cancelled runs too.")
@wait_option
@json_option
def retry(study_id: str, cancelled: bool, wait: bool, as_json: bool) -> None:
    """Queue a study's failed runs again."""
    followed(hebblab.Client().study(study_id).retry(cancelled), wait, as_json)


@click.command()
@comparing_options
@click.option("--conditions", is_flag=True, help="Pool the runs that differ only in their seeds.")
@json_option
def compare(ids: tuple[str, ...], conditions: bool, as_json: bool, **options: Any) -> None:
    """Put runs side by side, or compare the conditions of a study, a bundle or any set of runs."""
    points = options.pop("points")
    pooled = conditions or any(options[name] for name in (*FILTERS, "baseline", "criterion"))
    if not (ids or pooled):
        raise click.UsageError("Give the ids of runs or a study, a bundle, or a filter.")
    if pooled or (len(ids) == 1 and not _is_run(ids[0])):
        return print_comparison(results_of(ids, options).comparison(**options), as_json)
    metric = options["metric"] or "train_loss"
    comparison = hebblab.Client().compare(ids, metric, points if as_json else 2)
    if as_json:
        return print_json(vars(comparison) | {"runs": [run.fields for run in comparison.runs]})
    print_table(comparison.rows(), width=30)
    print_notices(comparison.notices)


def _is_run(name: str) -> bool:
    return "." not in name and work_with(hebblab.Client(), name).route == "runs"


@click.command()
@click.argument("file", metavar="WHAT")
@comparing_options
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="[default: WHAT]")
def export(file: str, ids: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Save runs as a sheet, a table, a figure or a bundle.

    WHAT is runs.csv, curves.csv, marks.csv (with --group), table.md, table.tex, bundle.zip, or the
    figure curves or scores as .svg, .png, .pdf or .json.
    """
    results = results_of(ids, options)
    with writing(output or file):
        results.export(file, output, **{k: v for k, v in options.items() if v is not None})


@click.command()
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False))
@plugins_option
@json_option
def verify(bundle: str, plugins_dir: Path, as_json: bool) -> None:
    """Train a bundle's runs again here, and report how well they agree."""
    verdicts = list(verifying.verify(hebblab.open_bundle(bundle, plugins_dir)))
    counts = Counter(one.verdict for one in verdicts)
    if as_json:
        print_json([one._asdict() for one in verdicts])
    else:
        if others := [one for one in verdicts if one.verdict != "identical"]:
            print_table([verifying.Verdict._fields, *others], width=200)
        click.echo(", ".join(f"{count:,} {verdict}" for verdict, count in counts.items()))
    agreed = counts["identical"] + counts["close"]
    sys.exit(bool(counts["different"] or counts["unverified"] or not agreed))


COMMANDS = [studies, extend, retry, compare, export, verify]
