"""Sending tickets. The database is the only truth, so a lost or doubled one does no harm."""

import logging
import threading
from typing import Any

from celery import Celery
from celery.loaders.app import AppLoader

log = logging.getLogger(__name__)

TASK = "hebblab.take_runs"
QUEUE = "hebblab"
_IMPATIENT = {"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1}


class Loader(AppLoader):  # type: ignore[misc]
    """Celery would look in the working folder first, where a checkout can hide the package."""

    def import_from_cwd(self, module: str, *_: Any, **__: Any) -> Any:
        return self.import_module(module)


def celery_app(broker_url: str, *, current: bool = False) -> Celery:
    """The Celery settings that senders and workers share."""
    app = Celery("hebblab", loader=Loader, set_as_current=current)
    app.conf.update(task_default_queue=QUEUE, task_ignore_result=True, accept_content=["json"])
    if broker_url.startswith("folder://"):
        app.conf.broker_transport = "hebblab.broker.folder:Transport"
        app.conf.broker_transport_options = {"folder": broker_url.removeprefix("folder://")}
        broker_url = "folder://localhost"
    else:
        # An acknowledgement that Redis is not there to take would use up one of the worker's
        # slots for good. A lost ticket does no harm, so they are kept in memory only.
        app.conf.broker_transport_options = {"ack_emulation": False}
    # Unlike broker_url, these two are not overridden by another program's CELERY_BROKER_URL.
    app.conf.update(broker_read_url=broker_url, broker_write_url=broker_url)
    return app


class Tickets:
    """Keeps one ticket in the broker while runs wait.

    One is enough: the process that takes it sends another if it leaves runs waiting.
    """

    def __init__(self, broker_url: str) -> None:
        self._app = celery_app(broker_url)
        self._connection: Any = None
        self._lock = threading.Lock()
        self.problem: str | None = None
        """Why the broker could not be reached at the last try."""

    def ring(self) -> None:
        """Send a ticket unless one is waiting. Call it after committing. It never raises."""
        with self._lock:
            try:
                self._send()
                self.problem = None
            except Exception as error:  # each transport has its own kinds
                if not self.problem:
                    log.warning("The broker cannot be reached, so runs will wait: %s", error)
                self.problem = str(error) or type(error).__name__
                if self._connection is not None:
                    self._connection.collect()
                self._connection = None

    def _send(self) -> None:
        if self._connection is None:
            self._connection = self._app.connection_for_write(transport_options=_IMPATIENT)
        if not self._connection.default_channel.queue_declare(QUEUE).message_count:
            self._app.send_task(TASK, connection=self._connection, retry=False, ignore_result=True)
