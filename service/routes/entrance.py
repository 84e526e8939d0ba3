"""The ways to get a first token: a password, a group's code or a one-time link."""

from apiflask import APIBlueprint
from flask import request

from hebblab.store import credentials, groups
from hebblab.store.tables import User
from hebblab.validation import Input, Name

from ..lab import lab
from ..views import InvitationView, JoinedView, NewTokenView

routes = APIBlueprint("entrance", __name__)


class Password(Input):
    password: str
    token_name: Name = "sign-in"


class SignIn(Password):
    name: Name


class Code(Input):
    code: Name


class SignUp(SignIn, Code):
    pass


class Welcome(Password):
    key: Name
    """From the link."""


@routes.before_request
def _keep_strangers_brief() -> None:
    request.max_content_length = 20_000


def _token(user: User, name: str) -> NewTokenView:
    issued = credentials.issue(lab().db, user, "api", name)
    return NewTokenView(id=issued.id, name=name, token=issued.secret)


@routes.post("/sign-in")
@routes.input(SignIn, arg_name="given")
@routes.output(NewTokenView, status_code=201)
def sign_in(given: SignIn) -> NewTokenView:
    """Get a token for a name and a password."""
    return _token(lab().doorkeeper.check(given.name, given.password), given.token_name)


@routes.post("/join/preview")
@routes.input(Code, arg_name="given")
@routes.output(InvitationView)
def preview(given: Code) -> InvitationView:
    """See whose group a code is for, and what joining it allows them."""
    return InvitationView.model_validate(groups.invitation(lab().db, given.code))


@routes.post("/join")
@routes.input(SignUp, arg_name="given")
@routes.output(JoinedView, status_code=201)
def sign_up(given: SignUp) -> JoinedView:
    """Make an account with a group's code."""
    user = lab().doorkeeper.sign_up(given.code, given.name, given.password)
    return JoinedView(**dict(_token(user, given.token_name)), terms=groups.TERMS)


@routes.post("/welcome")
@routes.input(Welcome, arg_name="given")
@routes.output(JoinedView, status_code=201)
def welcome(given: Welcome) -> JoinedView:
    """Use a one-time link to choose a password."""
    user = lab().doorkeeper.redeem(given.key, given.password)
    terms = groups.TERMS if user.made_by else None
    return JoinedView(**dict(_token(user, given.token_name)), terms=terms)
