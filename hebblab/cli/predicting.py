"""The command that puts new inputs to a run's network."""

from pathlib import Path
from typing import IO

import click

import hebblab
from hebblab.cli.datasets import stated
from hebblab.cli.output import json_option, print_json, print_notices, print_table
from hebblab.cli.runs import one_run
from hebblab.cli.specs import changed, parsed, read_value


@click.command(context_settings={"ignore_unknown_options": True})  # a row may begin with a minus
@one_run
@click.argument("rows", metavar="[ROW]...", nargs=-1)
@click.option(
    "--file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Any file that can be uploaded. The answer is its table, as CSV, with the predictions.",
)
@click.option("--inputs", type=click.File("rb"), help="A YAML or JSON list of rows or sequences.")
@click.option("-o", "--output", type=click.File("wb"), default="-", help="Where that CSV goes.")
@click.option(
    "--set",
    "changes",
    metavar="FIELD=VALUE",
    multiple=True,
    help="As generate=10 or, with --file, as header=false.",
)
@json_option
def predict(
    run_id: str,
    rows: tuple[str, ...],
    file: Path | None,
    inputs: IO[bytes] | None,
    output: IO[bytes],
    changes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Put inputs to a run's network.

    A ROW is values with commas between (5.1,3.5,1.4,0.2), or named ones ('{width: 2, height: 3}'),
    or a word for a run that reads letters.
    """
    if [bool(rows), bool(file), bool(inputs)].count(True) != 1:
        raise click.UsageError("Give one of rows, --file and --inputs.")
    run = hebblab.Client().run(run_id)
    if file:
        table = run.predict_file(file, **stated(changes))
        if as_json:
            return print_json({"rows": table.rows(), "notices": table.notices})
        output.write(table.csv)
        return print_notices(table.notices, err=True)
    words = run.spec["data"].get("letters")
    typed = [
        parsed(row, "ROW")
        if row.startswith(("[", "{"))
        else row
        if words
        else parsed(f"[{row}]", "ROW")
        for row in rows
    ]
    answer = run.predict(**changed({"inputs": read_value(inputs) if inputs else typed}, changes))
    if as_json:
        return print_json(answer)
    print_table([[one] for one in answer.get("generated", answer["predictions"])], width=10**6)
    print_notices(answer["notices"])


COMMANDS = [predict]
