"""Drafting a run's data from a dataset: which of its rows make each part."""

from collections.abc import Callable

import numpy as np

from hebblab.data import roles
from hebblab.data.columns import Indices, Numbers
from hebblab.data.dataset import Dataset, digest
from hebblab.data.drafts import SUPERVISED, UNSUPERVISED, Draft, among, check_classes
from hebblab.data.encoding import Encoding
from hebblab.data.parts import Selection
from hebblab.data.roles import DATASET, TARGET
from hebblab.data.series import Arranged, Series, codes_of, starts
from hebblab.data.spec import DataSpec
from hebblab.data.splits import FEW_VALUES, Split, rows_needed
from hebblab.data.times import time_ranks
from hebblab.data.twins import count_twins
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Task, limits

_TEST, _WINDOW = 0.2, 12
_CUT = "With so many outputs, a sequence is cut after every {:,} steps."


def draft_table(
    spec: DataSpec,
    tasks: tuple[Task, ...],
    seed: int,
    find: Callable[[str], Dataset],
    earlier: Encoding | None,
) -> Draft:
    """From `dataset` and its options."""
    assert spec.dataset is not None
    dataset, notices = find(spec.dataset), list[str]()
    declared = dataset.declared
    kept = next((s for s in earlier.splits if s.dataset == dataset.hash), None) if earlier else None
    if kept:
        spec = _as_kept(spec, kept)
    if earlier:
        spec = roles.as_earlier(spec, dataset, earlier)
        _check_read_alike(dataset, earlier.reading, DATASET)
    if declared.symbols:
        in_order = {"sequence": spec.sequence or declared.sequence}
        spec = spec.model_copy(update=in_order | {"time": spec.time or not spec.group or None})
    if not spec.window and _is_lone_series(spec, dataset):
        dates = next((column.name for column in dataset.columns if column.aside), True)
        if "regression" in tasks:
            spec = spec.model_copy(update={"window": _WINDOW, "time": spec.time or dates})
            notices.append("With no other column to learn from, this forecasts. Set its `window`.")
        elif "sequence" in tasks:
            spec = spec.model_copy(update={"time": spec.time or dates})
    tasks = _fitting(spec, dataset, tasks, earlier)
    series = roles.cast(spec, dataset, tasks, notices)
    table = series.arranged(dataset, DATASET)
    if list(series.targets) == roles.listed(declared.target) and declared.task in tasks:
        tasks = (declared.task,)
    problem = roles.problem_of(table.targets, tasks, earlier)
    taught, sequential = problem.targets != "none", problem.task == "sequence"
    if problem.task == "classification" and problem.targets == "classes" and not earlier:
        check_classes(table.targets[0], TARGET)
    # Without a teacher, only classes are of use, and only where there are some.
    first = table.targets[0] if len(table.targets) == 1 else None
    measured = first is None or (isinstance(first, Numbers) and len(first.distinct) > FEW_VALUES)
    labelled = taught or not measured

    def selection(field: str, table: Arranged, rows: Indices) -> Selection:
        targets = table.targets if labelled else []
        if not sequential:
            return Selection(field, table.features, targets, rows)
        units = table.targets[0].categories.labels if problem.targets == "classes" else targets
        longest = limits.SEQUENCE_OUTPUTS // max(len(units), earlier.sizes[1] if earlier else 0)
        found = starts(rows, table.sequences, longest)
        if np.diff(found).max() == longest and (notice := _CUT.format(longest)) not in notices:
            notices.append(notice)
        return Selection(field, table.features, targets, rows, found, table.ahead)

    rows = _rows(table, taught, sequential, TARGET, notices)
    if series.window:
        notices.append(_explained(series, table))
    if (series.in_order or sequential) and not (spec.time or spec.group):
        many = table.sequences is not None and np.ptp(table.sequences[rows]) > 0
        spec = spec if many else spec.model_copy(update={"time": True})
    tested = taught and problem.task != "association"
    split, parts = _divided(spec, dataset, table, rows, tested, seed, kept, notices)
    selections = {part: selection(DATASET, table, some) for part, some in parts.items()}
    sources, hashes = dict.fromkeys(parts, dataset), [dataset.hash]
    needed = series.features + series.targets * taught
    for field, name in list(spec.datasets().items())[1:]:
        other, part = find(name), _part_name(field)
        ordering = filter(None, (series.sequence, series.time))
        roles.check_has(other, [*needed, *ordering], field, "the training data have")
        _check_read_alike(other, declared.reading, field)
        labels = series.targets if other.named.keys() >= set(series.targets) else ()
        theirs = series.model_copy(update={"targets": labels}).arranged(other, field)
        some = _rows(theirs, taught, sequential, field, notices)
        selections[part], sources[part] = selection(field, theirs, some), other
        hashes += [part, other.hash]
    for part in ("validation", "test"):
        if part not in parts and part in sources and sources[part].hash == dataset.hash:
            notices.append(f"The {part} data are the training data, so their scores flatter.")
        elif part in sources and not (series.in_order or sequential):
            held = selections[part].rows
            if count := count_twins(needed, dataset, parts["train"], sources[part], held):
                notices.append(
                    f"{count:,} of the {len(held):,} {part} rows are identical to training rows, "
                    "which may flatter their scores."
                )
    chosen = {
        "target": series.targets[0] if len(series.targets) == 1 else [*series.targets] or None,
        "features": list(series.features),
        "ahead": series.ahead if series.window or sequential else None,
        "letters": series.letters or None,
        "scale": spec.scale or declared.scale or ("none" if declared.symbols else None),
        "test": spec.test or (None if split.folds else split.test),
        "validation": spec.validation or split.validation,
        "monitor": spec.monitor or [],
    }
    used = {*series.features, *series.targets * labelled}
    return Draft(
        spec.model_copy(update=chosen),
        problem,
        selections,
        digest(*hashes) if len(hashes) > 1 else dataset.hash,
        notices,
        scalar=len(series.targets) < 2 and not (sequential and problem.targets == "values"),
        unused=[name for name in dataset.named if name not in used],
        split=split,
        series=series if series.in_order or sequential else None,
        reading=declared.reading,
        picture=declared.image,
    )


