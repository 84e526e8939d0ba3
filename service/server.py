"""The HTTP server round the Flask application."""

import gc
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from waitress.server import create_server

import hebblab.migrations as migrations
from hebblab.errors import Conflict
from hebblab.settings import LARGEST_REQUEST, Settings

from .app import create_app
from .lab import THREADS, Lab


class Server(NamedTuple):
    url: str
    run: Callable[[], None]
    """Answers requests until SIGTERM or Ctrl-C."""


@contextmanager
def listening(settings: Settings) -> Iterator[Server]:
    lab = Lab(settings)
    migrations.check(lab.db)
    host, public = settings.host, urlsplit(settings.public_url)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, settings.port), family=family)
    except OSError as error:
        message = f"Cannot listen on {host} port {settings.port}: {error}. Give another --port."
        raise Conflict(message) from None
    server = create_server(
        create_app(lab),
        sockets=[listener],
        threads=THREADS,
        connection_limit=500,
        max_request_body_size=LARGEST_REQUEST,
        recv_bytes=256 * 1024,
        asyncore_use_poll=True,
        url_prefix=public.path,
        url_scheme=public.scheme or "http",
        ident="hebblab",
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    gc.freeze()  # or each full collection would go through every imported module
    settings.port = listener.getsockname()[1]
    with lab.running():
        yield Server(settings.local_url, server.run)
