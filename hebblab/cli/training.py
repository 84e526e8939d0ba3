"""The commands that start runs and studies."""

import math
from dataclasses import fields
from pathlib import Path
from typing import IO, Any

import click

import hebblab
from hebblab.cli.choosing import work_with
from hebblab.cli.debugging import authoring, plugins_option
from hebblab.cli.figures import FOLDER, save
from hebblab.cli.following import followed, wait_option
from hebblab.cli.output import (
    json_option,
    print_comparison,
    print_json,
    print_notices,
    print_run,
    print_table,
    progress_bar,
    writing,
)
from hebblab.cli.specs import changed, read_spec, set_option, spec_argument
lazy from hebblab.studies.local import designed
lazy from hebblab.training.checkpoint import npz

dry_run_option = click.option("--dry-run", is_flag=True, help="Only check and count the runs.")


@click.command()
@spec_argument
@set_option
@wait_option
@dry_run_option
@json_option
def submit(
    file: IO[bytes], changes: tuple[str, ...], wait: bool, dry_run: bool, as_json: bool
) -> None:
    """Submit the YAML or JSON spec of a run or a study to the lab.

    Where the spec gives a file in place of a dataset, the file is uploaded.
    """
    lab = hebblab.Client()

    def upload(path: Path, options: dict[str, Any]) -> str:
        dataset = lab.upload(path, **options | {"reuse": True})
        click.echo(f"{path} is dataset {dataset['id']}.", err=True)
        print_notices(dataset["notices"], err=True)
        return str(dataset["id"])

    spec = read_spec(file, changes, upload)
    if dry_run:
        return _print_dry_run(lab.dry_run(_as_study(spec)), as_json)
    send = lab.submit_study if "base" in spec else lab.submit
    followed(send(spec, wait=0.5 if wait else 0), wait, as_json)


def _as_study(spec: dict[str, Any]) -> dict[str, Any]:
    return spec if "base" in spec else {"group": spec.pop("group", None), "base": spec}


def _print_dry_run(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(found)
    counts = found | {"conditions": len(found["conditions"])}
    names = ("conditions", "runs", "checked", "presentations")
    print_table([(name, f"{counts[name]:,}") for name in names])
    print_notices(found["notices"])


@click.command()
@click.argument("run_id", metavar="RUN")
@set_option
@wait_option
@json_option
def clone(run_id: str, changes: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Submit a run's spec again, with changes."""
    followed(hebblab.Client().run(run_id).clone(**changed({}, changes)), wait, as_json)


@click.command("continue")
@click.argument("run_id", metavar="RUN")
@set_option
@wait_option
@json_option
def continue_run(run_id: str, changes: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Train on from a run's weights, for more epochs or on new data."""
    followed(hebblab.Client().run(run_id).continued(**changed({}, changes)), wait, as_json)


@click.command()
@click.argument("work_id", metavar="ID")
@json_option
def follow(work_id: str, as_json: bool) -> None:
    """Follow a run or a study to its end."""
    followed(work_with(hebblab.Client(), work_id), True, as_json)


@click.command()
@spec_argument
@set_option
@click.option("--weights", type=click.File("wb"), help="Save the weights in this .npz file.")
@click.option("--bundle", type=click.Path(dir_okay=False), help="Save a study in this .zip file.")
@click.option("--figures", type=FOLDER, help="Save a run's figures in this folder, as PNG.")
@plugins_option
@click.option("--pdb", "debug", is_flag=True, help="Open the debugger if the rule raises an error.")
@dry_run_option
@json_option
def train(
    file: IO[bytes],
    changes: tuple[str, ...],
    weights: IO[bytes] | None,
    bundle: str | None,
    figures: Path | None,
    plugins_dir: Path,
    debug: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Train a run or a study in this process, with no server."""
    spec = read_spec(file, changes, lambda path, options: {"file": path, **options})
    if dry_run:
        design, files = designed(_as_study(spec), plugins_dir)
        return _print_dry_run(design.dry_run(files.plan, math.inf), as_json)
    if "base" in spec or bundle:
        if weights:
            raise click.UsageError("--weights is for one run. A --bundle holds a study's weights.")
        if figures:
            raise click.UsageError("--figures is for one run.")
        return _train_study(_as_study(spec), bundle, plugins_dir, as_json)
    with authoring(plugins_dir, debug), progress_bar() as draw:
        result = hebblab.train(
            spec, plugins_dir=plugins_dir, progress=lambda *epochs: draw("training", *epochs)
        )
    if figures:
        with authoring(plugins_dir, debug):
            save(result, [one["name"] for one in result.figures()], figures)
    if weights:
        weights.write(npz(result.weights))
    shown = {field.name for field in fields(result)} - {"checkpoint", "registry", "subject", "plan"}
    print_run({name: value for name, value in vars(result).items() if name in shown}, as_json)


def _train_study(
    spec: dict[str, Any], bundle: str | None, plugins_dir: Path | None, as_json: bool
) -> None:
    with progress_bar() as draw:
        study = hebblab.study(
            spec, plugins_dir=plugins_dir, progress=lambda *runs: draw("runs", *runs)
        )
    print_comparison(study.comparison(), as_json)
    print_notices(
        dict.fromkeys(f"Failed: {run.error}" for run in study.runs if run.error), err=True
    )
    if bundle:
        with writing(bundle):
            study.export("bundle.zip", bundle)


COMMANDS = [submit, clone, continue_run, follow, train]
