"""The command that lays out a run's updates, to check a hand calculation against."""

from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.debugging import plugins_option
from hebblab.cli.following import replaying
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.cli.specs import read_spec
lazy from hebblab import worksheets

_WIDTH = 10**7


@click.command()
@click.argument("source", metavar="RUN|SPEC")
@click.option("--epoch", default=1, show_default=True, help="The epoch to start in.")
@click.option("--first", default=1, show_default=True, help="The update to start at, in it.")
@click.option("--count", default=10, show_default=True, help="The number of updates.")
@click.option("--weights/--no-weights", default=True, help="Show the weights and their changes.")
@click.option("--digits", type=click.IntRange(0, 12), default=4, help="Decimal places: 4.")
@plugins_option
@json_option
def arithmetic(source: str, digits: int, plugins_dir: Path, as_json: bool, **excerpt: Any) -> None:
    """Show the arithmetic of a run's updates, one pattern at a time.

    Give a run in the lab, or the file of a spec to train here.
    """
    if Path(source).is_file():
        with Path(source).open("rb") as file:
            spec = read_spec(file, (), lambda path, options: {"file": path, **options})
        sheet = hebblab.train(spec, plugins_dir=plugins_dir).arithmetic(**excerpt)
    else:
        with replaying(source) as run:
            sheet = run.arithmetic(**excerpt)
    if as_json:
        return print_json(sheet)
    if worksheets.one_unit(sheet):
        return print_table(worksheets.lines(sheet, digits), _WIDTH)
    for title, arrays in worksheets.blocks(sheet).items():
        click.echo(title)
        lines = [
            ("", "" if at else name, line)
            for name, array in arrays
            for at, line in enumerate(worksheets.aligned(array, digits))
        ]
        print_table(lines, _WIDTH)
        click.echo()


COMMANDS = [arithmetic]
