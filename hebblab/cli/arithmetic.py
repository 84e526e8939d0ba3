"""The command that lays out a run's updates, to check a hand calculation against."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.debugging import plugins_option
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.cli.specs import read_spec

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
        sheet = hebblab.Client().run(source).arithmetic(**excerpt)
    if as_json:
        return print_json(sheet)
    arrays = [*sheet["weights"].values(), *sheet["updates"][-1]["weights"].values()]
    one_unit = arrays and all(len(array) == 1 for array in arrays)
    (_print_lines if one_unit else _print_blocks)(sheet, digits)


def _print_lines(sheet: Mapping[str, Any], digits: int) -> None:
    """A line for each update, as textbooks do for a single unit."""
    lines = [
        {name: update[name] for name in ("epoch", "update", "row")}
        | {name: _lines(array, digits)[0] for name, array in _arrays(update)}
        for update in sheet["updates"]
    ]
    start = {f"new {name}": _lines(array, digits)[0] for name, array in sheet["weights"].items()}
    rows = [[line.get(name, "") for name in lines[0]] for line in [start, *lines]]
    print_table([list(lines[0]), *rows], _WIDTH)


def _print_blocks(sheet: Mapping[str, Any], digits: int) -> None:
    """A block for each update, in which a matrix has a line for each receiving unit."""
    blocks = {"Before": list(sheet["weights"].items())} if sheet["weights"] else {}
    for update in sheet["updates"]:
        source = f"row {update['row']}" if update["row"] else "a made-up pattern"
        blocks[f"Epoch {update['epoch']}, update {update['update']}: {source}"] = [*_arrays(update)]
    for title, arrays in blocks.items():
        click.echo(title)
        rows = [
            ("", "" if at else name, line)
            for name, array in arrays
            for at, line in enumerate(_lines(array, digits))
        ]
        print_table(rows, _WIDTH)
        click.echo()


def _arrays(update: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from update["values"].items()
    yield from ((f"Δ{name}", array) for name, array in update["changes"].items())
    yield from ((f"new {name}", array) for name, array in update["weights"].items())


def _lines(array: Any, digits: int) -> list[str]:
    """An array's rows, with their numbers in aligned columns."""
    import numpy as np

    numbers = np.atleast_2d(np.array(array, float)).round(digits) + 0.0  # −0 becomes 0
    if not numbers.size:
        return ["none"]
    cells = [[f"{number:.12g}" for number in row.flat] for row in numbers]
    widths = [max(2, *map(len, column)) for column in zip(*cells, strict=True)]
    return [" ".join(map(str.rjust, row, widths)) for row in cells]


COMMANDS = [arithmetic]
