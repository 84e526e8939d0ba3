"""Who is at the browser. The cookie holds a secret that the database can revoke."""

from apiflask import APIBlueprint
from flask import current_app, g, redirect, request, session, url_for
from werkzeug import Response

from hebblab.store import credentials
from hebblab.store.tables import User

from ..lab import lab


def blueprint(name: str, *, public: bool = False) -> APIBlueprint:
    """Pages whose forms are checked for forgery and which, unless public, need a sign-in."""
    pages = APIBlueprint(f"{name}_pages", __name__, enable_openapi=False)

    @pages.before_request
    def admit() -> Response | None:
        request.max_content_length = 100_000
        g.visitor = credentials.holder(lab().db, "session", session.get("key", ""))
        if not (public or g.visitor):
            return redirect(url_for("entrance_pages.sign_in"))
        current_app.extensions["csrf"].protect()
        return None

    return pages


def known() -> User | None:
    user: User | None = g.get("visitor")
    return user


def remember(user: User) -> None:
    forget()
    session["key"] = credentials.issue(lab().db, user, "session").secret


def forget() -> None:
    if key := session.get("key"):
        credentials.forget(lab().db, key)
    session.clear()
