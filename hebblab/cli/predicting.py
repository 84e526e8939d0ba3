"""The command that puts new inputs to a run's network."""

from typing import IO

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_notices, print_table
from hebblab.cli.runs import one_run
from hebblab.cli.specs import changed, parsed, read_value


@click.command(context_settings={"ignore_unknown_options": True})  # a row may begin with a minus
@one_run
@click.argument("rows", metavar="[ROW]...", nargs=-1)
@click.option("--file", type=click.File("rb"), help="A YAML or JSON list of rows.")
@click.option("--set", "changes", metavar="FIELD=VALUE", multiple=True, help="As generate=10.")
@json_option
def predict(
    run_id: str,
    rows: tuple[str, ...],
    file: IO[bytes] | None,
    changes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Put inputs to a run's network.

    A ROW is values with commas between (5.1,3.5,1.4,0.2), or named ones ('{width: 2, height: 3}').
    """
    if bool(rows) == bool(file):
        raise click.UsageError("Give either rows or --file.")
    typed = [parsed(row if row.startswith(("[", "{")) else f"[{row}]", "ROW") for row in rows]
    question = changed({"inputs": read_value(file) if file else typed}, changes)
    answer = hebblab.Client().run(run_id).predict(**question)
    if as_json:
        return print_json(answer)
    print_table([[one] for one in answer.get("generated", answer["predictions"])], width=10**6)
    print_notices(answer["notices"])


COMMANDS = [predict]
