"""`hebblab worker`."""

from typing import Any

import click

from hebblab import launching


@click.command()
@launching.workers
@launching.data_dir
@launching.plugins_dir
@click.option("--until-stdin-closes", "tied", is_flag=True, hidden=True)
def worker(tied: bool, **options: Any) -> None:
    """Train queued runs. Any number of workers may share a lab."""
    settings = launching.configure(options)
    from .main import run

    run(settings, tied)
