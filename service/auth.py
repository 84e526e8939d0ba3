"""Who is asking."""

from apiflask import APIBlueprint, HTTPTokenAuth
from flask import Response, g

from hebblab.store import credentials
from hebblab.store.tables import User

from .lab import lab
from .problems import problem


def _holder(token: str) -> User | None:
    return credentials.holder(lab().db, "api", token) if token else None


def _unknown(_status: int) -> Response:
    return problem(
        401,
        "Authorization: send a valid token, as `Authorization: Bearer TOKEN`. If yours has been "
        "revoked, or your account reset, sign in again for a new one.",
    )


_tokens = HTTPTokenAuth()
_tokens.verify_token(_holder)
_tokens.error_handler(_unknown)


def guarded_routes(name: str) -> APIBlueprint:
    """A blueprint whose every route needs a token."""
    routes = APIBlueprint(name, __name__)
    routes.before_request(routes.auth_required(_tokens)(lambda: None))
    return routes


def me() -> User:
    """The holder of the request's token or, on a page, the visitor whom the cookie proves."""
    user = g.get("visitor") or _tokens.current_user
    assert isinstance(user, User)
    return user
