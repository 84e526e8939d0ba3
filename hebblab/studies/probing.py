"""Putting a probe to each run of a study, and taking each condition's mean."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from hebblab.errors import BadInput, Conflict, Refusal, TooLarge, listing
from hebblab.figures.scene import Subject
from hebblab.journal import Journal
from hebblab.probes import catalogue
from hebblab.probes.findings import Finding, Group, Member
from hebblab.probes.settings import Settings
from hebblab.reports import Report
from hebblab.studies.conditions import Condition, conditions_of, notices_for
from hebblab.studies.records import Record, Selection
from hebblab.studies.statistics import estimate
from hebblab.training.threads import one_thread

MOST_ROWS, MOST_VALUES = 500_000, 50_000_000


def probed(
    selection: Selection,
    subject_of: Callable[[str], Subject],
    name: str,
    settings: Settings,
    journal: Journal | None = None,
) -> Report:
    """The report on the runs that succeeded. Those that the probe does not suit are left out."""
    journal, conditions = journal or Journal(), conditions_of(selection)
    runs = {run.id: run for condition in conditions for run in condition.succeeded}
    if not runs:
        raise Conflict("None of these runs has succeeded, so there is nothing to probe.")
    refusals: list[Refusal] = []

    def measured(run_id: str) -> Finding | str:
        try:
            finding = catalogue.measured(subject_of(run_id), name, settings, journal)
        except (BadInput, Conflict) as refusal:
            refusals.append(refusal)
            return str(refusal)
        return _lightened(finding, len(runs))

    found = dict(zip(runs, journal.each(list(runs), measured), strict=True))
    groups, notices = [], []
    for condition in conditions:
        own = [(run, found[run.id]) for run in condition.succeeded]
        members = [Member(_place(run), one) for run, one in own if not isinstance(one, str)]
        notices += _left_out(condition, [one for _, one in own if isinstance(one, str)])
        notices += [notice for one in members for notice in one.finding.get("notices", ())]
        if members:
            overlap = condition.overlap(members[0].finding["settings"].get("part", "train"))
            groups.append(Group(condition.name, members, partial(estimate, overlap=overlap)))
    if not groups:
        raise refusals[0] if refusals else Conflict(next(iter(found.values())))
    chosen = [group.members[0].finding["settings"] for group in groups]
    scores = dict.fromkeys(f"{one['part']}_{one['metric']}" for one in chosen if "metric" in one)
    notices += notices_for([one for one in conditions if one.succeeded], *scores)
    with one_thread():
        sheets = catalogue.PROBES[name].of_a_study(name, groups)
    return catalogue.reported(name, settings, sheets, notices)


def _lightened(finding: Finding, runs: int) -> Finding:
    """Of a run's details, only its activations count towards a study's report."""
    details = {k: v for k, v in finding.get("details", {}).items() if k == "activations"}
    values = sum(array.size for array in details.values())
    if runs * len(finding["rows"]) > MOST_ROWS or runs * values > MOST_VALUES:
        fault = (
            f"{runs:,} runs with {len(finding['rows']):,} rows each are too much for one report."
        )
        raise TooLarge("runs", f"{fault} Probe fewer runs, or fewer items.")
    finding["details"] = details
    return finding


def _place(run: Record) -> dict[str, object]:
    return {"run": run.id, "seed": run.seed} | ({} if run.fold is None else {"fold": run.fold})


def _left_out(condition: Condition, refusals: Sequence[str]) -> list[str]:
    lost = [f"{count:,} {why}" for why, count in condition.lost().items() if count]
    return [f"Runs of {condition.name} that were left out: {listing(lost)}."] * bool(lost) + [
        f"Left out {count:,} of the runs of {condition.name}. {why}"
        for why, count in Counter(refusals).items()
    ]
