"""The lab's metrics, for Prometheus. No label holds anything that a user wrote."""

import time
from collections.abc import Iterator

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from hebblab.broker.tickets import Tickets
from hebblab.store import workers
from hebblab.store.database import Database


class Gauges(Collector):
    def __init__(self, db: Database, tickets: Tickets) -> None:
        self._db, self._tickets = db, tickets
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._requests = Histogram(
            "hebblab_request_seconds",
            "Time taken to answer, with any ?wait",
            ["route", "status"],
            registry=self.registry,
        )

    def time_requests(self, app: Flask) -> None:
        def begin() -> None:
            g.began = time.perf_counter()

        def end(response: Response) -> Response:
            labelled = self._requests.labels(request.endpoint or "unknown", response.status_code)
            labelled.observe(time.perf_counter() - g.began)
            return response

        app.before_request(begin)
        app.after_request(end)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        crew, waiting = workers.live(self._db), workers.waiting(self._db)
        statuses, stored_bytes = workers.totals(self._db)
        runs = GaugeMetricFamily("hebblab_runs", "Stored runs", labels=["status"])
        for status, count in statuses.items():
            runs.add_metric([status], count)
        yield runs
        for name, meaning, value in (
            ("workers", "Live workers", len(crew)),
            ("worker_slots", "Runs that they train at once", sum(w.slots for w in crew)),
            ("worker_memory_bytes", "Largest process", max([0, *(w.memory_bytes for w in crew)])),
            ("people_waiting", "People with a queued run", len(waiting)),
            ("stored_bytes", "What people have stored", stored_bytes),
            ("broker_up", "Whether the last ticket was sent", not self._tickets.problem),
        ):
            yield GaugeMetricFamily(f"hebblab_{name}", meaning, value)
