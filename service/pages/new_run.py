"""The form for a new run. Its address holds its settings, each under its dotted path."""

import json
import pprint
import secrets
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal, TooLarge
from hebblab.settings import MB
from hebblab.store import runs
from hebblab.training.spec import RunSpec

from .. import live, submitting
from ..accounts import base_url
from ..auth import me
from ..lab import lab
from . import choosing, labels, visitor
from .choosing import Folded
from .fields import Field, complaints, stated

pages = visitor.blueprint("new_run")

EXAMPLES = {
    "Two moons": "rule=mlp&data.dataset=moons&params.hidden=6&params.activation=tanh",
    "Learning AND": "rule=perceptron&data.dataset=and&params.shuffle=false",
    "Reading digits": "rule=mlp&data.dataset=digits&epochs=30",
    "Remembering pictures": "rule=hopfield&data.dataset=pictures",
    "A map of irises": "rule=som&data.dataset=iris&params.rows=6&params.cols=9",
    "Balancing a pole": "rule=evolution&data.world=pole",
}
_FORM_BYTES = 4 * MB
_LONGEST_IN_ADDRESS, _LONGEST_SCRIPT = 1500, 10_000
_MOST_OTHERS = 100
_NOT_SETTINGS = ("csrf_token", "nonce", "source", "shown_rule", "shown_source")


class Form:
    """The fields for one rule and one source of data, and the text in them."""

    def __init__(self, typed: Mapping[str, str]) -> None:
        rules = lab().registry.rules
        self.typed = {"rule": "mlp" if "mlp" in rules else next(iter(rules)), **typed}
        self.entry = rules.get(self.typed["rule"]) or next(iter(rules.values()))
        if not choosing.source_of(self.typed):
            self.typed = choosing.data_for(choosing.suitable(self.entry), self.entry) | self.typed
        self.source = choosing.source_of(self.typed)
        self.rule_menu, self.source_menu = choosing.rule_menu(), choosing.source_menu(self.entry)
        self.data = choosing.data_fields(self.source, self.typed)
        self.params = self._promoted(choosing.rule_fields(self.entry))
        self.run = choosing.run_fields(self.entry)
        self.labels = labels.fields()
        chosen = [Field(f"data.{kind}", {"type": "string"}) for kind in ("dataset", "world")]
        self.fields = [self.rule_menu, *chosen, *self.data, *self.params.usual, *self.params.rest]
        self.fields += [*self.run.usual, *self.run.rest, *self.labels.values()]
        # A setting that has no field is given one, so that a slip in an address is not dropped.
        known = {one.name for one in self.fields}
        self.others = [Field(n, label=n) for n, text in typed.items() if text and n not in known]
        if len(self.others) > _MOST_OTHERS or any(len(one.name) > 200 for one in self.others):
            most = f"Give at most {_MOST_OTHERS}, with names of up to 200 characters."
            raise TooLarge("settings", f"there is no room for these unknown ones. {most}")
        self.fields += self.others

    def _promoted(self, fields: Folded) -> Folded:
        """Settings that an exercise states are in view."""
        given = [one for one in fields.rest if self.typed.get(one.name)]
        return Folded(fields.usual + given, [one for one in fields.rest if one not in given])

    def spec(self) -> dict[str, Any]:
        return stated(self.fields, self.typed)

    def address(self) -> tuple[str, list[str]]:
        """The address of this form as it is filled in, and the fields too long to be in it."""
        texts = {one.name: text for one in self.fields if (text := self.typed.get(one.name))}
        long = [name for name, text in texts.items() if len(text) > _LONGEST_IN_ADDRESS]
        kept = {name: text for name, text in texts.items() if name not in long}
        return f"{url_for('new_run_pages.new')}?{urlencode(kept, safe=',')}", long


def _filled(spec: Mapping[str, Any]) -> Form:
    """The form that gives this spec."""
    data = spec["data"]
    outline = {f"data.{k}": str(data[k]) if k in ("dataset", "world") else "" for k in data}
    form = Form({"rule": spec["rule"]} | outline)
    fields, typed = {one.name: one for one in form.fields}, {}

    def write(part: Mapping[str, Any], prefix: str) -> None:
        for key, value in part.items():
            if isinstance(value, Mapping) and prefix + key not in fields:
                write(value, f"{prefix}{key}.")
            elif value is not None:
                typed[prefix + key] = fields.get(prefix + key, Field(key)).text(value)

    write(spec, "")
    return Form(typed)


