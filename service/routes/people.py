"""Users."""

from flask import Response, jsonify

from hebblab.store import access, people
from hebblab.validation import Input, Name

from ..auth import guarded_routes, me
from ..lab import lab
from ..views import NewUserView, UserView

routes = guarded_routes("people")


class NewUser(Input):
    name: Name


@routes.get("/me")
@routes.output(UserView)
def get_me() -> Response:
    """Say whose token this is."""
    return jsonify(UserView.model_validate(me()))


@routes.post("/users")
@routes.input(NewUser, arg_name="new")
@routes.output(NewUserView, status_code=201)
def create_user(new: NewUser) -> NewUserView:
    """Make a user, with a first token. For admins."""
    access.require_admin(me())
    user = people.create(lab().db, new.name)
    token = people.new_token(lab().db, user, "first")
    return NewUserView(id=user.id, name=user.name, admin=user.admin, token=token)
