"""Users, as admins and leaders manage them."""

from flask import Response, jsonify

from hebblab.store import people
from hebblab.store.paging import Paging
from hebblab.validation import Input, Name

from .. import accounts
from ..accounts import UserChanges, user_view
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import Items, LinkView, NewUserView, UserView

routes = guarded_routes("people")


class NewUser(Input):
    name: Name


class UserList(Items[UserView]):
    pass


@routes.post("/users")
@routes.input(NewUser, arg_name="new")
@routes.output(NewUserView, status_code=201)
def create_user(new: NewUser) -> NewUserView:
    """Make a user, with a first token and a one-time link. For admins."""
    return accounts.create(new.name)


@routes.get("/users")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(UserList)
def list_users(paging: Paging) -> Response:
    """List everyone. For admins."""
    page = people.listed(lab().db, me(), paging)
    return jsonify(UserList(items=[*map(user_view, page.items)], next=page.next))


@routes.patch("/users/<path:user>")
@routes.input(UserChanges, arg_name="changes")
@routes.output(UserView)
def change_user(user: str, changes: UserChanges) -> UserView:
    """Change a person's limits, or make them an admin. For admins."""
    return accounts.change(user, changes)


@routes.delete("/users/<path:user>")
@routes.output({}, status_code=204)
def erase_user(user: str) -> Response:
    """Erase a person, with all their runs and datasets. For admins."""
    people.erase(lab().db, me(), user)
    return Response(status=204)


@routes.post("/users/<path:user>/reset")
@routes.output(LinkView)
def reset_user(user: str) -> LinkView:
    """Revoke a person's password, sign-ins and tokens, and get a one-time link to pass on.

    For admins, and for the leaders of a group that made the account, while it is in no other.
    """
    return LinkView(link=accounts.reset(user))