def _posted() -> Form:
    """What was typed for another rule, or for other data, does not carry over."""
    sent, rules = request.form, lab().registry.rules
    typed = {name: text for name, text in sent.items() if name not in _NOT_SETTINGS}
    entry, source = rules.get(sent.get("rule", "")), sent.get("source", "")
    shown = sent.get("shown_source", source)
    if entry and sent["rule"] != sent.get("shown_rule", sent["rule"]):
        stale = ("params.", "initial_weights", "from_run", "prune", "epochs")
        typed = {name: text for name, text in typed.items() if not name.startswith(stale)}
        kind, _, name = source.partition(":")
        if live.is_part() and (kind == "world" or name in lab().registry.datasets):
            source = choosing.suitable(entry, source)
        if ("data.sequences" in typed) != (entry.rule.tasks[0] == "sequence"):
            shown = "" if source == choosing.TYPED else shown  # the boxes are of the wrong kind
    if entry and source != shown:
        typed = {name: text for name, text in typed.items() if not name.startswith("data.")}
        return Form(typed | choosing.data_for(source, entry))
    if entry and source not in ("", choosing.TYPED):
        typed |= choosing.data_for(source, entry)
    return Form(typed)


def _page(form: Form, refusal: Refusal | None = None) -> str:
    spec, (address, long) = {}, form.address()
    with suppress(Refusal):
        spec = form.spec()
    beside = [one.name for one in form.fields if one.name not in ("data.dataset", "data.world")]
    errors = complaints(refusal, [*beside, "data"])
    if "data" in errors:
        errors["source"] = errors.pop("data")
    handing_in = f"&{urlencode({'group': group})}" if (group := form.typed.get("group")) else ""
    return render_template(
        "new_run.html",
        form=form,
        typed=form.typed | {"source": form.source},
        errors=errors,
        rule=form.entry.described(),
        examples={name: query + handing_in for name, query in EXAMPLES.items()},
        nonce=secrets.token_urlsafe(12),
        address=address,
        link=base_url() + address.removeprefix(request.script_root),
        long=long,
        scripts=_scripts(spec),
    )


def _scripts(spec: Mapping[str, Any]) -> dict[str, str]:
    if len(body := json.dumps(spec, ensure_ascii=False)) > _LONGEST_SCRIPT:
        return {}
    address = shlex.quote(f"{base_url()}/api/v1/runs?wait=60")
    return {
        "curl": 'curl -H "Authorization: Bearer $HEBBLAB_TOKEN" \\\n'
        f"  {address} \\\n  -d {shlex.quote(body)}",
        "python": f"import hebblab\n\nspec = {pprint.pformat(spec, width=36, sort_dicts=False)}\n"
        f"run = hebblab.Client({base_url()!r}).train(spec)\nprint(run.summary)",
    }


def request_key(spec: Mapping[str, Any]) -> str:
    """It is the same for a second click on one form, so that the work is queued once."""
    return f"page {live.fingerprint(request.form.get('nonce') or secrets.token_hex(), spec)}"


def _make_room() -> None:
    request.max_content_length = request.max_form_memory_size = 3 * _FORM_BYTES


@pages.get("/runs/new")
def new() -> str:
    return _page(Form(request.args.to_dict()))


@pages.get("/runs/<run_id>/<any(clone, continue):how>")
def again(run_id: str, how: str) -> str:
    run = runs.get(lab().db, me(), run_id)
    if run.spec_bytes > _FORM_BYTES // 2:
        remedy = f"Use POST /runs/{run.id}/{how}, or upload them as a dataset."
        raise TooLarge("data", f"this run's typed-in data are too large for a form. {remedy}")
    spec = runs.as_stated(run) if how == "clone" else runs.continued(run)
    return _page(_filled(spec | {"group": labels.group_of(run)}))


@pages.post("/runs/new/preview")
@visitor.roomy(_make_room)
def preview() -> str:
    return _page(_posted())


@pages.post("/runs/new")
@visitor.roomy(_make_room)
def submit() -> ResponseReturnValue:
    form = _posted()
    try:
        spec = form.spec()
        run_id = submitting.submit(lab(), me(), RunSpec.model_validate(spec), request_key(spec))
    except Refusal as refusal:
        return _page(form, refusal)
    # Most runs take milliseconds, and their page can then open with its results.
    lab().wait(me(), lambda: runs.unfinished(lab().db, run_id), 0.3)
    return redirect(url_for("run_pages.run", run_id=run_id), 303)
