"""The command line. Commands import all that is slow lazily, so that it starts quickly."""

import atexit
import gc
from importlib.metadata import entry_points
from typing import Any

import click

import hebblab
from hebblab.cli import (
    accounts,
    arithmetic,
    datasets,
    experiments,
    figures,
    groups,
    plugins,
    predicting,
    probes,
    rules,
    runs,
    studies,
    training,
    users,
)
from hebblab.errors import Refusal
lazy from hebblab.client.text import plain


class Commands(click.Group):
    """Our own commands, and those that the service and the worker add through entry points."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *entry_points(group="hebblab.commands").names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            for point in entry_points(group="hebblab.commands", name=cmd_name):
                self.add_command(point.load(), cmd_name)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(plain(str(refusal))) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hebblab.__version__)
def main() -> None:
    """A lab server for classic neural networks.

    Commands talk to the lab in HEBBLAB_URL with HEBBLAB_TOKEN, or else to the one that
    `hebblab serve` is running on this machine.
    """
    # Collecting would take much of the time to import, and half a second to leave.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


for module in (
    training,
    runs,
    studies,
    experiments,
    predicting,
    figures,
    arithmetic,
    probes,
    datasets,
    rules,
    accounts,
    groups,
    users,
    plugins,
):
    for command in module.COMMANDS:
        main.add_command(command)
