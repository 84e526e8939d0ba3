"""An admin's pages: the queue and its workers, people and their limits, and plugins."""

from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal
from hebblab.settings import Limits
from hebblab.store import access, people, workers
from hebblab.store.paging import Paging

from .. import accounts, live, overseeing
from ..auth import me
from ..lab import lab
from ..routes.people import NewUser
from . import visitor, wording
from .fields import complaints, fields_of, stated
from .listing import asked

pages = visitor.blueprint("admin")
pages.before_request(lambda: access.require_admin(me()))


@pages.get("/admin")
def queue() -> str:
    view = overseeing.queue_view()
    live.follow([w.name for w in view.workers], view.running, view.waiting, view.problems, pause=2)
    return render_template("admin_queue.html", queue=view)


@pages.post("/admin/cancel")
def cancel() -> ResponseReturnValue:
    doomed = overseeing.Doomed.model_validate({n: request.args.get(n) for n in ("run", "owner")})
    flash(f"Cancelled {wording.counted(overseeing.cancel(doomed), 'run')}.")
    return redirect(url_for(".queue"), 303)


@pages.route("/admin/people", methods=["GET", "POST"])
def everyone() -> str:
    context: dict[str, Any] = {}
    if request.method == "POST":
        try:
            new = NewUser.model_validate({"name": request.form.get("name")})
            context["made"] = accounts.create(new.name)
        except Refusal as refusal:
            context["refusal"] = refusal
    page = people.listed(lab().db, me(), Paging.model_validate(asked()))
    return render_template("admin_people.html", page=page, limits=lab().settings.limits, **context)


@pages.route("/admin/people/<user_id>", methods=["GET", "POST"])
def person(user_id: str, **context: Any) -> ResponseReturnValue:
    user, usual = people.get(lab().db, me(), user_id), lab().settings.limits
    fields = [
        one.but(schema={**one.schema, "default": int(getattr(usual, name))})
        for name, one in fields_of(Limits, "limits.").items()
    ]
    typed = {f"limits.{name}": str(value) for name, value in user.limits.items()}
    if request.method == "POST" and not context:
        typed = request.form.to_dict()
        try:
            limits = dict.fromkeys(Limits.model_fields) | stated(fields, typed).get("limits", {})
            changes = {"admin": "admin" in typed, "limits": limits}
            accounts.change(user.id, accounts.UserChanges.model_validate(changes))
            flash("Saved.")
            return redirect(url_for(".person", user_id=user.id), 303)
        except Refusal as refusal:
            context["errors"] = complaints(refusal, [one.name for one in fields])
    view = accounts.user_view(user)
    return render_template("admin_person.html", person=view, fields=fields, typed=typed, **context)


@pages.post("/admin/people/<user_id>/reset")
def reset(user_id: str) -> ResponseReturnValue:
    return person(user_id, link=accounts.reset(user_id))


@pages.post("/admin/people/<user_id>/erase")
def erase(user_id: str) -> ResponseReturnValue:
    people.erase(lab().db, me(), user_id)
    flash("They are erased, with all that they stored.")
    return redirect(url_for(".everyone"), 303)


@pages.get("/admin/plugins")
def plugins() -> str:
    registry, alive = lab().registry, workers.live(lab().db)
    lacking = {
        name: [w.name for w in alive if w.rules.get(name) != entry.source_hash]
        for name, entry in registry.rules.items()
    }
    return render_template("admin_plugins.html", registry=registry, lacking=lacking)
