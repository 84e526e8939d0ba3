"""Pages that keep themselves up to date. `static/live.js` is the other half."""

from hashlib import sha256

from flask import Response, abort, g, request


def is_part() -> bool:
    """Whether a script asks, which wants the content without the frame round it."""
    return "Hebblab-Part" in request.headers


def fingerprint(*state: object) -> str:
    return sha256(repr(state).encode()).hexdigest()[:16]


def follow(*state: object, pause: float = 1) -> None:
    """Have the page ask again, about every `pause` seconds. While `state` holds, answer 204."""
    g.cursor, g.pause = fingerprint(*state), pause
    if request.headers.get("Hebblab-Cursor") == g.cursor:
        abort(Response(status=204))
