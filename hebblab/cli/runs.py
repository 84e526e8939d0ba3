"""The commands that look at stored runs and studies, and tidy them."""

from typing import IO, Any

import click

import hebblab
from hebblab.cli.choosing import filter_options, queued_with, work_with
from hebblab.cli.following import replaying
from hebblab.cli.output import json_option, print_json, print_table, print_work

one_run = click.argument("run_id", metavar="RUN")
one_work = click.argument("work_id", metavar="ID")
many_works = click.argument("work_ids", metavar="ID...", nargs=-1, required=True)

_HEADLINES = (
    "test_accuracy",
    "test_r2",
    "test_reward",
    "train_accuracy",
    "quantization_error",
    "train_mse",
    "train_loss",
)


@click.command()
@filter_options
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
@one_work
@click.option("--spec", is_flag=True, help="Print only its spec, which can be submitted again.")
@json_option
def show(work_id: str, spec: bool, as_json: bool) -> None:
    """Show a run or a study."""
    work = work_with(hebblab.Client(), work_id)
    if spec:
        print_json(work.spec)
    else:
        print_work(work, as_json)


@click.command()
@one_work
@click.option("--name")
@click.option("--notes")
@click.option("--tag", "tags", multiple=True, help="Add a tag. May be repeated.")
@click.option("--untag", multiple=True, help="Remove a tag.")
@click.option("--group", help="Submit it to this group. An empty name withdraws it.")
def label(work_id: str, tags: tuple[str, ...], untag: tuple[str, ...], **texts: str | None) -> None:
    """Change the name, notes or tags of a run or a study, or hand it in."""
    work = work_with(hebblab.Client(), work_id)
    fields = {name: text or None for name, text in texts.items() if text is not None}
    print_work(
        work.change(**fields, tags=[t for t in (*work.tags, *tags) if t not in untag]), False
    )


@click.command()
@one_run
@click.option("-o", "--output", type=click.File("wb"), help="[default: RUN.npz]")
@click.option("--epoch", type=int, help="Replay the run, for its weights at the end of this epoch.")
def weights(run_id: str, output: IO[bytes] | None, epoch: int | None) -> None:
    """Download a run's weights as an .npz file."""
    with replaying(run_id) as run:
        content = run.weights_file(epoch)
    with output or click.open_file(f"{run_id}.npz", "wb") as file:
        file.write(content)
        click.echo(f"Saved {file.name}.", err=True)


@click.command()
@many_works
def cancel(work_ids: tuple[str, ...]) -> None:
    """Cancel runs, studies or probes. A run's epochs so far are kept."""
    lab = hebblab.Client()
    for work in [queued_with(lab, work_id) for work_id in work_ids]:
        click.echo(f"{work.id} {work.status if work.cancel().done else 'is stopping'}")


@click.command()
@many_works
def delete(work_ids: tuple[str, ...]) -> None:
    """Delete runs, studies or probes, with all that they stored."""
    lab = hebblab.Client()
    for work in [queued_with(lab, work_id) for work_id in work_ids]:
        work.delete()
        click.echo(f"{work.id} deleted")


COMMANDS = [runs, show, label, weights, cancel, delete]
