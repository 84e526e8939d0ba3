"""What runs, studies and datasets have in common: labels, sharing, cancelling and deleting."""

from itertools import islice
from typing import Any

from flask import Response, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from hebblab import strict_json
from hebblab.comparing import flattened
from hebblab.errors import Refusal
from hebblab.store import access, datasets, runs, sharing, studies
from hebblab.store.access import Owned
from hebblab.store.tables import Run, Study

from ..auth import me
from ..lab import lab
from ..routes.runs import Labels
from ..routes.sharing import RunAudience
from . import labels, run, visitor
from .fields import complaints, stated

pages = visitor.blueprint("keeping")

WORK = "/<any(runs, studies):kind>/<key>"
_ANY = "/<any(runs, studies, datasets):kind>/<key>"


def found(kind: str, key: str) -> Any:
    return {"runs": runs.get, "studies": studies.get, "datasets": datasets.get}[kind](
        lab().db, me(), key
    )


def framed(kind: str, work: Any) -> dict[str, Any]:
    """For a page that a run and a study both have: the frame round it, and what that needs."""
    if kind == "runs":
        return run.framed(work) | {"frame": "run_frame.html"}
    return {"study": work, "own": work.owner_id == me().id, "frame": "study_frame.html"}


def _back(*path: str) -> ResponseReturnValue:
    return redirect("/".join([request.script_root, *path]), 303)


@pages.app_template_global()
def may_cancel(work: Run | Study) -> bool:
    if work.owner_id == me().id:
        return True
    with lab().db.read() as session:
        return access.leads(session, me(), work.group_id)


def audience(thing: Owned) -> dict[str, Any]:
    """What the form for sharing needs, if the visitor may use it."""
    if thing.owner_id != me().id:
        return {}
    shared = sharing.shared(lab().db, me(), thing)
    return {"shared": shared, "groups": sorted({*labels.own_groups(), *shared.groups})}


def _spec(work: Run | Study) -> dict[str, Any]:
    return work.resolved if isinstance(work, Run) else studies.spec(lab().db, work)


@pages.route(f"{WORK}/details", methods=["GET", "POST"])
def details(kind: str, key: str) -> ResponseReturnValue:
    work, fields, errors = found(kind, key), labels.fields(), {}
    now = {"name": work.name, "tags": work.tags, "notes": work.notes}
    now["group"] = work.group and work.group.name
    typed = {name: fields[name].text(value) if value else "" for name, value in now.items()}
    if request.method == "POST":
        access.require_owner(me(), work)
        typed = request.form.to_dict()
        try:
            blank: dict[str, Any] = {**dict.fromkeys(fields), "tags": []}
            changes = Labels.model_validate(blank | stated(fields.values(), typed)).columns()
            if kind == "runs":
                runs.change(lab().db, me(), key, changes)
            else:
                studies.change(lab().db, me(), work, changes)
            flash("Saved.")
            return _back(kind, key, "details")
        except Refusal as refusal:
            errors = complaints(refusal, fields)
    return render_template(
        "details.html",
        kind=kind,
        thing=work,
        provenance=flattened(work.provenance if kind == "runs" else {}),
        settings=dict(islice(flattened(_spec(work)), 500)),
        fields=fields,
        typed=typed,
        errors=errors,
        **framed(kind, work),
        **audience(work),
    )


@pages.get(f"{WORK}/spec.json")
def spec(kind: str, key: str) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="{(work := found(kind, key)).id}.json"'
    }
    return Response(strict_json.dumps(_spec(work), 2), mimetype="application/json", headers=headers)


@pages.post(f"{_ANY}/sharing")
def share(kind: str, key: str) -> ResponseReturnValue:
    ticked = {name: name in request.form for name in ("everyone", "datasets")}
    wanted = RunAudience.model_validate(ticked | {"groups": request.form.getlist("group")})
    sharing.share(lab().db, me(), found(kind, key), **dict(wanted))
    flash("It is shared." if wanted.everyone or wanted.groups else "It is shared with nobody.")
    return _back(kind, key) if kind == "datasets" else _back(kind, key, "details")


@pages.post(f"{WORK}/cancel")
def cancel(kind: str, key: str) -> ResponseReturnValue:
    db, grace = lab().db, lab().settings.grace_seconds
    if kind == "runs":
        runs.cancel(db, me(), key, grace)
    else:
        studies.cancel(db, me(), found(kind, key), grace)
    return _back(kind, key)


@pages.post(f"{_ANY}/delete")
def delete(kind: str, key: str) -> ResponseReturnValue:
    if kind == "studies":
        studies.remove(lab().db, me(), found(kind, key))
    else:
        (runs if kind == "runs" else datasets).remove(lab().db, me(), key)
    flash("It is deleted.")
    return _back(kind)
