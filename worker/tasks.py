"""What Celery calls."""

import logging
from functools import cache

from celery import shared_task, signals

from hebblab.broker.tickets import TASK
from hebblab.launching import LOG_FORMAT
from hebblab.settings import MB

from .process import Process

RETIRE_BYTES = 1000 * MB
"""A process that has been this large is replaced, which gives back whatever a plugin leaked."""


@cache
def _process() -> Process:
    return Process(RETIRE_BYTES)


def _set_up_logging(**_: object) -> None:
    logging.basicConfig(format=LOG_FORMAT)
    logging.getLogger("hebblab").setLevel(logging.INFO)


def _start(**_: object) -> None:
    _process().start()


def _take_runs() -> None:
    _process().take_runs()


signals.setup_logging.connect(_set_up_logging)
signals.worker_process_init.connect(_start)
take_runs = shared_task(name=TASK)(_take_runs)
