"""The API's background threads: they free lost runs, send tickets and give back disk space."""

import logging
import threading
from collections.abc import Callable

from hebblab.broker.tickets import Tickets
from hebblab.store import analyses, datasets, queue, workers
from hebblab.store.database import Database, Unavailable, cause

log = logging.getLogger(__name__)


class Sweeper:
    """Every API process has one. All that it does is safe to do twice, so none need lead."""

    def __init__(self, db: Database, broker_url: str, stopping: threading.Event) -> None:
        self.db, self.tickets, self._stopping = db, Tickets(broker_url), stopping
        self._wanted = threading.Event()
        self._calm_sweeps = 0

    def start(self) -> None:
        for chore, seconds in ((self._ring, 0), (self._sweep, 1), (self._tidy, 2)):
            threading.Thread(target=self._repeat, args=[chore, seconds], daemon=True).start()

    def nudge(self) -> None:
        """Have a ticket sent now. Another thread sends it, so a frozen broker delays no request."""
        self._wanted.set()

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        healthy = True
        while not self._stopping.wait(seconds):
            try:
                chore()
                healthy = True
            except Exception as error:  # the thread must outlive any outage
                if healthy:
                    odd = not isinstance(error, Unavailable)
                    log.warning("The sweeper is held up: %s", cause(error), exc_info=odd)
                healthy = False

    def _ring(self) -> None:
        self._wanted.wait()
        self._wanted.clear()
        self.tickets.ring()

    def _sweep(self) -> None:
        # Workers could not renew their leases during an outage either, so give them time to.
        calm, self._calm_sweeps = self._calm_sweeps, 0
        waiting = queue.any_waiting(self.db)
        if calm >= 3:
            queue.sweep(self.db)
        self._calm_sweeps = calm + 1
        # Ringing is also how the broker's health is learnt.
        if waiting or self.tickets.problem or calm % 10 == 0:
            self.nudge()

    def _tidy(self) -> None:
        datasets.remove_abandoned(self.db)
        analyses.remove_expired(self.db)
        workers.forget(self.db)
        self.db.reclaim()
