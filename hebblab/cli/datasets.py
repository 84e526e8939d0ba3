"""The commands for datasets."""

from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_notices, print_table

reading_options = click.option(
    "--set",
    "options",
    metavar="OPTION=VALUE",
    multiple=True,
    help="Say how to read the file, as in --set header=false. May be repeated.",
)


def stated(options: tuple[str, ...]) -> dict[str, Any]:
    if odd := [option for option in options if "=" not in option]:
        raise click.UsageError(f"Write --set {odd[0]} as OPTION=VALUE, such as header=false.")
    return {name: value or None for name, _, value in (one.partition("=") for one in options)}


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@reading_options
@json_option
def upload(file: Path, options: tuple[str, ...], as_json: bool) -> None:
    """Upload a file as a dataset, and show how it was read."""
    _print_dataset(hebblab.Client().upload(file, **stated(options)), as_json)


@click.command()
@click.argument("dataset_id", metavar="DATASET")
@reading_options
@json_option
def correct(dataset_id: str, options: tuple[str, ...], as_json: bool) -> None:
    """Read a dataset's file again with other options, as a new dataset."""
    _print_dataset(hebblab.Client().correct_dataset(dataset_id, **stated(options)), as_json)


@click.command()
@click.argument("dataset_id", metavar="[DATASET]", required=False)
@click.option("--builtin", is_flag=True, help="List the built-in datasets.")
@click.option("--delete", is_flag=True, help="Delete DATASET.")
@json_option
def datasets(dataset_id: str | None, builtin: bool, delete: bool, as_json: bool) -> None:
    """List datasets, or show or delete one."""
    lab = hebblab.Client()
    if delete:
        if not dataset_id:
            raise click.UsageError("Name the dataset to delete.")
        lab.delete_dataset(dataset_id)
        return click.echo(f"{dataset_id} deleted")
    if dataset_id:
        return _print_dataset(lab.dataset(dataset_id), as_json)
    found = list(lab.datasets(builtin))
    if as_json:
        return print_json(found)
    if not found:
        return click.echo("No datasets. Upload one, or list the built-in ones with --builtin.")
    rows = [[one["id"], one["name"], one["rows"], len(one["columns"])] for one in found]
    print_table([["id", "name", "rows", "columns"], *rows])


def _print_dataset(dataset: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(dataset)
    firsts = zip(*dataset["preview"], strict=True)
    rows = [
        [column["name"], column["type"], column["missing"], _extent(column), *cells]
        for column, cells in zip(dataset["columns"], firsts, strict=True)
    ]
    if len(rows) > 30:
        rows[20:-5] = [[f"({len(rows) - 25:,} more)", *[""] * (len(rows[0]) - 1)]]
    numbers = [f"row {at}" for at in range(1, len(dataset["preview"]) + 1)]
    print_table(
        [(name, dataset[name]) for name in ("id", "name", "rows", "target") if name in dataset]
    )
    click.echo()
    print_table([["column", "type", "missing", "range or classes", *numbers], *rows], width=28)
    print_notices(dataset["notices"])


def _extent(column: dict[str, Any]) -> str:
    if column["classes"]:
        return f"{column['distinct']:,}: {', '.join(map(str, column['classes']))}"
    return "" if column["min"] is None else f"{column['min']:g} to {column['max']:g}"


COMMANDS = [upload, correct, datasets]
