"""Planning a run's data: every default, fit and refusal, but no pattern until one is asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from hebblab.data.columns import Numbers
from hebblab.data.dataset import Dataset, digest
from hebblab.data.drafts import Draft
from hebblab.data.encoding import Encoding
from hebblab.data.features import Category, Feature, Number, fit_category, fit_numbers, pooled
from hebblab.data.inline import draft_patterns, draft_sequences
from hebblab.data.parts import Part, Selection
from hebblab.data.spec import DataSpec
from hebblab.data.tabular import draft_table
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Coding, Material, Problem, Scale, Task, limits

__all__ = ["DataPlan", "Part", "plan_data"]

_MARGIN = 0.1
"""The share of a bounded unit's range that is left free at each end, where it would saturate."""


@dataclass(frozen=True, eq=False)
class DataPlan:
    """Data that are known to be fit for a rule. `spec` has every default filled in."""

    spec: DataSpec
    encoding: Encoding
    selections: dict[str, Selection]
    notices: list[str]
    hash: str
    """Of all the data used."""
    picture: tuple[int, ...] | None = None
    """The shape of the picture that the inputs make, if the dataset declares one."""

    @property
    def problem(self) -> Problem:
        return self.encoding.problem

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of input and output units."""
        return self.encoding.sizes

    @property
    def rows(self) -> dict[str, int]:
        """The number of patterns, or of steps, in each part."""
        return {name: len(selection.rows) for name, selection in self.selections.items()}

    @property
    def nbytes(self) -> int:
        """The memory that the patterns of all parts take."""
        return 4 * sum(self.rows.values()) * (2 if self.encoding.symbolic else sum(self.sizes))

    @cached_property
    def split_hash(self) -> str:
        """Equal for two runs that have the same rows of the same data in each part."""
        parts = [piece for name, s in self.selections.items() for piece in (name, s.rows)]
        return digest(self.hash, *parts)

    def parts(self) -> dict[str, Part]:
        """Encode `train` and, where present, `validation`, `test`, `monitor1`, `monitor2`, …"""
        return {name: s.encoded(self.encoding) for name, s in self.selections.items()}

    def material(self) -> Material:
        """What the rule is trained on."""
        return self.selections["train"].encoded(self.encoding).data

    @property
    def libraries(self) -> dict[str, str]:
        """The versions of any libraries that only these data need."""
        return {}

    def defaults(self, rule: str) -> Mapping[str, Any]:
        """The settings, and any `epochs`, that these data ask of a rule in place of its own."""
        return {}


def plan_data(
    spec: DataSpec,
    *,
    tasks: tuple[Task, ...],
    coding: Callable[[Problem], Coding],
    seed: int,
    find: Callable[[str], Dataset],
    earlier: Encoding | None = None,
) -> DataPlan:
    """Check a spec against its data and a rule that can do `tasks`, and fit the encoding.

    `coding` asks the rule how it wants a problem coded, and `find` gives the dataset for an id or
    a name. `earlier` is the encoding of a run to be continued, which is kept.
    """
    tasks = _open_tasks(spec, tasks, earlier)
    if spec.dataset is not None:
        draft = draft_table(spec, tasks, seed, find, earlier)
    elif spec.inputs is not None:
        draft = draft_patterns(spec, tasks, earlier)
    else:
        draft = draft_sequences(spec, tasks)
    notices = list(draft.notices)
    if earlier:
        encoding = _kept(earlier, spec, draft, coding(draft.problem))
    else:
        encoding = _fitted(draft, coding(draft.problem), notices)
    for name, selection in draft.selections.items():
        where = f"In the {name} rows: " if len(draft.selections) > 1 else ""
        notices += [where + notice for notice in selection.check(encoding)]
    scale = encoding.scale if spec.dataset is not None else None
    spec = draft.spec.model_copy(update={"task": draft.problem.task, "scale": scale})
    shape = tuple(draft.picture or ())
    picture = shape if shape and prod(shape) == encoding.sizes[0] else None
    plan = DataPlan(spec, encoding, draft.selections, notices, draft.hash, picture)
    remedy = "Use fewer rows, or leave out features that have many categories."
    limits.check("data", plan.nbytes // 4, "encoded values", limits.PATTERN_VALUES, remedy)
    return plan


def _open_tasks(
    spec: DataSpec, tasks: tuple[Task, ...], earlier: Encoding | None
) -> tuple[Task, ...]:
    """The rule's tasks, or the one of them that is already chosen."""
    if not (tasks := tuple(task for task in tasks if task != "control")):
        raise BadInput("data", "this rule acts in a world. Name one as `world`, such as pole.")
    if earlier and earlier.problem.task == "control":
        raise BadInput("from_run", "that run was in a world. Name one as `data.world`.")
    able = " and ".join(tasks)
    if spec.task and spec.task not in tasks:
        raise BadInput("data.task", f"this rule does {able}, and not {spec.task}. Leave it out.")
    if earlier is None:
        return (spec.task,) if spec.task else tasks
    task = earlier.problem.task
    if task not in tasks:
        raise BadInput("from_run", f"that run did {task}, and this rule does {able}.")
    if spec.task not in (None, task):
        raise BadInput("data.task", f"`from_run` keeps its own, {task}. Leave it out.")
    return (task,)


