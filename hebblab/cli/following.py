"""Following a run, a study or an analysis to its end."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click

import hebblab
from hebblab.cli.output import print_comparison, print_work, progress_bar
lazy from hebblab.client import Run, Study
lazy from hebblab.client.work import Queued

wait_option = click.option(
    "--wait/--no-wait", default=True, help="Follow it to its end.  [default: wait]"
)


def followed(work: Run | Study, wait: bool, as_json: bool) -> None:
    """Print the result, and exit with 1 if any run failed or was cancelled."""
    if not wait:
        return print_work(work, as_json)
    wait_for(work)
    print_work(work, as_json)
    if work.route == "runs":
        sys.exit(work.status in ("failed", "cancelled"))
    if not as_json:
        click.echo()
        print_comparison(work.comparison(), False)
    sys.exit(bool(work.counts["failed"] or work.counts["cancelled"]))


def wait_for(work: Queued) -> None:
    with _watching() as watch:
        work.wait(progress=watch)


@contextmanager
def replaying(run_id: str) -> Iterator[Run]:
    """A run whose far replays show their progress."""
    run = hebblab.Client().run(run_id)
    with _watching() as run.on_replay:
        yield run


@contextmanager
def _watching() -> Iterator[Callable[[Queued], None]]:
    seen: tuple[str, Callable[[str, int, int], None]] | None = None
    try:
        with ExitStack() as stack:

            def watch(work: Queued) -> None:
                nonlocal seen
                seen = seen or (work.id, stack.enter_context(progress_bar()))
                seen[1](*_progress(work))

            yield watch
    except KeyboardInterrupt:
        if seen:
            click.echo(f"It goes on. To stop it: hebblab cancel {seen[0]}", err=True)
        sys.exit(130)


def _progress(work: Queued) -> tuple[str, int, int]:
    if work.route == "studies":
        total = sum(work.counts.values())
        return f"{work.id} runs", total - work.counts["queued"] - work.counts["running"], total
    if work.fields.get("kind") == "experiment":
        counts = [study.counts for study in work.studies]
        total = sum(sum(own.values()) for own in counts)
        left = sum(own["queued"] + own["running"] for own in counts)
        return f"{work.name} runs", total - left, total
    if work.waiting_for:
        state = f"is waiting for {work.waiting_for}"
    else:
        state = work.status + (f", number {work.place}" if work.fields.get("place") else "")
    if work.route == "analyses":
        return f"{work.kind} {work.id} {state}", round(100 * work.progress), 100
    return f"{work.id} {state}", work.epoch, work.spec["epochs"]
