"""What the commands that run a plugin in this process share: finding it, and seeing its faults."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import pdb

import click

from hebblab.errors import BadInput, Refusal
lazy from hebblab.plugin.vetting import Unfit
lazy from hebblab.registry import installed
lazy from hebblab.settings import Settings


def _or_the_labs(context: click.Context, option: click.Parameter, given: Path | None) -> Path:
    folder = given or Settings().plugins_dir
    assert folder is not None
    return folder


plugins_option = click.option(
    "--plugins-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=_or_the_labs,
    help="A folder of one-file plugins.  [default: the embedded lab's]",
)


@contextmanager
def authoring(plugins_dir: Path, debug: bool = False) -> Iterator[None]:
    """If a rule is missing, show in full why plugins failed. With `debug`, stop at an error."""
    try:
        yield
    except Refusal as refusal:
        if isinstance(refusal, BadInput) and refusal.field == "rule":
            print_import_errors(plugins_dir)
        raise
    except Exception as error:
        if not debug:
            raise
        traceback.print_exception(error)
        pdb.post_mortem(error.__traceback__)
        sys.exit(1)


def print_import_errors(plugins_dir: Path) -> None:
    for error in installed(plugins_dir).errors.values():
        if not isinstance(error, Unfit):
            traceback.print_exception(error)
