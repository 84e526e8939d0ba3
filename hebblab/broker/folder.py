"""A kombu transport for one machine: each message is a file in a folder.

kombu's own filesystem transport can read a half-written message, and it gets Celery's blocking
pool, which wedges when an idle process is killed. This one renames each file into place, and joins
the event loop. A named pipe wakes the loop, so a run starts at once and an idle lab uses no CPU.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):  # type: ignore[misc]
    def _messages(self, queue: str) -> list[Path]:
        return sorted(self.connection.folder.glob(f"*.{queue}"))

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        draft = self.connection.folder / f"{time.time_ns()}-{uuid.uuid4().hex}.draft"
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(f".{queue}"))
        self.connection.wake()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for file in self._messages(queue):
            # Another worker may take it first, and a power cut may have left it empty.
            with suppress(FileNotFoundError, ValueError):
                text = file.read_bytes()
                file.unlink()
                return loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))


class Transport(virtual.Transport):  # type: ignore[misc]
    Channel = Channel
    driver_type = driver_name = "folder"
    implements = virtual.Transport.implements.extend(asynchronous=True)

    def establish_connection(self) -> Any:
        self.folder = Path(self.client.transport_options["folder"])
        self.folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(self.folder / "bell")
        self.bell = os.open(self.folder / "bell", os.O_RDWR | os.O_NONBLOCK)
        return super().establish_connection()

    def close_connection(self, connection: Any) -> None:
        super().close_connection(connection)
        os.close(self.bell)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.add_reader(self.bell, self._hush)
        loop.on_tick.add(self._drain)

    def wake(self) -> None:
        with suppress(BlockingIOError):  # full, so the reader has wake-ups enough
            os.write(self.bell, b".")

    def _hush(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.bell, 4096)

    def _drain(self) -> None:
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)
                # The pool passes a message on at its own tick, which may have come before ours.
                self.wake()
