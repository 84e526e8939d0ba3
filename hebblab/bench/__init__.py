"""A rule against the built-in rules of its kind, on fixed tasks and with one budget."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from hebblab.bench.entries import CANDIDATES, EPOCHS, MEASURES, METRIC, Entry, enter
from hebblab.bench.tasks import TASKS, VERSION
from hebblab.errors import BadInput, Conflict, choices, listing
from hebblab.plugin import Task
from hebblab.registry import installed
from hebblab.studies.comparison import Comparing, compare
from hebblab.studies.records import Record, Selection

Job = tuple[str, Task, str, int, Path | None]


def bench(
    name: str,
    *,
    kind: str | None = None,
    against: Sequence[str] = (),
    tasks: Sequence[str] = (),
    seeds: int = 5,
    workers: int = 1,
    plugins_dir: Path | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> dict[str, Any]:
    """The whole result, as JSON. By default, the rule's first kind, and all rivals and tasks."""
    registry = installed(plugins_dir)
    own = registry[name].rule.tasks
    if not (kinds := [task for task in own if task in TASKS and kind in (None, task)]):
        remedy = f"There are benchmarks for {listing(TASKS)}."
        raise BadInput("--kind", f"{name} does {listing(own)}. {remedy}")
    peers = [other for other, entry in registry.rules.items() if kinds[0] in entry.rule.tasks]
    built_in = [other for other in peers if registry[other].plugin.startswith("hebblab.")]
    rules = [*dict.fromkeys([name, *(_among("--against", against, peers) or built_in)])]
    tasks = _among("--task", tasks, [*TASKS[kinds[0]]]) or [*TASKS[kinds[0]]]
    jobs = [(rule, kinds[0], task, seeds, plugins_dir) for rule in rules for task in tasks]
    entries = {}
    for done, entry in enumerate(_entries(jobs, workers), 1):
        entries[entry.rule, entry.task] = entry
        progress(done, len(jobs))
    return {
        "rule": name,
        "kind": kinds[0],
        "version": VERSION,
        "budget": {"seeds": seeds, "candidates": CANDIDATES, "epochs": EPOCHS},
        "tasks": [
            {"name": task, "measure": MEASURES[TASKS[kinds[0]][task].measure]}
            | _compared([entries[rule, task] for rule in rules])
            for task in tasks
        ],
    }


def _among(option: str, names: Sequence[str], known: list[str]) -> list[str]:
    for name in names:
        if name not in known:
            raise BadInput(option, f"{name!r} is not of this kind. {choices(name, known)}")
    return [*dict.fromkeys(names)]


def _entries(jobs: list[Job], workers: int) -> Iterator[Entry]:
    if workers == 1:
        yield from (enter(*job) for job in jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        for done in as_completed([pool.submit(enter, *job) for job in jobs]):
            yield done.result()
    except BrokenProcessPool:
        raise Conflict("A rule ended its process. To see how, give --workers 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class _Chosen:
    """The chosen runs on one task, as a study with a condition for each rule."""

    entries: list[Entry]

    @property
    def planned(self) -> dict[str, int]:
        return {entry.rule: len(entry.chosen) for entry in self.entries}

    def records(self) -> Iterator[Record]:
        return (run for entry in self.entries for run in entry.chosen)


def _compared(entries: list[Entry]) -> dict[str, Any]:
    """Each rule's scores, and each rival's difference from the first rule."""
    asked = Comparing(metric=METRIC, baseline=entries[0].rule)
    found = compare(cast(Selection, _Chosen(entries)), asked)
    rows = [
        {"rule": entry.rule}
        | {field: row[field] for field in ("n", "mean", "sd", "ci")}
        | {field: value for field, value in vars(entry).items() if field not in ("task", "chosen")}
        | {"chosen": [_described(run) for run in entry.chosen]}
        for entry, row in zip(entries, found["conditions"], strict=True)
    ]
    return {"method": found["method"], "rules": rows, "pairs": found["pairs"]}


def _described(run: Record) -> dict[str, Any]:
    settings = {k.removeprefix("params."): v for k, v in run.settings.items() if "params." in k}
    split = run.provenance.get("split_hash")
    return {"seed": run.seed, "params": settings, "split_hash": split, **run.summary}
