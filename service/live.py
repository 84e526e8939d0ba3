"""Pages that keep themselves up to date. `static/live.js` is the other half."""

import threading
from hashlib import sha256

from cachetools import TTLCache
from flask import Response, abort, g, request, session

_ASKED_A_SECOND = 15
_OPEN: TTLCache[object, bool] = TTLCache(1000, ttl=30)
_LOCK = threading.Lock()


def is_part() -> bool:
    """Whether a script asks, which wants the content without the frame round it."""
    return "Hebblab-Part" in request.headers


def fingerprint(*state: object) -> str:
    return sha256(repr(state).encode()).hexdigest()[:16]


def follow(*state: object, pause: float = 1) -> None:
    """Have the page ask again after `pause` seconds. While `state` holds, it is answered 204.

    When many pages are open they all wait longer, so that together they stay a small load.
    """
    with _LOCK:
        _OPEN[session.get("key"), request.path] = True
        crowding = len(_OPEN) / _ASKED_A_SECOND
    g.cursor, g.pause = fingerprint(*state), round(pause * max(1, crowding), 1)
    if request.headers.get("Hebblab-Cursor") == g.cursor:
        abort(Response(status=204, headers={"Hebblab-Pause": str(g.pause)}))
