"""How clients find a lab and a token: from `hebblab serve` on this machine, or from a login."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple


class Server(NamedTuple):
    url: str
    token_file: str


def _folder() -> Path:
    return Path("~/.hebblab/servers").expanduser()


@contextmanager
def announced(server: Server) -> Iterator[None]:
    """Keep a locked file that names the server. The lock goes with the process, however it ends."""
    path = _folder() / f"{os.getpid()}.json"
    try:
        _folder().parent.mkdir(mode=0o700, exist_ok=True)
        _folder().mkdir(mode=0o700, exist_ok=True)
        file = path.open("w")
    except OSError:  # a service account may have no home; its clients are given HEBBLAB_URL
        yield
        return
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        json.dump(server, file)
        file.flush()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running() -> list[Server]:
    """This user's live servers, newest first. A token is never sent to a dead one's port."""
    found = []
    for path in _folder().glob("*.json"):
        with suppress(FileNotFoundError, ValueError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                found.append((path.stat().st_mtime, Server(*json.load(file))))
    return [server for _, server in sorted(found, reverse=True)]


def logins() -> dict[str, dict[str, str]]:
    """The `token` and its `id` for each lab's address, latest login last."""
    file = _folder().with_name("logins.json")
    return dict(json.loads(file.read_text())) if file.exists() else {}


def save_login(url: str, login: dict[str, str] | None) -> None:
    kept = {known: saved for known, saved in logins().items() if known != url}
    _folder().parent.mkdir(mode=0o700, exist_ok=True)
    with NamedTemporaryFile("w", dir=_folder().parent, delete=False) as draft:  # mode 0600
        json.dump(kept | ({url: login} if login else {}), draft)
    Path(draft.name).replace(_folder().with_name("logins.json"))
