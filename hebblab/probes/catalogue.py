"""The probes that there are, and putting one to a run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from hebblab.errors import BadInput, Conflict, choices
from hebblab.figures.scene import Subject
from hebblab.journal import Journal
from hebblab.probes import forgetting, hidden, inputs, lesions, memories, noise, plots, settings
from hebblab.probes.findings import Finding, Group, Sheets
from hebblab.probes.settings import Settings
from hebblab.probes.specimen import Specimen
from hebblab.reports import Report
from hebblab.training.threads import one_thread
from hebblab.validation import parse


@dataclass(frozen=True)
class Probe:
    """`measure` makes all its refusals before its first step, so that `check` finds them."""

    title: str
    settings: type[Settings]
    measure: Callable[[Specimen, Any, Journal], Finding]
    lacks: Callable[[Specimen], str | None] = lambda _: None
    of_a_run: Callable[[str, Finding], Sheets] = plots.of_a_run
    of_a_study: Callable[[str, Sequence[Group]], Sheets] = plots.of_a_study
    in_worlds: bool = False


PROBES = {
    "lesion": Probe("Lesions", settings.Lesion, lesions.measure, lesions.lacks, in_worlds=True),
    "noise": Probe("Noise", settings.Noise, noise.measure, in_worlds=True),
    "inputs": Probe("Which inputs matter", settings.Inputs, inputs.measure, inputs.lacks),
    "hidden": Probe(
        "Hidden activations",
        settings.Hidden,
        hidden.measure,
        hidden.lacks,
        hidden.of_a_run,
        hidden.of_a_study,
    ),
    "forgetting": Probe("Forgetting", settings.Forgetting, forgetting.measure),
    "basins": Probe(
        "Basins of attraction",
        settings.Basins,
        memories.basins,
        memories.lacks,
        memories.basins_of_a_run,
    ),
    "spurious": Probe(
        "Spurious states",
        settings.Spurious,
        memories.spurious,
        memories.lacks,
        memories.spurious_of_a_run,
    ),
}


def described(name: str) -> dict[str, Any]:
    probe = _named(name)
    about = {"name": name, "title": probe.title, "description": probe.settings.__doc__}
    return about | {"settings": probe.settings.model_json_schema()}


def parsed(name: str, given: Mapping[str, Any]) -> Settings:
    return parse(_named(name).settings, given)


def _named(name: str) -> Probe:
    if name not in PROBES:
        raise BadInput("probe", f"there is no {name[:100]!r}. {choices(name, PROBES)}")
    return PROBES[name]


def listed(subject: Subject) -> list[dict[str, Any]]:
    """Every probe, with what the run `lacks` for it or `None`. It reads no data."""
    specimen = Specimen(subject)
    return [
        {"name": name, "title": probe.title, "lacks": _lacks(probe, specimen)}
        for name, probe in PROBES.items()
    ]


def _lacks(probe: Probe, specimen: Specimen, layer: str | None = None) -> str | None:
    if specimen.acts and not probe.in_worlds:
        return "it acts in a world, and has no rows"
    # Any network has inputs and outputs, whatever else it lacks.
    return None if layer in ("inputs", "outputs") else probe.lacks(specimen)


def measured(subject: Subject, name: str, given: Settings, journal: Journal) -> Finding:
    probe = PROBES[name]
    specimen = Specimen(subject, given.params if isinstance(given, settings.Recalling) else None)
    if lacks := _lacks(probe, specimen, getattr(given, "layer", None)):
        raise Conflict(f"The probe `{name}` does not suit this run: {lacks}.")
    with one_thread(), np.errstate(all="ignore"):
        return probe.measure(specimen, given, journal)


class _Begun(Exception):
    pass


def check(subject: Subject, name: str, given: Settings) -> None:
    """Refuse what the probe would, short of running a kernel."""

    def halt(_: Journal) -> None:
        raise _Begun

    with suppress(_Begun):
        measured(subject, name, given, Journal(halt))


def probed(subject: Subject, name: str, given: Settings, journal: Journal | None = None) -> Report:
    """The report on one run. Its `settings` have those that the probe chose filled in."""
    finding = measured(subject, name, given, journal or Journal())
    with one_thread():
        sheets = PROBES[name].of_a_run(name, finding)
    chosen = given.model_copy(update=finding["settings"])
    return reported(name, chosen, sheets, finding.get("notices", []))


def reported(name: str, given: Settings, sheets: Sheets, notices: Sequence[str]) -> Report:
    return Report(
        probe=name,
        settings=given.model_dump(mode="json", exclude_none=True),
        tables=sheets.tables,
        figures=sheets.figures,
        notices=list(dict.fromkeys([*notices, *sheets.notices])),
    )
