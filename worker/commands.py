"""`hebblab worker`."""

import socket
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
    with launching.database_errors():
        if check:
            return _check(settings.database_url)
        from .main import run

        run(settings, tied)


def _check(database_url: str) -> None:
    from hebblab.store import workers
    from hebblab.store.database import Database

    if all(live.host != socket.gethostname() for live in workers.live(Database(database_url))):
        raise click.ClickException("No worker is alive on this machine.")
