"""The commands with which admins manage people and the queue."""

from typing import Any

import click

import hebblab
from hebblab.cli.output import json_option, print_json, print_notices, print_table
from hebblab.cli.specs import changed

one_user = click.argument("name", metavar="USER")


@click.group()
def user() -> None:
    """Manage people. For admins, and `reset` for leaders too."""


@user.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List everyone."""
    found = list(hebblab.Client().users())
    if as_json:
        return print_json(found)
    _print_records(found, ("id", "name", "admin", "stored_bytes"))


@user.command()
@one_user
@json_option
def create(name: str, as_json: bool) -> None:
    """Make a user, and print their token and a one-time link."""
    made = hebblab.Client().create_user(name)
    if as_json:
        return print_json(made)
    print_table([(field, made[field]) for field in ("name", "token", "link")], width=2000)


@user.command("set")
@one_user
@click.argument("changes", metavar="FIELD=VALUE...", nargs=-1, required=True)
def set_fields(name: str, changes: tuple[str, ...]) -> None:
    """Change a user, as in limits.epochs=1000, limits.epochs=null or admin=true."""
    account = hebblab.Client().change_user(name, **changed({}, changes))
    limits = [(f"limits.{limit}", value) for limit, value in account["limits"].items()]
    print_table([("admin", account["admin"]), *limits])


@user.command()
@one_user
def reset(name: str) -> None:
    """Revoke someone's password, sign-ins and tokens, and print a one-time link for them."""
    click.echo(hebblab.Client().reset_user(name))


@user.command()
@one_user
@click.confirmation_option(prompt="Erase this person, with all their runs and datasets?")
def erase(name: str) -> None:
    """Delete a person and all that they have stored."""
    hebblab.Client().erase_user(name)
    click.echo("Erased.")


@click.command()
@click.option("--cancel", "run", metavar="RUN", help="Cancel this run, whoever's it is.")
@click.option("--cancel-all", "owner", metavar="USER", help="Cancel all of this person's runs.")
@json_option
def queue(run: str | None, owner: str | None, as_json: bool) -> None:
    """Show the workers, what they are training, and who is waiting. For admins."""
    lab = hebblab.Client()
    if run or owner:
        return click.echo(f"Cancelled {lab.cancel_queued(run=run, owner=owner):,}.")
    found = lab.queue()
    if as_json:
        return print_json(found)
    for part, fields in (
        ("workers", ("name", "slots", "memory_bytes")),
        ("running", ("run_id", "kind", "owner", "rule", "epoch", "seconds", "worker")),
        ("waiting", ("owner", "runs", "recent_seconds")),
    ):
        click.secho(f"{part.title()}: {len(found[part]) or 'none'}", bold=True)
        if found[part]:
            _print_records(found[part], fields)
    print_notices([*found["problems"], *(p for w in found["workers"] for p in w["problems"])])


def _print_records(records: list[dict[str, Any]], fields: tuple[str, ...]) -> None:
    print_table([fields, *([record[field] for field in fields] for record in records)])


COMMANDS = [user, queue]