def _is_lone_series(spec: DataSpec, dataset: Dataset) -> bool:
    """The target is a column of amounts, with nothing beside it but dates."""
    usable = [column for column in dataset.columns if not column.aside]
    return (
        spec.features is None
        and [spec.target] == [column.name for column in usable if isinstance(column, Numbers)]
        and all(column.aside == "dates" or column is usable[0] for column in dataset.columns)
        and dataset.rows > 2 * _WINDOW
    )


def _fitting(
    spec: DataSpec, dataset: Dataset, tasks: tuple[Task, ...], earlier: Encoding | None
) -> tuple[Task, ...]:
    """Those of the rule's tasks that these options ask for."""
    name, patterns = shown(spec.dataset), tuple(among(tasks, SUPERVISED + UNSUPERVISED))
    stepwise = spec.sequence or spec.letters or dataset.declared.symbols or spec.ahead is not None
    if spec.window:
        if not patterns:
            raise BadInput("data.window", "this rule reads one step at a time. Leave it out.")
        return patterns
    if "sequence" in tasks and (stepwise or (not patterns and (spec.time or earlier))):
        if (spec.ahead or 0) < 0:
            raise BadInput(
                "data.ahead", "a sequence rule cannot see past its step. Give 0 or more."
            )
        return ("sequence",)
    if stepwise:
        raise BadInput(
            "data.window" if not dataset.declared.symbols else DATASET,
            f"{name} is a sequence, and this rule learns from patterns. Give a `window` of steps "
            "to look at, such as 7, or use a rule that learns sequences.",
        )
    if not patterns:
        raise BadInput(
            DATASET,
            f"{name} is a table, and this rule learns from sequences. Name its `sequence` column, "
            "or give `time: true` if its rows are one series. Or give `sequences`.",
        )
    return patterns


def _part_name(field: str) -> str:
    _, part, *index = field.split(".")
    return f"{part}{int(index[0]) + 1}" if index else part


