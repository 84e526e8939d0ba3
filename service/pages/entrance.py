"""Signing in, joining a group, and one-time links."""

from collections.abc import Callable
from typing import Any

from flask import redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import BadInput, Refusal
from hebblab.store import credentials, groups
from hebblab.store.tables import User

from ..accounts import user_view
from ..lab import lab
from ..routes.entrance import SignUp
from . import visitor

pages = visitor.blueprint("entrance", public=True)


def _form(template: str, enter: Callable[[], User], **context: Any) -> ResponseReturnValue:
    """Show a form or, when it is posted, sign in the user that it proves."""
    if request.method != "POST":
        return render_template(template, **context)
    try:
        user = enter()
    except Refusal as refusal:
        return render_template(template, refusal=refusal, **context), refusal.status
    wanted = session.get("next")
    visitor.remember(user)
    return redirect(wanted or url_for("account_pages.home"), 303)


def _typed(field: str) -> str:
    return request.form.get(field, "")


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    return _form("sign_in.html", lambda: lab().doorkeeper.check(_typed("name"), _typed("password")))


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    visitor.forget()
    return redirect(url_for(".sign_in"), 303)


@pages.route("/join", methods=["GET", "POST"])
def join() -> ResponseReturnValue:
    code = request.args.get("code", "")
    try:
        invitation = groups.invitation(lab().db, code) if code else None
    except BadInput as refusal:
        return render_template("join.html", refusal=refusal), refusal.status

    if invitation and not visitor.known() and "next" not in session:
        visitor.come_back()  # in case they have an account, and sign in first

    def enter() -> User:
        if session.get("next") == visitor.here():
            del session["next"]
        if user := visitor.known():
            groups.join(lab().db, user, code)
            return user
        typed = {"code": code, "name": _typed("name"), "password": _typed("password")}
        given = SignUp.model_validate(typed)
        return lab().doorkeeper.sign_up(given.code, given.name, given.password)

    return _form("join.html", enter, invitation=invitation)


@pages.route("/welcome", methods=["GET", "POST"])
def welcome() -> ResponseReturnValue:
    """Opening the link does not use it up, because mail and chat programs open links too."""
    key = request.args.get("key", "")
    if not (user := credentials.holder(lab().db, "link", key)):
        raise credentials.dead_link()
    return _form(
        "welcome.html",
        lambda: lab().doorkeeper.redeem(key, _typed("password")),
        account=user_view(user),
        terms=user.made_by and groups.TERMS,
    )
