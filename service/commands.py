"""The commands that start and administer a lab. Each imports what it needs only when it runs."""

from typing import Any

import click

from hebblab import launching


@click.command()
@launching.data_dir
@launching.host
@launching.port
@launching.workers
@launching.plugins_dir
def serve(**options: Any) -> None:
    """Run a whole lab on this machine: database, API and worker."""
    settings = launching.configure(options)
    from .embedded import run

    run(settings)


@click.command()
@launching.data_dir
@launching.host
@launching.port
@launching.plugins_dir
def api(**options: Any) -> None:
    """Run the API alone."""
    settings = launching.configure(options)
    from .server import listening

    with listening(settings) as server:
        click.echo(f"hebblab's API is at {server.url}")
        server.run()


@click.command()
@launching.data_dir
def migrate(**options: Any) -> None:
    """Make the database's schema, or bring it up to date."""
    settings = launching.configure(options)
    from hebblab import migrations
    from hebblab.store.database import Database

    migrations.upgrade(Database(settings.database_url))
    click.echo("The schema is up to date.")


@click.group()
def admin() -> None:
    """Administer a lab, from a machine that reaches its database."""


@admin.command()
@click.argument("name")
@launching.data_dir
def create(name: str, **options: Any) -> None:
    """Make an admin, and print their token."""
    settings = launching.configure(options)
    from hebblab import migrations
    from hebblab.store import people
    from hebblab.store.database import Database

    db = Database(settings.database_url)
    migrations.check(db)
    user = people.create(db, name, admin=True)
    click.echo(f"Token: {people.new_token(db, user, 'first')}")
