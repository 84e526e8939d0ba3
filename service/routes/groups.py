"""Groups and their members. A group or a user is named by its id or its name."""

from typing import Literal

from apiflask.fields import UploadFile
from flask import Response, jsonify
from pydantic import ConfigDict, Field

from hebblab.store import groups
from hebblab.store.paging import Paging
from hebblab.store.tables import Group
from hebblab.validation import Input, Name

from .. import accounts
from ..accounts import group_views
from ..auth import guarded_routes, me
from ..lab import lab
from ..views import EnrolledView, GroupView, Items
from .entrance import Code

routes = guarded_routes("groups")


class NewGroup(Input):
    name: Name = Field(pattern="^[^/]*$")
    leaders: list[Name] = Field(default_factory=list, max_length=100)
    """By default, you."""


class Role(Input):
    role: Literal["leader", "member"]


class Roster(Input):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    file: UploadFile | None = None
    """One name to a line, or a table with a header."""
    column: Name | None = None
    """The heading of the names. By default `username`, `login`, `email` or `name`."""


class GroupList(Items[GroupView]):
    pass


class EnrolledList(Items[EnrolledView]):
    pass


def _group(which: str) -> Group:
    return groups.get(lab().db, me(), which)


def _view(group: Group) -> GroupView:
    return group_views(me(), [group])[0]


@routes.post("/groups")
@routes.input(NewGroup, arg_name="new")
@routes.output(GroupView, status_code=201)
def create_group(new: NewGroup) -> GroupView:
    """Make a group, with a join code. For admins."""
    return _view(groups.create(lab().db, me(), new.name, new.leaders))


@routes.get("/groups")
@routes.input(Paging, location="query", arg_name="paging")
@routes.output(GroupList)
def list_groups(paging: Paging) -> Response:
    """List your groups. An admin sees them all."""
    page = groups.listed(lab().db, me(), paging)
    return jsonify(GroupList(items=group_views(me(), page.items), next=page.next))


@routes.post("/me/groups")
@routes.input(Code, arg_name="given")
@routes.output(GroupView)
def join_group(given: Code) -> GroupView:
    """Join a group with its code."""
    return _view(groups.join(lab().db, me(), given.code))


@routes.get("/groups/<group>")
@routes.output(GroupView)
def get_group(group: str) -> GroupView:
    """Get a group. Its leaders see its code and its members."""
    return _view(_group(group))


@routes.delete("/groups/<group>")
@routes.output({}, status_code=204)
def delete_group(group: str) -> Response:
    """Delete a group. Its members keep their accounts and their work."""
    groups.remove(lab().db, me(), _group(group))
    return Response(status=204)


@routes.post("/groups/<group>/code")
@routes.output(GroupView)
def replace_code(group: str) -> GroupView:
    """Replace a group's join code."""
    return _view(groups.set_code(lab().db, me(), _group(group), closed=False))


@routes.delete("/groups/<group>/code")
@routes.output(GroupView)
def close_group(group: str) -> GroupView:
    """Take a group's join code away."""
    return _view(groups.set_code(lab().db, me(), _group(group), closed=True))


@routes.post("/groups/<group>/roster")
@routes.input(Roster, location="form_and_files", arg_name="roster")
@routes.output(EnrolledList)
def enrol(group: str, roster: Roster) -> EnrolledList:
    """Make an account, with a one-time link, for each new name in a class list."""
    return EnrolledList(items=accounts.enrol(_group(group), roster.file, roster.column))


@routes.put("/groups/<group>/members/<path:user>")
@routes.input(Role, arg_name="given")
@routes.output(GroupView)
def set_role(group: str, user: str, given: Role) -> GroupView:
    """Make a member a leader, or a plain member. An admin can also add someone in this way."""
    groups.set_role(lab().db, me(), found := _group(group), user, leader=given.role == "leader")
    return _view(found)


@routes.delete("/groups/<group>/members/<path:user>")
@routes.output({}, status_code=204)
def remove_member(group: str, user: str) -> Response:
    """Take a member out of a group, or leave it."""
    groups.remove_member(lab().db, me(), _group(group), user)
    return Response(status=204)
