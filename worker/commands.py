"""`hebblab worker`."""

import socket
from typing import Any

import click

from hebblab import launching
lazy from hebblab.store import workers
lazy from hebblab.store.database import Database

lazy from .main import run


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
        run(settings, tied)


def _check(database_url: str) -> None:
    if all(live.host != socket.gethostname() for live in workers.live(Database(database_url))):
        raise click.ClickException("No worker is alive on this machine.")
