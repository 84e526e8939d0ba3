"""Following a run or a study to its end."""

import sys
from typing import TYPE_CHECKING

import click

from hebblab.cli.output import print_comparison, print_work, progress_bar

if TYPE_CHECKING:
    from hebblab.client import Run, Study

wait_option = click.option(
    "--wait/--no-wait", default=True, help="Follow it to its end.  [default: wait]"
)


def followed(work: "Run | Study", wait: bool, as_json: bool) -> None:
    """Print the result, and exit with 1 if any run failed or was cancelled."""
    if not wait:
        return print_work(work, as_json)
    try:
        with progress_bar() as draw:
            work.wait(progress=lambda _: draw(*_progress(work)))
    except KeyboardInterrupt:
        click.echo(f"It goes on. To stop it: hebblab cancel {work.id}", err=True)
        sys.exit(130)
    print_work(work, as_json)
    if work.route == "runs":
        sys.exit(work.status in ("failed", "cancelled"))
    if not as_json:
        click.echo()
        print_comparison(work.comparison(), False)
    sys.exit(bool(work.counts["failed"] or work.counts["cancelled"]))


def _progress(work: "Run | Study") -> tuple[str, int, int]:
    if work.route == "studies":
        total = sum(work.counts.values())
        return f"{work.id} runs", total - work.counts["queued"] - work.counts["running"], total
    if work.waiting_for:
        state = f"is waiting for {work.waiting_for}"
    else:
        state = work.status + (f", number {work.place}" if work.place else "")
    return f"{work.id} {state}", work.epoch, work.spec["epochs"]
