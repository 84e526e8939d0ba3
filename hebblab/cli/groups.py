"""The commands for groups, and for sharing with them."""

from pathlib import Path
from typing import Any

import click

import hebblab
from hebblab.cli.accounts import agree
from hebblab.cli.choosing import work_with
from hebblab.cli.output import json_option, print_json, print_table
from hebblab.errors import NotFound, Refusal
from hebblab.spreadsheets import csv_text

one_group = click.argument("name", metavar="GROUP")


@click.group()
def group() -> None:
    """Join, lead and manage groups, such as a class."""


def _print(found: dict[str, Any], as_json: bool = False) -> None:
    if as_json:
        return print_json(found)
    names = ("name", "id", "role", "code", "join_url", "leaders", "members")
    values = [", ".join(v) if isinstance(v := found[name], list) else v for name in names]
    print_table([pair for pair in zip(names, values, strict=True) if pair[1]], width=10**6)


@group.command("list")
@json_option
def list_groups(as_json: bool) -> None:
    """List your groups."""
    found = list(hebblab.Client().groups())
    if as_json:
        return print_json(found)
    print_table([("name", "role", "code"), *((g["name"], g["role"], g["code"]) for g in found)])


@group.command()
@one_group
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a group."""
    _print(hebblab.Client().group(name), as_json)


@group.command()
@one_group
@click.option("--leader", "leaders", multiple=True, help="May be repeated.  [default: you]")
@json_option
def create(name: str, leaders: tuple[str, ...], as_json: bool) -> None:
    """Make a group, and show its join code. For admins."""
    _print(hebblab.Client().create_group(name, leaders), as_json)


@group.command()
@click.argument("code")
def join(code: str) -> None:
    """Join a group with the account that you have."""
    lab = hebblab.Client()
    agree(lab.connection.json("POST", "/join/preview", {"code": code}))
    _print(lab.join(code))


@group.command()
@one_group
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--column", help="The heading of the column of user names.")
def roster(name: str, file: Path, column: str | None) -> None:
    """Make accounts from a class list, and print a CSV of their one-time links."""
    rows = hebblab.Client().enrol(name, file, column)
    heading = ("name", "status", "link")
    click.echo("".join(csv_text([heading, *([row[h] for h in heading] for row in rows)])), nl=False)
    if taken := sum(row["status"] == "taken" for row in rows):
        click.echo(f"{taken} of the names have accounts already. Give them the code.", err=True)


@group.command()
@one_group
@click.option("--close", is_flag=True, help="Have no code, so that nobody else can join.")
def code(name: str, close: bool) -> None:
    """Replace a group's join code."""
    _print(hebblab.Client().new_code(name, closed=close))


@group.command()
@one_group
@click.argument("user")
@click.argument("new_role", type=click.Choice(["leader", "member"]))
def role(name: str, user: str, new_role: str) -> None:
    """Make someone a leader, or a plain member."""
    _print(hebblab.Client().set_role(name, user, new_role))


@group.command()
@one_group
@click.argument("user")
def remove(name: str, user: str) -> None:
    """Take a member, or yourself, out of a group."""
    hebblab.Client().remove_member(name, user)
    click.echo("Removed.")


@group.command()
@one_group
@click.confirmation_option(prompt="Delete the group? Its members keep their accounts and work.")
def delete(name: str) -> None:
    """Delete a group."""
    hebblab.Client().delete_group(name)
    click.echo("Deleted.")


@click.command()
@click.argument("thing", metavar="ID")
@click.option("--group", "groups", multiple=True, help="May be repeated.")
@click.option("--everyone", is_flag=True, help="Everyone who is signed in.")
@click.option("--private", is_flag=True, help="Stop sharing it.")
@click.option("--datasets", is_flag=True, help="Share its datasets too.")
def share(
    thing: str, groups: tuple[str, ...], everyone: bool, private: bool, datasets: bool
) -> None:
    """Say who may read a run, a study or a dataset, in place of whoever could."""
    if private == bool(groups or everyone):
        raise click.UsageError("Give --group, --everyone or --private.")
    lab = hebblab.Client()
    try:
        run = work_with(lab, thing)
    except Refusal as refusal:
        if refusal.status != NotFound.status:
            raise
        shared = lab.share_dataset(thing, groups, everyone=everyone)
    else:
        shared = run.share(groups, everyone=everyone, datasets=datasets)
    readers = ["everyone"] if shared["everyone"] else shared["groups"]
    print_table([["Shared with", ", ".join(readers) or "nobody"]], width=2000)
    for dataset in shared["unshared_datasets"]:
        print_table([["They cannot read", dataset["name"], "Add --datasets to share it too."]])


COMMANDS = [group, share]
