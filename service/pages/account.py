"""One's own account: tokens, groups and password."""

from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal
from hebblab.store import credentials, finding, groups
from hebblab.store.paging import Paging

from ..accounts import base_url, group_views, user_view
from ..auth import me
from ..lab import lab
from ..routes.account import NewToken, TokenList
from . import visitor

pages = visitor.blueprint("account")


@pages.get("/")
def home() -> ResponseReturnValue:
    """Someone with no runs is one press from their first, which their class's board will show."""
    if finding.find(lab().db, me(), finding.Search(limit=1, owner=me().name)).items:
        return redirect(url_for("listing_pages.runs"))
    joined = groups.joined(lab().db, me())
    return redirect(url_for("new_run_pages.new", group=joined[0] if len(joined) == 1 else None))


@pages.get("/account")
def account(**context: Any) -> str:
    db, whole = lab().db, Paging(limit=1000)
    return render_template(
        "account.html",
        account=user_view(me()),
        tokens=TokenList.model_validate(credentials.tokens(db, me(), whole)).items,
        groups=group_views(me(), groups.listed(db, me(), whole).items),
        url=base_url(),
        **context,
    )


@pages.errorhandler(Refusal)
def _refused(refusal: Refusal) -> ResponseReturnValue:
    return account(refusal=refusal), refusal.status


@pages.post("/account/tokens")
def create_token() -> ResponseReturnValue:
    name = NewToken.model_validate({"name": request.form.get("name")}).name
    return account(new_token=credentials.issue(lab().db, me(), "api", name).secret)


@pages.post("/account/tokens/<token_id>/revoke")
def revoke_token(token_id: str) -> ResponseReturnValue:
    credentials.revoke(lab().db, me(), token_id)
    flash("The token is revoked.")
    return redirect(url_for(".account"), 303)


@pages.post("/account/password")
def change_password() -> ResponseReturnValue:
    current, password = (request.form.get(field, "") for field in ("current", "password"))
    visitor.remember(lab().doorkeeper.change_password(me(), current, password))
    flash("The password is changed, and other browsers are signed out.")
    return redirect(url_for(".account"), 303)
