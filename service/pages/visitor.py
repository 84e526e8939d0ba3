"""Who is at the browser. The cookie holds a secret that the database can revoke."""

from collections.abc import Callable

from apiflask import APIBlueprint
from flask import current_app, g, redirect, request, session, url_for
from werkzeug import Response

from hebblab.store import credentials
from hebblab.store.tables import User

from ..lab import lab

_ROOM: dict[object, Callable[[], None]] = {}
_LONGEST_ADDRESS = 2500
"""That the cookie remembers. Browsers drop one that passes 4 kB."""


def blueprint(name: str, *, public: bool = False) -> APIBlueprint:
    """Pages whose forms are checked for forgery and which, unless public, need a sign-in."""
    pages = APIBlueprint(f"{name}_pages", __name__, enable_openapi=False)

    @pages.before_request
    def admit() -> Response | None:
        request.max_content_length = 100_000
        g.visitor = credentials.holder(lab().db, "session", session.get("key", ""))
        if not (public or g.visitor):
            come_back()
            return redirect(url_for("entrance_pages.sign_in"))
        if make_room := _ROOM.get(current_app.view_functions[request.endpoint or ""]):
            make_room()
        current_app.extensions["csrf"].protect()
        return None

    return pages


def roomy[View: Callable[..., object]](make_room: Callable[[], None]) -> Callable[[View], View]:
    """For a view that takes a large form, whose limit must be raised before its token is read."""

    def mark(view: View) -> View:
        _ROOM[view] = make_room
        return view

    return mark


def known() -> User | None:
    user: User | None = g.get("visitor")
    return user


def here() -> str:
    """The address of this request, without its host."""
    return "/" + request.url.removeprefix(request.host_url)


def come_back() -> None:
    """Return to this page after signing in. It may be an exercise that a leader handed out."""
    opened = request.method == "GET" and "text/html" in request.accept_mimetypes.values()
    if opened and request.path != "/" and len(here().encode()) <= _LONGEST_ADDRESS:
        session["next"] = here()


def remember(user: User) -> None:
    forget()
    session["key"] = credentials.issue(lab().db, user, "session").secret


def forget() -> None:
    if key := session.get("key"):
        credentials.forget(lab().db, key)
    session.clear()