def _check_read_alike(dataset: Dataset, reading: dict[str, object] | None, field: str) -> None:
    """Pictures of two sizes share the names of some pixels, but not their meaning."""
    theirs = dataset.declared.reading or {}
    for name, value in (reading or {}).items():
        if name != "missing" and theirs.get(name, value) != value:
            raise BadInput(
                field,
                f"it was read with {name}={theirs[name]}, unlike the training data. Upload it with "
                f"`{name}={value}`.",
            )


def _explained(series: Series, table: Arranged) -> str:
    first, last = table.features[0].name, table.features[len(series.offsets) - 1].name
    more = f", and likewise {listing(map(shown, series.features[1:]))}" * bool(series.features[1:])
    return f"The inputs are {shown(first)} to {shown(last)}{more}, where 0 is the target's step."


def _rows(
    table: Arranged, taught: bool, sequential: bool, field: str, notices: list[str]
) -> Indices:
    """The rows that have their targets, if those are needed. A symbol cannot be filled in."""
    notices += table.notices
    needed = [(column, table.ahead) for column in table.targets if taught]
    if sequential and len(table.features) == 1 and not isinstance(table.features[0], Numbers):
        needed.append((table.features[0], 0))
    rows, names = table.rows, dict[str, None]()
    for column, ahead in needed:
        if column.missing:
            rows, names[shown(column.name)] = rows[~column.absent()[rows + ahead]], None
    if not len(rows):
        raise BadInput(field, f"column {listing(names)} is empty. Give rows with targets.")
    if lost := len(table.rows) - len(rows):
        whose = "" if field == TARGET else f" of {field}"
        notices.append(
            f"Left out {lost:,} of the {len(table.rows):,} rows{whose}, in which "
            f"{' or '.join(list(names)[:12])} is missing."
        )
    return rows


def _as_kept(spec: DataSpec, kept: Split) -> DataSpec:
    """A part that is another dataset takes no rows from this."""
    options = ("folds", "fold", "group", "time")
    for option in ("test", "validation", *options):
        given, was = getattr(spec, option), getattr(kept, option)
        given = 0 if isinstance(given, str) and option not in options else given
        if given is not None and given != was:
            raise BadInput(
                f"data.{option}",
                "so that no row trained on is ever held out, `from_run` keeps its split of this "
                f"dataset, in which this is {shown(was)}. Leave it out.",
            )
    return spec.model_copy(update={option: getattr(kept, option) for option in options})


def _divided(
    spec: DataSpec,
    dataset: Dataset,
    table: Arranged,
    rows: Indices,
    tested: bool,
    seed: int,
    kept: Split | None,
    notices: list[str],
) -> tuple[Split, dict[str, Indices]]:
    """The split, and the rows that it puts in each part."""
    groups = None if spec.time else table.sequences
    if spec.group:
        groups = codes_of(dataset.named[spec.group], "data.group")[table.origins]
    if timed := isinstance(spec.time, str):
        times = time_ranks(dataset, str(spec.time))[table.origins]
        rows = rows[np.argsort(times[rows], stable=True)]
    classes = table.classes
    test = 0.0 if isinstance(spec.test, str) or spec.folds else spec.test
    if test is None:
        test = dataset.declared.test if dataset.declared.test is not None else _TEST
        test, what = test * tested, "rows" if groups is None else "groups"
        count = len(rows) if groups is None else len(np.unique(groups[rows]))
        if test and not kept and count < rows_needed(test):
            notices.append(
                f"{count} {what} are too few to hold any out, so there are no test scores."
            )
            test = 0
        elif (
            test and not kept and classes is not None and np.bincount(classes[rows] + 1).max() == 1
        ):
            notices.append("Each class has one row, so none is held out for testing.")
            test = 0
    split = kept or Split(
        dataset=dataset.hash,
        test=test,
        validation=0 if isinstance(spec.validation, str) else spec.validation or 0,
        seed=seed,
        folds=spec.folds,
        fold=spec.fold,
        group=spec.group,
        time=spec.time,
    )
    if spec.time and spec.folds and spec.fold != spec.folds - 1:
        notices.append(
            "This fold is a stretch of time, and is tested after training on later rows."
        )
    parts = split.parts(rows, classes, groups)
    return split, {part: np.sort(some) for part, some in parts.items()} if timed else parts
