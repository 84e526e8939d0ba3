"""What the API's process holds for all requests."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from flask import current_app

from hebblab.errors import TooMany
from hebblab.registry import installed
from hebblab.settings import Limits, Settings
from hebblab.store.database import Database
from hebblab.store.tables import User

from . import sandboxed
from .gauges import Gauges
from .pool import Pool
from .shares import Shares
from .signing_in import Doorkeeper
from .sweeper import Sweeper

log = logging.getLogger(__name__)

LONGEST_WAIT = 300
THREADS = 420
"""More than all the kinds of slow request may take together."""


class Lab:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings.database_url)
        self.registry = installed(settings.plugins_dir)
        self._stopping = threading.Event()
        self.sweeper = Sweeper(self.db, settings.broker_url, self._stopping)
        self.pool = Pool(settings.predict_seconds, Shares(each=16, total=64))
        self.readers = Pool(settings.read_seconds, Shares(each=16, total=64), "reader")
        self.doorkeeper = Doorkeeper(self.db)
        self.gauges = Gauges(self.db, self.sweeper.tickets)
        self._heavy = Shares(each=8, total=70)
        self._holds = Shares(each=32, total=100)

    @contextmanager
    def running(self) -> Iterator[None]:
        for complaint in self.registry.complaints:
            log.error(complaint)
        self.sweeper.start()
        self.pool.warm()
        self.readers.warm(sandboxed.warm_readers)
        try:
            yield
        finally:
            self._stopping.set()
            self.pool.close()

    def limits(self, user: User) -> Limits:
        return self.settings.limits.changed(user.limits)

    @contextmanager
    def heavy(self, user: User) -> Iterator[None]:
        """For a request that may go through many runs, so that one person's cannot fill the API."""
        with self._heavy.taken(user.id) as granted:
            if not granted:
                raise TooMany("Too many studies, comparisons and exports are under way. Try again.")
            yield

    def wait(self, user: User, unfinished: Callable[[], bool], seconds: float) -> None:
        """Return when the work has ended or the time is up, or at once if too many are waiting."""
        began, seconds = time.monotonic(), min(seconds, LONGEST_WAIT)
        with self._holds.taken(user.id) as granted:
            while granted and seconds and unfinished():
                waited = time.monotonic() - began
                # Looking less often as time passes, or as others wait too, adds a tenth at most.
                pause = min(max(0.002 * self._holds.count, waited / 10), 0.25, seconds - waited)
                if pause <= 0 or self._stopping.wait(pause):
                    return


def lab() -> Lab:
    """The lab that the present request is for."""
    current: Lab = current_app.extensions["hebblab"]
    return current
