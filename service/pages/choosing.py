"""What the form for a run offers: the rules, the data, and the fields that go with each."""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from hebblab.data.spec import DataSpec
from hebblab.errors import NotFound, Refusal
from hebblab.registry import Installed
from hebblab.store import datasets
from hebblab.training.loop import Stop
from hebblab.training.spec import RunSpec

from .. import shelving
from ..auth import me
from ..lab import lab
from ..submitting import Checker
from .fields import Field, fields_in, fields_of, stated

TYPED = "typed"
"""The source of a run whose data are in its spec."""

_USUAL = (
    *("learning", "hidden", "units", "rows", "cols", "filters", "components", "population"),
    *("activation", "vigilance", "learning_rate", "momentum", "batch_size"),
)
"""The settings that textbooks start with, in whichever rule has them."""
_FEWEST_SHOWN = 4
_FAMILIES = {
    "classification": "With a teacher",
    "regression": "With a teacher",
    "clustering": "Without a teacher",
    "projection": "Without a teacher",
    "memory": "Memories",
    "association": "Memories",
    "sequence": "Sequences",
    "control": "Acting in a world",
}
_FIRST_DATASETS = {
    "classification": ("moons", "digits", "letters"),
    "regression": ("diabetes",),
    "clustering": ("clouds", "letters"),
    "projection": ("iris",),
    "memory": ("pictures",),
    "sequence": ("elman_sentences",),
}
_NOT_ABOUT_TABLES = {"dataset", "inputs", "targets", "sequences", "world", "settings", "episodes"}
_PAIRS = {"data.inputs": "1 0 1 0 1 0\n1 1 1 0 0 0", "data.targets": "1 1 0 0\n1 0 1 0"}
_XOR = {"data.inputs": "0 0\n0 1\n1 0\n1 1", "data.targets": "0\n1\n1\n0"}


class Folded(NamedTuple):
    usual: list[Field]
    rest: list[Field]


def gist(description: str) -> str:
    """A docstring's first sentence, without its references."""
    line = re.sub(r" \([^()]*\d{4}[^()]*\)", "", description.partition("\n")[0])
    return line.split(". ")[0].rstrip(".")


def rule_menu() -> Field:
    families: dict[str, dict[str, str]] = {name: {} for name in _FAMILIES.values()}
    for name, entry in sorted(lab().registry.rules.items()):
        about = gist(inspect.cleandoc(entry.rule.__doc__ or ""))
        families[_FAMILIES[entry.rule.tasks[0]]][name] = f"{name}: {about}" if about else name
    return Field("rule", {"type": "string"}, "Rule", choices=families)


def source_menu(entry: Installed) -> Field:
    registry, tasks = lab().registry, set(entry.rule.tasks)
    uploaded = datasets.names(lab().db, me())
    tables: dict[str, Any] = {
        "Uploaded": {f"dataset:{key}": name for key, name in uploaded.items()},
        "Built in": {f"dataset:{name}": name for name in registry.datasets},
        "Your own": {TYPED: "Type the patterns in"},
    }
    worlds = {"Worlds": {f"world:{name}": name for name in registry.worlds}}
    choices = (worlds if "control" in tasks else {}) | (tables if tasks - {"control"} else {})
    return Field("source", {"type": "string"}, "Data", choices=choices)


def source_of(typed: Mapping[str, str]) -> str:
    """The choice in the menu of sources that these settings amount to."""
    for kind in ("dataset", "world"):
        if name := typed.get(f"data.{kind}"):
            return f"{kind}:{name}"
    return TYPED if typed.keys() & {"data.inputs", "data.sequences"} else ""


def data_for(source: str, entry: Installed) -> dict[str, str]:
    """The settings with which a newly chosen source starts."""
    if source != TYPED:
        kind, _, name = source.partition(":")
        return {f"data.{kind}": name}
    task = entry.rule.tasks[0]
    if task == "sequence":
        return {"data.sequences": "a b c a b c a b c"}
    if task in ("classification", "regression"):
        return _XOR
    return _PAIRS if task == "association" else {"data.inputs": _PAIRS["data.inputs"]}


