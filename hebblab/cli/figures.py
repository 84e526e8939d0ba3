"""The command that lists and saves a run's figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.following import replaying
from hebblab.cli.output import json_option, print_json, print_notices, print_table, writing
from hebblab.cli.runs import one_run

FOLDER = click.Path(file_okay=False, path_type=Path)


format_option = click.option(
    "--format", "kind", type=click.Choice(["png", "svg", "pdf", "json"]), default="png"
)
dark_option = click.option("--dark", is_flag=True, help="Draw them for a dark page.")


@click.command()
@one_run
@click.argument("names", metavar="[FIGURE]...", nargs=-1)
@click.option("-o", "--output", type=FOLDER, help="The folder to save them in.  [default: .]")
@format_option
@dark_option
@click.option("--epoch", type=int, help="Replay the run, and draw those named as of this epoch.")
@json_option
def figures(
    run_id: str,
    names: tuple[str, ...],
    output: Path | None,
    kind: str,
    dark: bool,
    epoch: int | None,
    as_json: bool,
) -> None:
    """List a run's figures, or save those named. With --output and no names, save them all."""
    theme = "dark" if dark else "light"
    if names:
        with replaying(run_id) as run:
            return save(run, names, output or Path(), kind, theme, epoch=epoch)
    if epoch is not None:
        raise click.UsageError("Name the figures to draw at that epoch.")
    run = hebblab.Client().run(run_id)
    found = run.figures()
    if output:
        save(run, [one["name"] for one in found if not one["unavailable"]], output, kind, theme)
    elif as_json:
        return print_json(found)
    elif found:
        print_table([(one["name"], one["title"]) for one in found])
    if not found:
        click.echo(f"The run ({run.status}) has no figures.", err=True)
    print_notices([f"{f['name']}: {f['unavailable']}" for f in found if f["unavailable"]], err=True)


def save(
    run: Any,
    names: Iterable[str],
    folder: Path,
    kind: str = "png",
    theme: str = "light",
    **options: Any,
) -> None:
    for name in names:
        drawn, file = run.figure(name, theme, **options), folder / Path(f"{name}.{kind}").name
        with writing(file):
            folder.mkdir(parents=True, exist_ok=True)
            drawn.save(file)


COMMANDS = [figures]
