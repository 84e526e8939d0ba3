"""One's groups, and the board on which a leader follows a group's work."""

from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal
from hebblab.settings import MB
from hebblab.store import boards, groups
from hebblab.store.paging import Paging
from hebblab.store.tables import Group

from .. import accounts, live
from ..auth import me
from ..lab import lab
from ..routes.groups import NewGroup
from . import labels, visitor
from .fields import complaints, fields_of, stated
from .listing import asked

pages = visitor.blueprint("groups")


def _group(group_id: str) -> Group:
    return groups.get(lab().db, me(), group_id)


@pages.route("/groups", methods=["GET", "POST"])
def listed() -> ResponseReturnValue:
    name, leaders = fields_of(NewGroup).values()
    fields = [name, leaders.but(hint="User names, with commas between them. By default, you.")]
    errors = {}
    if request.method == "POST":
        try:
            new = NewGroup.model_validate(stated(fields, request.form))
            made = groups.create(lab().db, me(), new.name, new.leaders)
            return redirect(url_for(".board", group_id=made.id), 303)
        except Refusal as refusal:
            errors = complaints(refusal, ("name", "leaders"))
    page = groups.listed(lab().db, me(), Paging.model_validate(asked()))
    views = accounts.group_views(me(), page.items)
    return render_template(
        "groups.html", groups=views, next=page.next, fields=fields, errors=errors
    )


@pages.get("/groups/<group_id>")
def board(group_id: str) -> ResponseReturnValue:
    group = _group(group_id)
    [view] = accounts.group_views(me(), [group])
    if view.role != "leader":
        return redirect(url_for(".members", group_id=group.id))
    found = boards.standings(lab().db, me(), group)
    live.follow([(one[:3], [run.status for run in one.latest]) for one in found], pause=3)
    titles = labels.titles(one.latest[0] for one in found if one.latest)
    return render_template("board.html", group=view, standings=found, titles=titles)


@pages.get("/groups/<group_id>/members")
def members(group_id: str, **context: Any) -> str:
    [view] = accounts.group_views(me(), [_group(group_id)])
    return render_template("members.html", group=view, **context)


def _make_room() -> None:
    request.max_content_length = 6 * MB


@pages.post("/groups/<group_id>/members")
@visitor.roomy(_make_room)
def change(group_id: str) -> ResponseReturnValue:
    db, group, form = lab().db, _group(group_id), request.form
    who, action = form.get("who", ""), form.get("action")
    try:
        match action:
            case "enrol":
                file = request.files.get("file") or None
                return members(group_id, enrolled=accounts.enrol(group, file, form.get("column")))
            case "reset":
                return members(group_id, reset=(who, accounts.reset(who)))
            case "leader" | "member":
                groups.set_role(db, me(), group, who, leader=action == "leader")
            case "remove":
                groups.remove_member(db, me(), group, who)
            case "open" | "close":
                groups.set_code(db, me(), group, closed=action == "close")
            case "delete":
                groups.remove(db, me(), group)
    except Refusal as refusal:
        return members(group_id, errors=complaints(refusal, ()))
    if action == "delete" or (action == "remove" and who == me().name):
        flash(f"{group.name} is deleted." if action == "delete" else f"You have left {group.name}.")
        return redirect(url_for(".listed"), 303)
    return redirect(url_for(".members", group_id=group.id), 303)
