"""Putting the Flask application together."""

from typing import Any

from apiflask import APIFlask
from flask import Response, request
from flask.json.provider import JSONProvider

import hebblab
from hebblab import strict_json
from hebblab.errors import BadInput
from hebblab.settings import MB

from . import openapi, pages, problems
from .lab import Lab
from .routes import (
    account,
    analyses,
    compare,
    datasets,
    entrance,
    experiments,
    exports,
    figures,
    groups,
    health,
    operating,
    people,
    predicting,
    probes,
    replaying,
    rules,
    runs,
    sharing,
    studies,
    worlds,
)

PREFIX = "/api/v1"
_RESOURCES = (
    rules,
    worlds,
    datasets,
    runs,
    predicting,
    figures,
    replaying,
    probes,
    experiments,
    analyses,
    compare,
    sharing,
    studies,
    entrance,
    account,
    exports,
    groups,
    people,
    operating,
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; object-src 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class StrictJSON(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return strict_json.dumps(obj).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        try:
            return strict_json.loads(s)
        except ValueError as error:
            raise BadInput("body", f"is not valid JSON: {error}. Send one JSON object.") from None


def create_app(lab: Lab) -> APIFlask:
    app = APIFlask(
        __name__,
        title="hebblab",
        version=hebblab.__version__,
        spec_path=f"{PREFIX}/openapi.json",
        docs_path=None,
    )
    app.extensions["hebblab"] = lab
    app.json = StrictJSON(app)
    app.config["MAX_CONTENT_LENGTH"] = 64 * MB
    lab.gauges.time_requests(app)
    app.register_blueprint(health.routes)
    for resource in _RESOURCES:
        app.register_blueprint(resource.routes, url_prefix=PREFIX)
    pages.install(app, lab)
    problems.install(app)
    openapi.install(app, lab)
    app.before_request(_refuse_repeated_parameters)
    app.after_request(_guarded)
    return app


def _refuse_repeated_parameters() -> None:
    """Only the first would be read, and a filter that is ignored gives a wrong answer."""
    for name, values in request.args.lists():
        if len(values) > 1:
            raise BadInput(name[:100], "is given more than once. Give it once.")


def _guarded(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
