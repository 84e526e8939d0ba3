"""The commands that start runs and follow them."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

import hebblab
from hebblab.cli.debugging import authoring, plugins_option
from hebblab.cli.output import json_option, print_notices, print_run, progress_bar
from hebblab.cli.specs import read_spec, set_option, spec_argument

if TYPE_CHECKING:
    from hebblab.client import Run


@click.command()
@spec_argument
@set_option
@click.option("--wait/--no-wait", default=True, help="Follow the run to its end.  [default: wait]")
@json_option
def submit(file: IO[bytes], changes: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Submit a YAML or JSON spec to the lab.

    Where the spec gives a file in place of a dataset, the file is uploaded.
    """
    lab = hebblab.Client()

    def upload(path: Path, options: dict[str, Any]) -> str:
        dataset = lab.upload(path, **options | {"reuse": True})
        click.echo(f"{path} is dataset {dataset['id']}.", err=True)
        print_notices(dataset["notices"], err=True)
        return str(dataset["id"])

    run = lab.submit(read_spec(file, changes, upload), wait=0.5 if wait else 0)
    if wait:
        _follow(run, as_json)
    else:
        print_run(run.fields, as_json)


@click.command()
@click.argument("run_id", metavar="RUN")
@json_option
def follow(run_id: str, as_json: bool) -> None:
    """Follow a run to its end."""
    _follow(hebblab.Client().run(run_id), as_json)


def _follow(run: "Run", as_json: bool) -> None:
    def label() -> str:
        if run.waiting_for:
            return f"{run.id} is waiting for {run.waiting_for}"
        return f"{run.id} {run.status}" + (f", number {run.place}" if run.place else "")

    try:
        with progress_bar() as draw:
            run.wait(progress=lambda _: draw(label(), run.epoch, run.spec["epochs"]))
    except KeyboardInterrupt:
        click.echo(f"The run goes on. To stop it: hebblab cancel {run.id}", err=True)
        sys.exit(130)
    print_run(run.fields, as_json)
    sys.exit(run.status in ("failed", "cancelled"))


@click.command()
@spec_argument
@set_option
@click.option("--weights", type=click.File("wb"), help="Save the weights in this .npz file.")
@plugins_option
@click.option("--pdb", "debug", is_flag=True, help="Open the debugger if the rule raises an error.")
@json_option
def train(
    file: IO[bytes],
    changes: tuple[str, ...],
    weights: IO[bytes] | None,
    plugins_dir: Path,
    debug: bool,
    as_json: bool,
) -> None:
    """Train a spec in this process, with no server."""
    from hebblab.training.checkpoint import npz

    spec = read_spec(file, changes, lambda path, options: {"file": path, **options})
    with authoring(plugins_dir, debug), progress_bar() as draw:
        result = hebblab.train(
            spec, plugins_dir=plugins_dir, progress=lambda *epochs: draw("training", *epochs)
        )
    if weights:
        weights.write(npz(result.weights))
    shown = {field.name for field in fields(result)} - {"checkpoint", "registry"}
    print_run({name: value for name, value in vars(result).items() if name in shown}, as_json)


COMMANDS = [submit, follow, train]
