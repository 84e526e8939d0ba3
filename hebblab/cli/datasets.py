"""The commands for datasets."""

from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_notices, print_table


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--set",
    "options",
    metavar="OPTION=VALUE",
    multiple=True,
    help="Say how to read the file, as in --set header=false.",
)
@json_option
def upload(file: Path, options: tuple[str, ...], as_json: bool) -> None:
    """Upload a file as a dataset, and show how it was read."""
    stated = {name: value for name, _, value in (option.partition("=") for option in options)}
    _print_dataset(hebblab.Client().upload(file, **stated), as_json)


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
    columns = dataset["columns"]
    print_table([(name, dataset[name]) for name in ("id", "name", "rows")])
    shown = columns if len(columns) <= 30 else [*columns[:20], *columns[-5:]]
    rows = [[column["name"], column["type"], column["missing"]] for column in shown]
    if len(shown) < len(columns):
        rows.insert(20, [f"({len(columns) - len(shown):,} more)", "", ""])
    click.echo()
    print_table([["column", "type", "missing"], *rows])
    print_notices(dataset["notices"])


COMMANDS = [upload, datasets]
