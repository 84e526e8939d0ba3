"""The commands that look at stored runs and use them."""

from typing import IO, Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_notices, print_run, print_table

one_run = click.argument("run_id", metavar="RUN")
many_runs = click.argument("run_ids", metavar="RUN...", nargs=-1, required=True)

_HEADLINES = (
    "test_accuracy",
    "test_r2",
    "train_accuracy",
    "quantization_error",
    "train_mse",
    "train_loss",
)


@click.command()
@click.option("--rule")
@click.option("--status")
@click.option("--owner")
@click.option("--group", help="Those submitted to this group.")
@click.option("--sort", help="Such as -summary.test_accuracy.  [default: newest first]")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@json_option
def runs(as_json: bool, **search: Any) -> None:
    """List runs."""
    found = list(hebblab.Client().runs(**search))
    if as_json:
        return print_json([run.fields for run in found])
    if not found:
        return click.echo("No runs. `hebblab submit SPEC` starts one.")
    preferred = ((search["sort"] or "").partition("summary.")[2], *_HEADLINES)
    rows: list[list[Any]] = [["id", "owner", "name", "rule", "status", "epoch", "score", ""]]
    for run in found:
        score = next((name for name in preferred if name in run.summary), "")
        rows.append(
            [
                run.id,
                run.owner,
                run.name,
                run.rule,
                run.status,
                run.epoch,
                run.summary.get(score),
                score,
            ]
        )
    print_table(rows, width=40)


@click.command()
@one_run
@click.option("--spec", is_flag=True, help="Print only its spec, which can be submitted again.")
@json_option
def show(run_id: str, spec: bool, as_json: bool) -> None:
    """Show a run."""
    run = hebblab.Client().run(run_id)
    if spec:
        print_json(run.spec)
    else:
        print_run(run.fields, as_json)


@click.command()
@many_runs
@click.option("--metric", default="train_loss", show_default=True, help="The curves in the JSON.")
@click.option("--points", type=int, help="Thin each curve to this many epochs.")
@json_option
def compare(run_ids: tuple[str, ...], metric: str, points: int | None, as_json: bool) -> None:
    """Put runs side by side."""
    comparison = hebblab.Client().compare(run_ids, metric, points if as_json else 2)
    if as_json:
        return print_json(vars(comparison) | {"runs": [run.fields for run in comparison.runs]})
    print_table(comparison.rows(), width=30)
    print_notices(comparison.notices)


@click.command()
@one_run
@click.option("-o", "--output", type=click.File("wb"), help="[default: RUN.npz]")
def weights(run_id: str, output: IO[bytes] | None) -> None:
    """Download a run's weights as an .npz file."""
    run = hebblab.Client().run(run_id)
    content = run.weights_file()
    with output or click.open_file(f"{run_id}.npz", "wb") as file:
        file.write(content)
        click.echo(f"Saved {file.name}.", err=True)


@click.command()
@many_runs
def cancel(run_ids: tuple[str, ...]) -> None:
    """Cancel runs. Their epochs so far are kept."""
    lab = hebblab.Client()
    for run in [lab.run(run_id) for run_id in run_ids]:
        click.echo(f"{run.id} {run.status if run.cancel().done else 'is stopping'}")


@click.command()
@many_runs
def delete(run_ids: tuple[str, ...]) -> None:
    """Delete runs, with their metrics and weights."""
    lab = hebblab.Client()
    for run in [lab.run(run_id) for run_id in run_ids]:
        run.delete()
        click.echo(f"{run.id} deleted")


COMMANDS = [runs, show, compare, weights, cancel, delete]