def suitable(entry: Installed, *preferred: str) -> str:
    """The first source that the rule can learn from: one of these, or one that suits its task."""
    tasks, worlds = entry.rule.tasks, lab().registry.worlds
    usual = [f"dataset:{name}" for task in tasks for name in _FIRST_DATASETS.get(task, ())]
    acting = [f"world:{name}" for name in worlds if "control" in tasks]
    for source in [*preferred, *(acting + usual if tasks[0] == "control" else usual + acting)]:
        data = data_for(source, entry)
        spec = stated(map(Field, data), data) | {"rule": entry.rule.name}
        with suppress(Refusal):
            Checker(lab(), me()).plan(RunSpec.model_validate(spec))
            return source
    return TYPED


def rule_fields(entry: Installed) -> Folded:
    """The usual settings are those that textbooks start with, and then the rule's very own."""
    kind = entry.rule.Params
    fields, own = fields_of(kind, "params."), inspect.get_annotations(kind)
    needed = [name for name, about in kind.model_fields.items() if about.is_required()]
    first = [name for name in dict.fromkeys([*needed, *_USUAL]) if name in fields]
    ranked = first + sorted((n for n in fields if n not in first), key=lambda n: n not in own)
    count = max(len(first), _FEWEST_SHOWN)
    return Folded([fields[n] for n in ranked[:count]], [fields[n] for n in ranked[count:]])


def run_fields(entry: Installed) -> Folded:
    fields = fields_of(RunSpec)
    epochs = fields["epochs"].but(hint="Passes through the data. In a world, rounds of episodes.")
    return Folded(
        [epochs.but(schema={"type": "integer", "default": entry.rule.epochs}), fields["seed"]],
        [
            *(one.but(label=f"stop: {one.label}") for one in fields_of(Stop, "stop.").values()),
            fields["input_noise"],
            fields["prune"].but(hint='Cut the weakest parts afterwards: {"tolerance": 0.01}'),
            fields["from_run"].but(label="continue from"),
            fields["initial_weights"].but(lines=2, hint='By name: {"W": [[1, -1]], "b": [0]}'),
        ],
    )


@dataclass(frozen=True)
class Data:
    """The part of the form that follows from the source."""

    fields: Folded
    dataset: shelving.DatasetView | None = None
    about: str = ""

    def __iter__(self) -> Iterator[Field]:
        yield from (*self.fields.usual, *self.fields.rest)


def data_fields(source: str, typed: Mapping[str, str]) -> Data:
    fields, (kind, _, name) = dict(fields_of(DataSpec, "data.")), source.partition(":")
    if kind == "world":
        if not (world := lab().registry.worlds.get(name)):
            return Data(Folded([], []))
        about = world.described()
        own = [*fields_in(about["settings"], "data.settings.").values(), fields["episodes"]]
        return Data(Folded([], own), about=about["description"])
    if source == TYPED:
        main = "sequences" if "data.sequences" in typed else "inputs"
        hints = {
            main: f"One {'pattern' if main == 'inputs' else 'sequence'} to a line.",
            "targets": "For each line, a label, a value or a row, if the rule needs them.",
        }
        boxes = [fields[n].but(lines=5, table=True, hint=hint) for n, hint in hints.items()]
        return Data(Folded(boxes, [fields["task"]]))
    try:
        dataset = shelving.described(name)
    except NotFound:
        return Data(Folded([], []))
    columns = {column.name: column.name for column in dataset.columns}
    for column in ("target", "group", "sequence"):
        fields[column] = fields[column].but(choices=columns)
    declared = (dataset.model_extra or {}).get("target")
    schema = {**fields["target"].schema, "default": declared}
    usual = [
        fields["target"].but(schema=schema, hint="The column to learn."),
        fields["test"].but(hint="The fraction of the rows that is kept back, such as 0.2."),
    ]
    rest = [one for n, one in fields.items() if n not in _NOT_ABOUT_TABLES | {"target", "test"}]
    # A built-in dataset knows how it is to be used.
    return Data(Folded(usual, rest) if dataset.owner else Folded([], usual + rest), dataset)
