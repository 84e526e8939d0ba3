"""Conducting an experiment in this process, with no server."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from hebblab import sources
from hebblab.data.reading import read
from hebblab.errors import BadInput
from hebblab.experiments import catalogue
from hebblab.experiments.conducting import conducted, first_specs
from hebblab.experiments.definition import Experiment, Given, Sheet, Spec, Study
from hebblab.experiments.report import Report
from hebblab.plugin import ReadOptions
from hebblab.registry import installed
from hebblab.studies.local import Kept, LocalRun
from hebblab.studies.planning import Design
from hebblab.studies.spec import StudySpec
from hebblab.training.local import Files
from hebblab.training.plan import Memo, Plan
from hebblab.training.spec import RunSpec
from hebblab.validation import parse

Progress = Callable[[str, int, int], None]


def experiment(
    name: str,
    files: Mapping[str, Any] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Conduct a classic experiment here. Each of the `files` is a path or a data frame.

    `progress` is told a study's name, and its runs done and planned.
    """
    chosen = catalogue.named(name)
    checked, bench = chosen.checked(options, files or {}), Bench(chosen, files or {}, progress)
    report = conducted(chosen, checked, bench.given, bench.keep, bench.train)
    report.data = bench.contents
    for part in report.studies:
        part.spec = bench.portable(part.spec)
    return report


def opening(
    name: str, files: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[list[Spec], dict[str, bytes]]:
    """The specs of an experiment's first stage, and the files that they name."""
    chosen = catalogue.named(name)
    checked, bench = chosen.checked(options, files), Bench(chosen, files)
    specs = first_specs(chosen, checked, bench.given, bench.keep)
    return [*map(bench.portable, specs)], bench.contents


class Bench:
    """The datasets and the runs of one experiment."""

    def __init__(
        self, chosen: Experiment, files: Mapping[str, Any], progress: Progress | None = None
    ) -> None:
        self.files, self.progress = Files(installed()), progress
        self.contents: dict[str, bytes] = {}
        self._runs: dict[str, LocalRun] = {}
        self.given = {
            name: self._given(name, data, chosen.files[name].reading)
            for name, data in files.items()
        }

    def _given(self, name: str, data: Any, reading: Mapping[str, Any]) -> Given:
        try:
            filename, file = sources.opened(data)
            with file:
                content = file.read()
            kept = self._read(name + "".join(Path(filename).suffixes[-2:]), content, reading)
        except OSError as error:
            where = data if isinstance(data, str | PathLike) else "it"
            raise BadInput(f"files.{name}", f"cannot read {where}: {error.strerror}.") from None
        except BadInput as error:
            raise type(error)(f"files.{name}", error.message) from None
        return Given(kept, self.files[kept])

    def keep(self, sheet: Sheet) -> str:
        if sheet.name not in self.contents:
            self._read(sheet.name, sheet.content(), sheet.reading)
        return sheet.name

    def _read(self, name: str, content: bytes, reading: Mapping[str, Any]) -> str:
        options = parse(ReadOptions, reading)
        self.files[name] = read(name, content, options, self.files.registry.readers)
        self.contents[name] = content
        if reading:
            self.files.stated[name] = {"file": name, **reading}
        return name

    def portable(self, spec: Spec) -> Spec:
        """The spec with its files' reading options, as `hebblab train` takes it."""
        return dict(sources.each_dataset(spec, self.files.restored))

    def train(self, specs: list[Spec]) -> list[Study]:
        return [*map(self._study, specs)]

    def _study(self, spec: Spec) -> Study:
        kept = Kept(Design(StudySpec.model_validate(spec)), self.files, first=len(self._runs) + 1)
        kept.train_all(self._plan, self.progress and partial(self.progress, spec["name"]))
        study = Study(kept, self.files.registry)
        self._runs |= {run.id: run for run in study.runs}
        return study

    def _plan(self, spec: RunSpec, memo: Memo) -> Plan:
        parent = self._runs[spec.from_run].checkpoint if spec.from_run else None
        return self.files.plan(spec, memo, parent)
