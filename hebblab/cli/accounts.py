"""The commands for one's own account."""

import socket
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

import click

import hebblab
from hebblab import discovery
from hebblab.cli.output import json_option, print_json, print_notices, print_table
from hebblab.errors import Refusal
lazy from hebblab.client.connection import Connection


def _new_password() -> str:
    return str(
        click.prompt("Choose a password", hide_input=True, confirmation_prompt=True, err=True)
    )


@click.command()
@click.argument("address", metavar="[URL_OR_LINK]", required=False)
@click.option("--name", help="Your user name.")
@click.option("--code", help="Make a new account with a group's join code.")
def login(address: str | None, name: str | None, code: str | None) -> None:
    """Sign in to a lab, and keep a token for it on this machine.

    Given a one-time link, choose a password first.
    """
    url, is_link, query = (address or "").partition("/welcome?")
    lab = Connection(url, None, anonymous=True)
    if is_link:
        key = parse_qs(query).get("key", [""])[0]
        path, body = "/welcome", {"key": key, "password": _new_password()}
    elif code:
        agree(lab.json("POST", "/join/preview", {"code": code}))
        name = name or click.prompt("Choose a user name", err=True)
        path, body = "/join", {"code": code, "name": name, "password": _new_password()}
    else:
        name = name or click.prompt("User name", err=True)
        password = click.prompt("Password", hide_input=True, err=True)
        path, body = "/sign-in", {"name": name, "password": password}
    token = lab.json("POST", path, body | {"token_name": f"hebblab on {socket.gethostname()}"})
    discovery.save_login(lab.url, {"id": token["id"], "token": token["token"]})
    account = hebblab.Client(lab.url, token["token"]).me()
    print_table([["Signed in to", lab.url, "as", account["name"]]], width=200)
    print_notices(account["notices"] + [token["terms"]] * bool(is_link and token["terms"]))


def agree(preview: dict[str, Any]) -> None:
    print_table([["Group:", preview["name"]], ["Leaders:", ", ".join(preview["leaders"])]], 200)
    click.echo(preview["terms"])
    click.confirm("Join?", default=True, abort=True, err=True)


@click.command()
@click.argument("url", required=False)
def logout(url: str | None) -> None:
    """Revoke and forget the token that `login` made."""
    url = (url or next(reversed(discovery.logins()), "")).rstrip("/")
    if not (saved := discovery.logins().get(url)):
        raise click.ClickException("You are not logged in there.")
    discovery.save_login(url, None)
    with suppress(Refusal):
        hebblab.Client(url, saved["token"]).revoke_token(saved["id"])
        return click.echo(f"Signed out of {url}.")
    click.echo(f"Forgot the token, but {url} did not revoke it. It may be revoked already.")


@click.command()
@json_option
def whoami(as_json: bool) -> None:
    """Show your account and its limits."""
    lab = hebblab.Client()
    account = lab.me()
    if as_json:
        return print_json(account)
    fields = [(name, account[name]) for name in ("name", "admin", "stored_bytes")]
    limits = [(f"limits.{name}", value) for name, value in account["limits"].items()]
    print_table([("lab", lab.connection.url), *fields, *limits], width=200)
    print_notices(account["notices"])


@click.command()
def password() -> None:
    """Change your password."""
    lab = hebblab.Client()
    asked = lab.me()["has_password"]
    current = click.prompt("Current password", hide_input=True, err=True) if asked else ""
    lab.set_password(_new_password(), current)
    click.echo("The password is changed.")


@click.command()
@click.option("--new", metavar="NAME", help="Make a token, and print it.")
@click.option("--revoke", metavar="ID")
@json_option
def tokens(new: str | None, revoke: str | None, as_json: bool) -> None:
    """List, make or revoke your API tokens."""
    lab = hebblab.Client()
    if revoke:
        lab.revoke_token(revoke)
    if new:
        token = lab.create_token(new)
        return print_json(token) if as_json else click.echo(token["token"])
    found = list(lab.tokens())
    if as_json:
        return print_json(found)
    print_table([("id", "name", "created"), *((t["id"], t["name"], t["created"]) for t in found)])


COMMANDS = [login, logout, whoami, password, tokens]
