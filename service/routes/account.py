"""One's own account and tokens."""

from flask import Response, jsonify

from hebblab.store import credentials
from hebblab.store.paging import Paging
from hebblab.validation import Input, Name

from ..accounts import user_view
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, NewTokenView, TokenView, UserView

routes = guarded_routes("account")


class NewPassword(Input):
    password: str
    current: str = ""
    """Needed if you have a password."""


class NewToken(Input):
    name: Name


class TokenList(Items[TokenView]):
    pass


@routes.get("/me")
@routes.output(UserView)
def get_me() -> UserView:
    """Get your account, with its limits, its storage and any resets."""
    return user_view(me())


@routes.put("/me/password")
@routes.input(NewPassword, arg_name="new")
@routes.output({}, status_code=204)
def set_password(new: NewPassword) -> Response:
    """Change your password. It signs you out of every browser."""
    lab().doorkeeper.change_password(me(), new.current, new.password)
    return Response(status=204)


@routes.get("/tokens")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(TokenList)
def list_tokens(paging: Paging) -> Response:
    """List your API tokens."""
    return jsonify(TokenList.model_validate(credentials.tokens(lab().db, me(), paging)))


@routes.post("/tokens")
@routes.input(NewToken, arg_name="new")
@routes.output(NewTokenView, status_code=201)
def create_token(new: NewToken) -> NewTokenView:
    """Make an API token. It is shown this once."""
    issued = credentials.issue(lab().db, me(), "api", new.name)
    return NewTokenView(id=issued.id, name=new.name, token=issued.secret)


@routes.delete("/tokens/<token_id>")
@routes.output({}, status_code=204)
def revoke_token(token_id: str) -> Response:
    """Revoke one of your API tokens."""
    credentials.revoke(lab().db, me(), token_id)
    return Response(status=204)
