"""The study spec, and the runs that it stands for."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hebblab.comparing import flattened
from hebblab.errors import BadInput
from hebblab.studies.records import brief
from hebblab.validation import Input, Name, Notes, Tags

MOST_CONDITIONS = 10_000
MOST_RUNS = 100_000
BASE = "base"
"""The name of the one condition of a study that names none."""

Seed = Annotated[int, Field(ge=0, lt=2**53)]
Seeds = Annotated[int, Field(ge=1, le=MOST_RUNS)] | Annotated[list[Seed], Field(min_length=1)]
Path = Annotated[str, Field(pattern=r"^\w+(\.\w+){0,3}$", max_length=100)]
Values = Annotated[list[Any], Field(min_length=1, max_length=MOST_CONDITIONS)]
_SOURCES = {"dataset", "inputs", "sequences", "world"}


class Range(Input):
    """Numbers from `low` to `high`, all equally likely or, with `log`, each decade equally so."""

    low: float = Field(ge=-1e15)
    high: float = Field(le=1e15)
    log: bool = False
    whole: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("needs `low` below `high`, and above 0 with `log`")
        if self.whole and (self.low % 1 or self.high % 1):
            raise ValueError("with `whole`, needs whole numbers for `low` and `high`")
        return self

    def at(self, chance: float) -> float:
        low, high = self.low, self.high + self.whole
        value = low * (high / low) ** chance if self.log else low + (high - low) * chance
        # Four digits keep a condition's name short, and it is then the exact value.
        return math.floor(value) if self.whole else min(max(float(f"{value:.4g}"), low), high)


class RandomSearch(Input):
    count: int = Field(ge=1, le=MOST_CONDITIONS)
    values: dict[Path, Range | Values] = Field(min_length=1, max_length=50)
    """For each setting, a range or a list to draw from."""
    seed: Seed = 0

    def draws(self) -> list[dict[str, Any]]:
        """A larger `count` begins with the same draws."""
        chances = np.random.default_rng(self.seed).random((self.count, len(self.values)))
        return [
            {
                path: space.at(chance)
                if isinstance(space, Range)
                else space[int(chance * len(space))]
                for (path, space), chance in zip(sorted(self.values.items()), row, strict=True)
            }
            for row in chances.tolist()
        ]


class Cell(NamedTuple):
    """One run's place in a study."""

    condition: str
    seed: int
    fold: int | None


class Extension(Input):
    """What to add to a study. Runs that it has already are not repeated."""

    seeds: Seeds | None = None
    """A number N adds those of 0 to N − 1 that are new."""
    conditions: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    grid: dict[Path, Values] = Field(default_factory=dict)
    """More values for settings that are in the grid."""
    random_count: int | None = Field(default=None, ge=1, le=MOST_CONDITIONS)
    """The new total of random draws."""


