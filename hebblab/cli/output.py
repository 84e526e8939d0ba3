"""What the commands print."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click
lazy from rich import progress
lazy from rich.console import Console

lazy from hebblab import strict_json
lazy from hebblab.client.text import plain, table
lazy from hebblab.client.work import Work
lazy from hebblab.studies.tables import remarks, tables

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def print_json(value: Any) -> None:
    click.echo(strict_json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[Any]], width: int = 60) -> None:
    click.echo(table(rows, width))


def print_notices(notices: Iterable[str], err: bool = False) -> None:
    for notice in notices:
        click.echo(f"Note: {plain(notice)}", err=err)


def print_run(run: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(run)
    reason = run["stop_reason"]
    status = run["status"] + (
        f" ({reason})" if reason not in (None, "epochs", run["status"]) else ""
    )
    fields = (
        "owner",
        "group",
        "place",
        "waiting_for",
        "epoch",
        "best_epoch",
        "train_seconds",
        "error",
    )
    rows = [
        ("id", run.get("id")),
        ("name", run.get("name", run["spec"].get("name"))),
        ("rule", run["spec"]["rule"]),
        ("seed", run["spec"]["seed"]),
        ("status", status),
        *((name, run.get(name) or None) for name in ("study", "condition", "tags", "notes")),
        *((name, run.get(name)) for name in fields),
        *sorted(run["summary"].items()),
    ]
    print_table([row for row in rows if row[1] is not None], width=2000)
    print_notices(run["notices"])


def print_work(work: Work, as_json: bool) -> None:
    """A run or a study on a server."""
    if work.route == "runs" or as_json:
        return print_run(work.fields, as_json)
    fields = [
        (name, work.fields[name]) for name in ("id", "name", "group", "tags", "notes", "status")
    ]
    print_table([row for row in (*fields, *work.counts.items()) if row[1]], width=2000)


def print_comparison(comparison: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(comparison)
    for rows in tables(comparison):
        print_table(rows, width=200)
        click.echo()
    for remark in remarks(comparison):
        click.echo(plain(remark))


@contextmanager
def writing(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None
    click.echo(f"Saved {path}.", err=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a label, the epochs done and those planned. It draws on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        # A debugger needs the terminal, which the bar would draw over.
        sys.addaudithook(lambda event, _: bar.stop() if event == "pdb.Pdb" else None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )
