"""What runs and studies are called, and the fields that change it."""

from collections.abc import Iterable, Mapping
from typing import Any

from hebblab.store import datasets, groups, runs
from hebblab.store.tables import Run

from ..auth import me
from ..lab import lab
from ..routes.runs import Labels
from . import wording
from .fields import Field, fields_of


def own_groups() -> list[str]:
    """The names of the groups that the visitor belongs to."""
    return groups.joined(lab().db, me())


def fields() -> dict[str, Field]:
    found = fields_of(Labels)
    return {
        "name": found["name"],
        "group": found["group"].but(
            label="hand in to",
            hint="The group's leaders can then see it, and cancel it.",
            choices={name: name for name in own_groups()},
        ),
        "tags": found["tags"].but(hint="With commas between them."),
        "notes": found["notes"].but(lines=3, schema={"type": "string"}),
    }


def group_of(run: Run) -> str:
    """The group that work made from a run starts with. It is never someone else's choice."""
    return run.group.name if run.group and run.owner_id == me().id else ""


def titles(found: Iterable[Run]) -> dict[str, str]:
    """By id: a run's name, or else what it trained on what."""
    sources = {run: run.spec.body["data"] for run in found}
    ids = {data.get("dataset") for data in sources.values()} - {None, *lab().registry.datasets}
    uploaded = datasets.names(lab().db, me(), ids) if ids else {}

    def what(data: Mapping[str, Any]) -> str:
        if (name := data.get("dataset", "")) in ids:
            return uploaded.get(name, "an uploaded dataset")
        return str(name or data.get("world") or "typed-in data")

    return {run.id: run.name or f"{run.rule} on {what(data)}" for run, data in sources.items()}


def chosen(run: Run) -> str:
    """The settings that a run's owner stated, in a line."""
    spec = runs.as_stated(run)
    settings = spec["params"] | ({"seed": run.seed} if "seed" in run.spec.stated else {})
    parts = [f"{wording.label(name)} {wording.setting(value)}" for name, value in settings.items()]
    if run.condition:
        parts = [run.condition, f"seed {run.seed}"]
    return " · ".join([run.rule] * bool(run.name) + parts)
