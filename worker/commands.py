"""`hebblab worker`."""

from typing import Any

import click

from hebblab import launching


@click.command()
@launching.workers
@launching.data_dir
@launching.plugins_dir
@click.option("--check", is_flag=True, help="Only tell whether a worker is alive on this machine.")
@click.option("--until-stdin-closes", "tied", is_flag=True, hidden=True)
def worker(check: bool, tied: bool, **options: Any) -> None:
    """Train queued runs. Any number of workers may share a lab."""
    settings = launching.configure(options)
    from .main import is_alive, run

    with launching.database_errors():
        if not check:
            run(settings, tied)
        elif not is_alive(settings):
            raise click.ClickException("No worker is alive on this machine.")