def _kept(earlier: Encoding, spec: DataSpec, draft: Draft, coding: Coding) -> Encoding:
    train, was = draft.selections["train"], earlier.coding
    targets = len(earlier.targets) or 1
    if (
        draft.problem != earlier.problem
        or len(train.features) != len(earlier.features)
        or (earlier.problem.targets != "none" and len(train.targets) != targets)
    ):
        raise BadInput(
            "from_run",
            f"that run had {len(earlier.features)} inputs and {targets} targets "
            f"({earlier.problem.targets}) a row. Give data of the same form.",
        )
    if (coding.inputs, coding.levels, coding.single_output) != (
        was.inputs,
        was.levels,
        was.single_output,
    ):
        raise BadInput(
            "from_run", "that run coded its patterns in another way. Use its rule and output units."
        )
    if spec.dataset is not None and spec.scale not in (None, earlier.scale):
        raise BadInput("data.scale", f"`from_run` keeps its own, {earlier.scale}. Leave it out.")
    if earlier.classes and earlier.problem.targets != "none" and (new := train.unseen(earlier)):
        raise BadInput(
            "data.targets" if spec.targets else train.field,
            f"`from_run` has no output for {listing(map(shown, new))}. It knows "
            f"{listing(map(shown, earlier.classes.labels), 30)}.",
        )
    if draft.split is None or draft.split in earlier.splits:
        return earlier
    return earlier.model_copy(update={"splits": [*earlier.splits, draft.split]})