class StudySpec(Input):
    """Conditions × seeds. Seed 7 has the same split and order of patterns in every condition."""

    name: Name | None = None
    base: dict[str, Any]
    """A run spec, or as much of one as the conditions share."""
    conditions: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    """Each is merged over `base`, key by key. One that changes `rule` inherits no `params`."""
    grid: dict[Path, Values] = Field(default_factory=dict, max_length=50)
    """Values for settings such as `params.learning_rate`, crossed with the conditions."""
    random: RandomSearch | None = None
    seeds: Seeds | None = None
    """A list, or N for 0 to N − 1. By default, only the base's seed, or 0."""
    folds: int | None = Field(default=None, ge=2, le=MOST_RUNS)
    """Cross-validation, in place of `test`: each seed cuts the rows into this many parts."""
    tags: Tags = Field(default_factory=list)
    notes: Notes | None = None
    group: Name | None = None

    def seed_list(self) -> list[int]:
        seed = self.base.get("seed")
        if self.seeds is not None and seed is not None:
            raise BadInput("base.seed", "is overridden by `seeds`. Leave one of them out.")
        if not isinstance(seed, int | None):
            raise BadInput("base.seed", "must be a whole number. For several, set `seeds`.")
        return _listed(self.seeds or [seed or 0])

    def cells(self, conditions: list[str]) -> list[Cell]:
        """Seed by seed, so that a study which is half done has whole pairs."""
        seeds, folds = self.seed_list(), range(self.folds) if self.folds else [None]
        if (count := len(conditions) * len(seeds) * len(folds)) > MOST_RUNS:
            raise BadInput("seeds", f"makes {count:,} runs, past {MOST_RUNS:,}. Ask for fewer.")
        return [Cell(name, seed, fold) for seed in seeds for fold in folds for name in conditions]

    def expanded(self) -> dict[str, dict[str, Any]]:
        """Each condition's run spec, with no seed, by its name."""
        named, draws = self.conditions or {BASE: {}}, self.random.draws() if self.random else [{}]
        count = len(named) * len(draws) * math.prod(map(len, self.grid.values()))
        if count > MOST_CONDITIONS:
            raise BadInput("grid", f"makes {count:,} conditions, past {MOST_CONDITIONS:,}. Cut it.")
        if twice := self.grid.keys() & draws[0].keys():
            raise BadInput(f"random.values.{min(twice)}", "is in the grid too. Leave one out.")
        base = {field: value for field, value in self.base.items() if field != "seed"}
        specs: dict[str, dict[str, Any]] = {}
        for name, changes in named.items():
            if twice := dict(flattened(changes)).keys() & {*self.grid, *draws[0]}:
                message = f"sets {min(twice)}, which the grid or search would override. Drop one."
                raise BadInput(f"conditions.{name}", message)
            for point in self._points(draws):
                spec = merged(merged(base, changes), _nested(point))
                _refuse_study_fields(spec, self.folds)
                if specs.setdefault(label := _label(name, point), spec) != spec:
                    raise BadInput("conditions", f"two would be called {label!r}. Rename one.")
        return specs

    def _points(self, draws: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for values, draw in product(product(*self.grid.values()), draws):
            yield dict(zip(self.grid, values, strict=True)) | draw

    def extended(self, more: Extension) -> StudySpec:
        conditions = self.conditions or ({BASE: {}} if more.conditions else {})
        for name, changes in more.conditions.items():
            if conditions.get(name, changes) != changes:
                raise BadInput(f"conditions.{name}", "is in the study already. Give a new name.")
        if new := more.grid.keys() - self.grid.keys():
            raise BadInput(f"grid.{min(new)}", "is not in the study's grid. Add conditions for it.")
        random = self.random
        if more.random_count:
            if not random or more.random_count < random.count:
                raise BadInput("random_count", "can only raise the count of a random search.")
            random = random.model_copy(update={"count": more.random_count})
        changed = {
            "base": {field: value for field, value in self.base.items() if field != "seed"},
            "seeds": _listed([*self.seed_list(), *_listed(more.seeds)]),
            "conditions": conditions | more.conditions,
            "grid": {
                path: values + [new for new in more.grid.get(path, ()) if new not in values]
                for path, values in self.grid.items()
            },
            "random": random,
        }
        return self.model_copy(update=changed)


def merged(spec: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A run spec with changes, key by key. A null puts a field back to its default."""
    kept = dict(spec)
    if "rule" in spec and changes.get("rule", spec["rule"]) != spec["rule"]:
        kept = {k: v for k, v in spec.items() if k not in ("params", "initial_weights")}
    data, new = spec.get("data"), changes.get("data")
    # Options for a dataset mean nothing to inline data, nor one world's settings to another.
    if isinstance(data, Mapping) and isinstance(new, Mapping):
        had, gets = _SOURCES & data.keys(), _SOURCES & new.keys()
        elsewhere = new.get("world", data.get("world")) != data.get("world")
        if had and gets and (had != gets or elsewhere):
            del kept["data"]
    return _overlaid(kept, changes)


def _overlaid(fields: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(fields) if isinstance(fields, Mapping) else {}
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = _overlaid(result.get(key), value) if isinstance(value, Mapping) else value
    return result


def _nested(point: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for path, value in point.items():
        *parents, leaf = path.split(".")
        inner = changes
        for parent in parents:
            inner[parent] = dict(inner[parent]) if isinstance(inner.get(parent), dict) else {}
            inner = inner[parent]
        inner[leaf] = value
    return changes


def _refuse_study_fields(spec: dict[str, Any], folds: int | None) -> None:
    if folds and isinstance(spec.get("data"), dict) and spec["data"].keys() & {"folds", "fold"}:
        raise BadInput("data.folds", "is overridden by the study's `folds`. Leave one of them out.")
    for field, instead in (("seed", "seeds"), ("group", "group"), ("notes", "notes")):
        if field in spec:
            raise BadInput(field, f"is the same for all conditions. Set the study's `{instead}`.")


def _label(name: str, point: dict[str, Any]) -> str:
    parts = [] if name == BASE and point else [name]
    for path, value in point.items():
        parts.append(f"{path.removeprefix('params.').removeprefix('data.')}={brief(value)}")
    return ", ".join(parts)


def _listed(seeds: int | list[int] | None) -> list[int]:
    return list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(seeds or ()))
