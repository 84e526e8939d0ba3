"""The commands that start and administer a lab. Each imports what it needs only when it runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from hebblab import launching
from hebblab.errors import BadInput, NotFound
lazy import hebblab.migrations as migrations
lazy from hebblab.settings import Settings
lazy from hebblab.store import credentials, people
lazy from hebblab.store.database import Database

lazy from . import backups
lazy from .doctor import examine
lazy from .embedded import run
lazy from .server import listening


@click.command()
@launching.data_dir
@launching.host
@launching.port
@launching.workers
@launching.plugins_dir
def serve(**options: Any) -> None:
    """Run a whole lab on this machine: database, API and worker."""
    settings = launching.configure(options)
    with launching.database_errors():
        run(settings)


@click.command()
@launching.data_dir
@launching.host
@launching.port
@launching.plugins_dir
def api(**options: Any) -> None:
    """Run the API alone."""
    settings = launching.configure(options)
    with launching.database_errors(), listening(settings) as server:
        click.echo(f"hebblab's API is at {server.url}")
        server.run()


@contextmanager
def _opened(options: dict[str, Any], current: bool = True) -> Iterator[tuple[Settings, Database]]:
    """The lab's settings and its database, whose schema must be `current`."""
    settings = launching.configure(options)
    with launching.database_errors():
        db = Database(settings.database_url)
        if current:
            migrations.check(db)
        yield settings, db


@click.command()
@launching.data_dir
def migrate(**options: Any) -> None:
    """Make the database's schema, or bring it up to date."""
    with _opened(options, current=False) as (_, db):
        migrations.upgrade(db)
    click.echo("The schema is up to date.")


@click.command()
@launching.data_dir
@launching.port
@launching.plugins_dir
def doctor(**options: Any) -> None:
    """Check each part of the lab on this machine, and name any that is broken."""
    settings = launching.configure(options)
    healthy = True
    with launching.database_errors():
        for part, ok, detail in examine(settings):
            verdict = click.style("ok    " if ok else "BROKEN", fg="green" if ok else "red")
            click.echo(f"{verdict}  {part:12}  {detail}")
            healthy &= ok
    sys.exit(not healthy)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@launching.data_dir
def backup(file: Path, **options: Any) -> None:
    """Copy the whole lab into one new file. The lab may be running."""
    with _opened(options) as (_, db):
        click.echo(f"Saved {_contents(backups.backup(db, file))} in {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@launching.data_dir
def restore(file: Path, **options: Any) -> None:
    """Fill a new lab, on either database, from a backup."""
    with _opened(options, current=False) as (_, db):
        click.echo(f"Restored {_contents(backups.restore(db, file))}.")


def _contents(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[table]:,} {table}" for table in ("users", "datasets", "runs"))


@click.group()
def admin() -> None:
    """Let someone into a lab, from a machine that reaches its database."""


@admin.command()
@click.argument("name")
@launching.data_dir
def create(name: str, **options: Any) -> None:
    """Make an admin, and print their token and a one-time link."""
    if not name.isprintable() or len(name) > 200:
        raise BadInput("NAME", "must be one line of at most 200 characters.")
    with _opened(options) as (settings, db):
        token, key = credentials.first_secrets(db, people.create(db, name, admin=True))
    click.echo(f"Token: {token}\nOne-time link: {settings.link(key)}")


@admin.command()
@click.argument("name")
@launching.data_dir
def reset(name: str, **options: Any) -> None:
    """Revoke anyone's password, sign-ins and tokens, and print a one-time link."""
    with _opened(options) as (settings, db):
        if not (user := people.named(db, name)):
            raise NotFound(f"Nobody is called {name!r}.")
        click.echo(settings.link(credentials.reset(db, None, user)))
