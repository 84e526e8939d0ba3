"""Large answers, sent a piece at a time so that the API never holds one whole."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from flask import Response, jsonify

from hebblab import strict_json

from .auth import me
from .lab import lab

_PIECE = 100_000


def heavy_response(pieces: Callable[[], Iterator[bytes]]) -> Response:
    """It counts among the user's heavy requests until the last piece is sent."""
    with ExitStack() as stack:
        stack.enter_context(lab().heavy(me()))
        response = Response(pieces(), mimetype="application/json")
        response.call_on_close(stack.pop_all().close)
    return response


def streamed(answer: dict[str, Any], length: int) -> Response:
    """JSON with NumPy arrays in it, which have `length` entries or a few times that."""
    return jsonify(answer) if length <= _PIECE else heavy_response(lambda: _pieces(answer))


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, dict) and value:
        for at, (key, inner) in enumerate(value.items()):
            yield (b"," if at else b"{") + strict_json.dumps(key) + b":"
            yield from _pieces(inner)
        yield b"}"
    elif isinstance(value, np.ndarray) and len(value):
        for at in range(0, len(value), _PIECE):
            yield (b"," if at else b"[") + strict_json.dumps(value[at : at + _PIECE])[1:-1]
        yield b"]"
    else:
        yield strict_json.dumps(value)
