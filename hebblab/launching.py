"""What the commands that start a lab's processes share. It is imported by `hebblab --help`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
lazy from pydantic import ValidationError
lazy from sqlalchemy.exc import ArgumentError

lazy from hebblab.settings import Settings
lazy from hebblab.store.database import Unavailable, cause

LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s"

data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The embedded lab's folder.  [default: ~/.hebblab]",
)
plugins_dir = click.option(
    "--plugins-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="HEBBLAB_PLUGINS_DIR",
    help="A folder of one-file plugins.",
)
host = click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
port = click.option("--port", type=int, help="0 takes any free port.  [default: 8642]")
workers = click.option(
    "--workers", type=int, help="Runs trained at once.  [default: one for each core, up to 8]"
)


@contextmanager
def database_errors() -> Iterator[None]:
    """Report a database that cannot be used in a line, which holds no password."""
    try:
        yield
    except (*Unavailable, ArgumentError) as error:
        message = f"The database cannot be used: {cause(error)}. Check HEBBLAB_DATABASE_URL."
        raise click.ClickException(message) from None


def configure(options: dict[str, Any]) -> Settings:
    """Put a command's options into the environment, where child processes find them too."""
    os.environ |= {f"HEBBLAB_{k.upper()}": str(v) for k, v in options.items() if v is not None}
    # Runs are parallel, each on one thread. These are read when NumPy and Numba are imported.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # A checkout in the working folder would hide the installed package from child processes.
    os.environ["PYTHONSAFEPATH"] = "1"
    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("hebblab").setLevel(logging.INFO)
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = "HEBBLAB_" + "__".join(map(str, first["loc"])).upper()
        raise click.UsageError(f"{name}: {first['msg']}") from None