def _fitted(draft: Draft, coding: Coding, notices: list[str]) -> Encoding:
    train, problem = draft.selections["train"], draft.problem
    table, real = draft.spec.dataset is not None, coding.inputs in ("real", "fraction")
    if not real and draft.spec.scale not in (None, "none"):
        raise BadInput("data.scale", "this rule takes binary patterns as they are. Give `none`.")
    scale: Scale = (draft.spec.scale or coding.scale) if table and real else "none"
    numbers = [column for column in train.features if isinstance(column, Numbers)]
    if coding.inputs == "fraction":
        scale = _scale_of_fractions(scale, numbers, notices)
    scalers, constants = fit_numbers(numbers, train.rows, scale, train.field)
    if coding.one_scale and scalers and scale != "none":
        scalers = pooled(scalers, constants, scale)
    elif constants and scale != "none":
        notices.append(
            f"Constant in the training rows, and so scaled to 0: {listing(map(shown, constants))}."
        )
    symbols = problem == Problem("sequence", "classes") and len(train.features) == 1 and not numbers
    most = limits.SYMBOLS if symbols or draft.series else limits.CATEGORIES
    # Every symbol is both an input and a target, even one that only starts or ends a sequence.
    rows = np.arange(len(train.features[0])) if symbols else train.rows
    field = "data.features" if table else train.field
    fitted = iter(scalers)
    features: list[Feature] = [
        next(fitted)
        if isinstance(column, Numbers)
        else fit_category(column, rows, field, most, "Group the rare ones, or leave it out.")
        for column in train.features
    ]
    if not any(feature.units for feature in features):
        raise BadInput(field, "they are empty in all the training rows. Choose others.")
    classes, targets = None, []
    field = "data.target" if table else "data.targets"
    if problem.targets in ("values", "units"):
        scaled = table and problem.targets == "values"
        targets = _fitted_targets(train, coding, scale if scaled else "none", scaled, field)
        if coding.bounded and not table and problem.targets == "values":
            notices += _out_of_reach(train, coding)
    elif train.targets:
        most = limits.SYMBOLS if problem.targets == "none" else most
        remedy = "Group the rare ones or, if they are amounts, give `task: regression`."
        classes = fit_category(
            train.targets[0], rows if symbols else train.target_rows, field, most, remedy
        )
        _check_trained_classes(classes, problem)
    return Encoding(
        problem=problem,
        coding=coding,
        features=features,
        classes=classes,
        targets=targets,
        scalar=draft.scalar,
        bits=None if real else _bits(numbers, coding),
        scale=scale,
        unused=draft.unused,
        splits=[draft.split] if draft.split else [],
        series=draft.series,
        reading=draft.reading,
    )


def _scale_of_fractions(scale: Scale, columns: list[Numbers], notices: list[str]) -> Scale:
    if scale == "standard":
        raise BadInput("data.scale", "this rule takes inputs from 0 to 1. Give `minmax`.")
    if scale == "none" and any(c.range[0] < 0 or c.range[1] > 1 for c in columns):
        notices.append("This rule takes inputs from 0 to 1, so each column was scaled to that.")
        return "minmax"
    return scale


def _bits(columns: list[Numbers], coding: Coding) -> tuple[int, int]:
    """The user's off and on values. If nothing is off, they are taken to be the rule's own."""
    least = min((column.range[0] for column in columns), default=0)
    return -1 if least < 0 or (least > 0 and coding.inputs == "bipolar") else 0, 1


def _check_trained_classes(classes: Category, problem: Problem) -> None:
    if problem.task == "classification" and classes.units < 2:
        raise BadInput(
            "data.test",
            f"the split leaves only the class {shown(classes.labels[0])} to train on. "
            "Hold out less.",
        )


def _fitted_targets(
    train: Selection, coding: Coding, scale: Scale, table: bool, field: str
) -> list[Number]:
    columns = [column for column in train.targets if isinstance(column, Numbers)]
    if not (table and coding.bounded):
        how: Scale = "none" if scale == "none" else "standard"
        targets = fit_numbers(columns, train.target_rows, how, field)[0]
    else:
        off, on = coding.levels
        least, span = off + _MARGIN * (on - off), (1 - 2 * _MARGIN) * (on - off)
        targets = [
            Number(name=t.name, centre=t.centre - least * t.spread / span, spread=t.spread / span)
            for t in fit_numbers(columns, train.target_rows, "minmax", field)[0]
        ]
    for target, column in zip(targets, columns, strict=True):
        target.check(column, field)
    return targets


def _out_of_reach(train: Selection, coding: Coding) -> list[str]:
    off, on = coding.levels
    ends = [end for column in train.targets if isinstance(column, Numbers) for end in column.range]
    if off <= min(ends) and max(ends) <= on:
        return []
    return [
        f"The targets run from {min(ends):g} to {max(ends):g}, but these output units cannot "
        f"leave {off:g} to {on:g}. Use linear outputs, or scale the targets."
    ]
