"""Every error, as an RFC 9457 problem document or, outside the API, as a page."""

import errno
import logging
import re
from http import HTTPStatus

from apiflask import APIFlask, HTTPError
from flask import Response, jsonify, render_template, request
from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError, NoResultFound
from sqlalchemy.orm.exc import StaleDataError
from werkzeug.exceptions import HTTPException

from hebblab.errors import BadInput, Refusal
from hebblab.settings import MB
from hebblab.store.database import Unavailable, cause

from .live import is_part

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_FULL = "The server's disk is full, so this was not stored. Delete what you can, or tell an admin."
_CHANGED = "Something that this request needs has just been changed or deleted. Try again."


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = None


def problem(status: int, detail: str, field: str | None = None) -> Response:
    title = HTTPStatus(status).phrase
    detail = detail.encode(errors="replace").decode()
    wants_json = request.accept_mimetypes.best == "application/json"
    if wants_json or request.path.startswith(("/api/", "/healthz", "/readyz")):
        response = jsonify(Problem(title=title, status=status, detail=detail, field=field))
        response.content_type = MEDIA_TYPE
    else:
        detail = re.sub(r" (GET /\w+ lists|The API's routes are) .*", "", detail)  # for scripts
        template = "problem_part.html" if is_part() else "problem.html"
        response = Response(render_template(template, title=title, detail=detail))
    response.status_code = status
    if status in (429, 503):
        response.headers["Retry-After"] = "5"
    return response


def install(app: APIFlask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(HTTPError, lambda e: problem(e.status_code, e.message))
    app.register_error_handler(OSError, _system_error)
    # A row that a request had just read was deleted by another.
    for race in (IntegrityError, NoResultFound, StaleDataError):
        app.register_error_handler(race, lambda _: problem(409, _CHANGED))
    for kind in Unavailable:
        app.register_error_handler(kind, _unavailable)


def _refused(error: Refusal) -> Response:
    return problem(error.status, str(error), error.field if isinstance(error, BadInput) else None)


def _http_error(error: HTTPException) -> Response:
    status = error.code or 500
    details = {
        404: f"There is nothing at {request.path[:200]}. The API's routes are in openapi.json.",
        413: f"The request is past the limit of {(request.max_content_length or 0) / MB:,g} MB. "
        "Large data goes in as a file, through POST /datasets.",
        500: "The server failed. Its log has the cause.",
    }
    response = problem(status, details.get(status) or error.description or error.name)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _system_error(error: OSError) -> Response:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    return problem(507, _FULL)


def _unavailable(error: Exception) -> Response:
    log.error("The database cannot be used: %s", why := cause(error))
    if "disk is full" in why or "No space left" in why:
        return problem(507, _FULL)
    return problem(503, "The database cannot be reached. Try again shortly.")
