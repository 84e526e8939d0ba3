"""Datasets: dropping a file in, seeing how it was read, and correcting that."""

from typing import Any, get_args

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from hebblab.errors import Refusal
from hebblab.plugin import ColumnType, ReadOptions
from hebblab.store import datasets
from hebblab.store.paging import Paging

from .. import shelving, uploads
from ..auth import me
from ..lab import lab
from . import visitor
from .fields import Field, complaints, fields_of, stated
from .keeping import audience
from .listing import asked

pages = visitor.blueprint("datasets")

_MOST_COLUMNS = 200


def _options() -> dict[str, Field]:
    fields = dict(fields_of(ReadOptions))
    fields["format"] = fields["format"].but(choices={n: n for n in sorted(lab().registry.readers)})
    fields["types"] = fields["types"].but(schema={"type": "string"})
    return fields


@pages.get("/datasets")
def listed(refusal: Refusal | None = None) -> str:
    page = datasets.listed(lab().db, me(), Paging.model_validate({"limit": 25, **asked()}))
    options = _options()
    return render_template(
        "datasets.html",
        page=page,
        options=options.values(),
        errors=complaints(refusal, options),
        limit=lab().limits(me()).upload_bytes,
    )


@pages.get("/datasets/built-in")
def built_in() -> str:
    """A part of its own, since the first look at them makes them all."""
    found = [shelving.described(name) for name in lab().registry.datasets]
    return render_template("built_in.html", datasets=found)


@pages.post("/datasets")
@visitor.roomy(uploads.allow_a_large_file)
def upload() -> ResponseReturnValue:
    try:
        given = stated(_options().values(), request.form) | {
            "file": request.files.get("file") or None
        }
        made = shelving.upload(shelving.NewDataset.model_validate(given | {"reuse": True}))
    except Refusal as refusal:
        return listed(refusal)
    return redirect(url_for(".dataset", dataset_id=made.id), 303)


@pages.route("/datasets/<dataset_id>", methods=["GET", "POST"])
def dataset(dataset_id: str) -> ResponseReturnValue:
    view, options, errors = shelving.described(dataset_id), _options(), {}
    del options["types"]  # each column has a menu instead
    before, columns = view.options or {}, view.columns[:_MOST_COLUMNS]
    typed = {name: one.text(before[name]) for name, one in options.items() if name in before}
    if blank := {"\t": "tab", " ": "space"}.get(before.get("separator", "")):
        typed["separator"] = blank
    if request.method == "POST":
        typed = request.form.to_dict()
        types = before.get("types", {}) | {
            column.name: typed[f"type.{at}"]
            for at, column in enumerate(columns)
            if typed.get(f"type.{at}", column.type) != column.type
        }
        try:
            given: dict[str, Any] = dict.fromkeys(options) | stated(options.values(), typed)
            correction = shelving.Correction.model_validate(given | {"types": types})
            made = shelving.correct(dataset_id, correction)
        except Refusal as refusal:
            errors = complaints(refusal, options)
        else:
            flash(
                "This is the new reading. The earlier one stays in your list until you delete it."
            )
            return redirect(url_for(".dataset", dataset_id=made.id), 303)
    return render_template(
        "dataset.html",
        dataset=view,
        columns=columns,
        types=get_args(ColumnType),
        options=list(options.values()),
        typed=typed,
        errors=errors,
        **(audience(datasets.get(lab().db, me(), dataset_id)) if view.owner else {}),
    )
