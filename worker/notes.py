"""The folder in which one worker's processes leave word for each other.

Each process keeps a locked note that names the job in its hands, and to which Python writes a
traceback if it dies. The process that replaces it finds the note unlocked, and reports the crash.
"""

import faulthandler
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_VARIABLE = "HEBBLAB_WORKER_FOLDER"


def share(folder: Path) -> Path:
    """Make the folder, which is named for the worker, and tell child processes of it."""
    folder.mkdir()
    os.environ[_VARIABLE] = str(folder)
    return folder


def shared() -> Path:
    return Path(os.environ[_VARIABLE])


def ask_to_stop(folder: Path) -> None:
    (folder / "stop").touch()


def asked_to_stop(folder: Path) -> bool:
    return (folder / "stop").exists()


class Note:
    """This process's note."""

    def __init__(self, folder: Path) -> None:
        self._file, _ = tempfile.mkstemp(".note", dir=folder)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        faulthandler.enable(self._file)

    @contextmanager
    def holding(self, job_id: int, attempt: int, run_id: str) -> Iterator[None]:
        os.lseek(self._file, 0, os.SEEK_SET)
        with suppress(OSError):  # on a full disk, a crash is left for its lease to reveal
            os.write(self._file, f"{job_id} {attempt} {run_id}\n".encode())
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            os.ftruncate(self._file, 0)

    def expect_word_within(self, seconds: float) -> None:
        """End the process unless this is called again in time. It works without the GIL."""
        faulthandler.dump_traceback_later(seconds, exit=True, file=self._file)


def of_the_dead(folder: Path) -> Iterator[tuple[int, int, str, str]]:
    """The job, attempt, run and last words of each process that died holding one."""
    for path in folder.glob("*.note"):
        with suppress(OSError, ValueError), path.open(errors="replace") as note:
            if not path.stat().st_size:  # idle, or so new that it is not locked yet
                continue
            fcntl.flock(note, fcntl.LOCK_EX | fcntl.LOCK_NB)
            job_id, attempt, run_id = note.readline().split()
            yield int(job_id), int(attempt), run_id, note.read()
            path.unlink()
