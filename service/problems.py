"""Every error, as an RFC 9457 problem document."""

import logging
from http import HTTPStatus

from apiflask import APIFlask, HTTPError
from flask import Response, jsonify, request
from pydantic import BaseModel
from werkzeug.exceptions import HTTPException

from hebblab.errors import BadInput, Refusal
from hebblab.settings import MB
from hebblab.store.database import Unavailable

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = None


def problem(status: int, detail: str, field: str | None = None) -> Response:
    title = HTTPStatus(status).phrase
    detail = detail.encode(errors="replace").decode()
    response = jsonify(Problem(title=title, status=status, detail=detail, field=field))
    response.status_code, response.content_type = status, MEDIA_TYPE
    if status in (429, 503):
        response.headers["Retry-After"] = "5"
    return response


def install(app: APIFlask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(HTTPError, lambda e: problem(e.status_code, e.message))
    for kind in Unavailable:
        app.register_error_handler(kind, _unavailable)


def _refused(error: Refusal) -> Response:
    return problem(error.status, str(error), error.field if isinstance(error, BadInput) else None)


def _http_error(error: HTTPException) -> Response:
    status = error.code or 500
    details = {
        404: f"There is nothing at {request.path[:200]}. /api/v1/openapi.json lists the routes.",
        413: f"The request is past the limit of {(request.max_content_length or 0) / MB:,g} MB. "
        "Large data goes in as a file, through POST /datasets.",
        500: "The server failed. Its log has the cause.",
    }
    response = problem(status, details.get(status) or error.description or error.name)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _unavailable(error: Exception) -> Response:
    cause = getattr(error, "orig", error)
    log.error("The database cannot be used: %s", cause)
    if "disk is full" in str(cause) or "No space left" in str(cause):
        return problem(507, "The server's disk is full, so this was not stored. Tell an admin.")
    return problem(503, "The database cannot be reached. Try again shortly.")
