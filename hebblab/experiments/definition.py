"""What an experiment is made of. One definition serves this process and a lab's workers."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from hebblab.data.dataset import Dataset
from hebblab.errors import BadInput, choices
from hebblab.experiments.checks import Check
from hebblab.figures.scene import RunScene
from hebblab.journal import Journal
from hebblab.reports import Report
from hebblab.studies.local import LocalResults, LocalRun
from hebblab.validation import Input, parse

Spec = dict[str, Any]
Seeds = Annotated[
    int,
    Field(ge=1, le=100, description="How many seeds to run, from 0 upwards."),
]


class Options(Input):
    """What a user may change. A subclass adds fields, each with a default."""


class Wanted(NamedTuple):
    """A file that is not ours to ship, and so comes from the user."""

    about: str
    """What it must hold, and where to get it."""
    required: bool = True
    reading: Mapping[str, Any] = {}
    """The options with which to read it."""


class Given(NamedTuple):
    """A user's file: what a spec calls it, and its table."""

    name: str
    table: Dataset


Files = Mapping[str, Given]


class Sheet:
    """A table that an experiment makes. It stands in a spec in place of a dataset's name."""

    def __init__(self, name: str, columns: Mapping[str, Any], **reading: Any) -> None:
        self.name, self.columns, self.reading = f"{name}.csv", columns, reading

    @classmethod
    def of_random_bits(cls, name: str, rows: int, units: int, seed: int = 0) -> Sheet:
        bits = np.random.RandomState(seed).randint(2, size=(rows, units))
        return cls(name, {f"c{at}": column for at, column in enumerate(bits.T, 1)})

    def content(self) -> bytes:
        return pl.DataFrame(dict(self.columns)).write_csv().encode()


@dataclass
class Steps:
    """Costly work besides training. A worker can give way between its steps, and resume there."""

    work: Callable[[Journal], Any]
    found: Any = None


Stage = list[Spec] | Steps


def stepwise[T, R](items: Sequence[T], work: Callable[[T], R]) -> Generator[Stage, Any, list[R]]:
    """For `yield from`: the result for each item, which must be JSON or NumPy arrays."""
    steps = Steps(lambda journal: journal.each(range(len(items)), lambda at: work(items[at])))
    yield steps
    return list(steps.found)


class Study(LocalResults):
    """A study that has ended. Each of its runs succeeded or diverged."""

    id: str | None = None
    """On a server, its id."""

    @property
    def conditions(self) -> list[str]:
        return list(self.selection.planned)

    def of(self, condition: str) -> list[LocalRun]:
        """A condition's runs, in the order of their seeds."""
        found = [run for run in self.runs if run.condition == condition]
        if not found:
            raise KeyError(f"{condition!r} is not among {self.conditions}")
        return found

    def scores(self, condition: str, metric: str) -> NDArray[np.float64]:
        """A score for each of a condition's runs. One that diverged has NaN."""
        return np.array([run.summary.get(metric, np.nan) for run in self.of(condition)])

    def curves_of(self, condition: str, metric: str = "train_loss") -> NDArray[np.float64]:
        """A row for each of a condition's runs, which must all have gone on to the end."""
        return np.array([run.metrics[metric] for run in self.of(condition)])

    def probed(self, name: str, **settings: Any) -> Generator[Stage, Any, Report]:
        """For `yield from`: a probe's report, made in steps."""
        yield (steps := Steps(partial(self._probed, name, settings)))
        return Report(steps.found)


def scene(run: LocalRun) -> RunScene:
    """A run's rows, units and answers, as arrays."""
    return RunScene(run.subject)


@dataclass(frozen=True)
class Findings:
    checks: Sequence[Check]
    figures: Mapping[str, Mapping[str, Any]]
    """Whole Vega-Lite specs, by names that suit files."""
    notes: Sequence[str] = ()
    """Departures from the original, and what else the checks leave unsaid."""
    tables: Mapping[str, Sequence[Sequence[Any]]] = field(default_factory=dict)
    """By title. The first row of each names its columns."""


Course = Generator[Stage, list[Study], Findings]
"""An experiment under way. It yields study specs, and is sent those studies when all have ended.

On a server it is started afresh after each stage, and sent the stored studies. So it must yield
the same stages every time. Costly analysis goes through `stepwise` or `Study.probed`.
"""
Conduct = Callable[[Any, Files], Course]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    options: type[Options]
    files: Mapping[str, Wanted]
    conduct: Conduct

    def described(self) -> dict[str, Any]:
        """The experiment as the API and the command line present it."""
        paragraphs = inspect.cleandoc(self.conduct.__doc__ or "").split("\n\n")
        question, *method = (" ".join(paragraph.split()) for paragraph in paragraphs)
        return {
            "name": self.name,
            "title": self.title,
            "question": question,
            "method": " ".join(method),
            "options": self.options.model_json_schema(),
            "files": {name: wanted._asdict() for name, wanted in self.files.items()},
        }

    def wanted(self, name: str) -> Wanted:
        if name not in self.files:
            remedy = choices(name, self.files) if self.files else "It takes none."
            raise BadInput(f"files.{name[:100]}", f"{self.name} takes no such file. {remedy}")
        return self.files[name]

    def checked(self, options: Mapping[str, Any], files: Mapping[str, object]) -> Options:
        """The options with their defaults, if they and the names of the files are right."""
        for name in files:
            self.wanted(name)
        for name, wanted in self.files.items():
            if wanted.required and name not in files:
                fault = f"{self.name} needs this file, which hebblab cannot ship."
                raise BadInput(f"files.{name}", f"{fault} {wanted.about}")
        return parse(self.options, options, "options")


def experiment(
    name: str, title: str, options: type[Options] = Options, **files: Wanted
) -> Callable[[Conduct], Experiment]:
    """Declare an experiment. Its docstring's first paragraph is the question, and the rest the
    method."""
    return lambda conduct: Experiment(name, title, options, files, conduct)
