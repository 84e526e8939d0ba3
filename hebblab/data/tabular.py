"""Drafting a run's data from a dataset: its target, task, features and split."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from hebblab.data.columns import MIXED, Categories, Column, Indices, Numbers
from hebblab.data.dataset import Dataset, digest
from hebblab.data.drafts import SUPERVISED, UNSUPERVISED, Draft, among, check_classes
from hebblab.data.encoding import Encoding
from hebblab.data.parts import Selection
from hebblab.data.spec import DataSpec
from hebblab.data.splits import FEW_VALUES, Split, rows_needed, strata
from hebblab.data.typed import shown
from hebblab.errors import BadInput, choices, listing
from hebblab.plugin import Problem, Task

_DATASET, _TARGET, _FEATURES = "data.dataset", "data.target", "data.features"
_TEST = 0.2


def draft_table(
    spec: DataSpec,
    tasks: tuple[Task, ...],
    seed: int,
    find: Callable[[str], Dataset],
    earlier: Encoding | None,
) -> Draft:
    """From `dataset` and its options."""
    assert spec.dataset is not None
    dataset = find(spec.dataset)
    if dataset.declared.symbols:
        return _draft_symbols(spec, dataset, tasks, seed, earlier)
    if not among(tasks, SUPERVISED + UNSUPERVISED):
        raise BadInput(
            _DATASET,
            f"{shown(spec.dataset)} is a table, and this rule learns from sequences. Give "
            "`sequences`, or the dataset elman_sentences.",
        )
    if earlier:
        spec = _as_earlier(spec, dataset, earlier)
    target = _target(spec, dataset, tasks)
    declared = dataset.declared
    if target is not None and target.name == declared.target and declared.task in tasks:
        tasks = (declared.task,)
    problem = _problem(target, tasks)
    taught = problem.targets != "none"
    if target is not None and problem.task == "classification" and not earlier:
        check_classes(target, _TARGET)
    features, notices = _features(spec, dataset, target)
    rows = _rows(dataset, target if taught else None, _TARGET, notices)
    test = _TEST if declared.test is None else declared.test
    split = _split(spec, dataset, test if taught else 0, len(rows), seed, earlier, notices)

    def labelled(table: Dataset) -> list[Column]:
        """Without a teacher, only classes are of use, and only where there are some."""
        column = table.named.get(target.name) if target is not None else None
        measured = isinstance(target, Numbers) and len(target.distinct) > FEW_VALUES
        return [] if column is None or (measured and not taught) else [column]

    selections = {
        part: Selection(_DATASET, features, labelled(dataset), some)
        for part, some in split.parts(
            rows, strata([target] if target else []), None, ordered=False
        ).items()
    }
    hashes = [dataset.hash]
    needed = [column.name for column in features] + ([target.name] if target and taught else [])
    for field, name in list(spec.datasets().items())[1:]:
        other, part = find(name), _part_name(field)
        _check_has(other, needed, field, "the training data have")
        targets = labelled(other)
        some = _rows(other, targets[0] if taught else None, field, notices)
        selections[part] = Selection(field, [other.named[c.name] for c in features], targets, some)
        hashes += [part, other.hash]
        if other.hash == dataset.hash and not part.startswith("monitor"):
            notices.append(f"The {part} data are the training data, so their scores flatter.")
    chosen = {
        "target": target.name if target else None,
        "features": [column.name for column in features],
        "scale": spec.scale or declared.scale,
    }
    used = {*needed, chosen["target"]} if labelled(dataset) else set(needed)
    return Draft(
        _filled(spec, split).model_copy(update=chosen),
        problem,
        selections,
        digest(*hashes) if len(hashes) > 1 else dataset.hash,
        notices,
        unused=[name for name in dataset.named if name not in used],
        split=split,
    )


def _part_name(field: str) -> str:
    _, part, *index = field.split(".")
    return f"{part}{int(index[0]) + 1}" if index else part


def _check_has(dataset: Dataset, names: Sequence[str], field: str, whose: str) -> None:
    if lacking := [shown(name) for name in names if name not in dataset.named]:
        raise BadInput(
            field,
            f"the dataset lacks the columns {listing(lacking)}, which {whose}. "
            f"It has {listing(map(shown, dataset.named))}.",
        )


def _as_earlier(spec: DataSpec, dataset: Dataset, earlier: Encoding) -> DataSpec:
    """The spec with the columns of the run that it continues."""
    features = [feature.name for feature in earlier.features]
    targets = [t.name for t in ([earlier.classes] if earlier.classes else earlier.targets)]
    taught = earlier.problem.targets != "none"
    _check_has(dataset, features + (targets if taught else []), _DATASET, "`from_run` has")
    if spec.features is None:
        known = earlier.known_columns | {spec.target}
        if new := [shown(c.name) for c in dataset.columns if c.name not in known and not c.aside]:
            raise BadInput(
                _DATASET,
                f"`from_run` never saw the columns {listing(new)}. To go on without them, give "
                "its `features`.",
            )
    elif set(spec.features) != set(features):
        raise BadInput(
            _FEATURES, f"`from_run` keeps its own: {listing(map(shown, features))}. Leave them out."
        )
    if targets and spec.target not in (None, *targets):
        raise BadInput(_TARGET, f"`from_run` keeps its own, {shown(targets[0])}. Leave it out.")
    target = targets[0] if targets and targets[0] in dataset.named else spec.target
    return spec.model_copy(update={"features": features, "target": target})


def _column(dataset: Dataset, name: str, field: str) -> Column:
    if name not in dataset.named:
        raise BadInput(field, f"there is no column {shown(name)}. {choices(name, dataset.named)}")
    return dataset.named[name]


def _target(spec: DataSpec, dataset: Dataset, tasks: tuple[Task, ...]) -> Column | None:
    if spec.target is not None:
        return _column(dataset, spec.target, _TARGET)
    categories = [c for c in dataset.columns if isinstance(c, Categories) and not c.aside]
    name = dataset.declared.target
    if name is None and categories == [dataset.columns[-1]] and len(dataset.columns) > 1:
        name = categories[0].name
    if name is not None and name not in (spec.features or ()):
        return dataset.named[name]
    if among(tasks, UNSUPERVISED):
        return None
    numbers = [c for c in reversed(dataset.columns) if isinstance(c, Numbers) and not c.aside]
    candidates = listing([shown(c.name) for c in categories] + [shown(c.name) for c in numbers], 30)
    raise BadInput(_TARGET, f"name the column to learn. The candidates are {candidates or 'none'}.")


def _problem(target: Column | None, tasks: tuple[Task, ...]) -> Problem:
    able = among(tasks, SUPERVISED)
    if target is None or not able:
        return Problem(among(tasks, UNSUPERVISED)[0], "none")
    classes, values = Problem("classification", "classes"), Problem("regression", "values")
    name = shown(target.name)
    if target.missing == len(target):
        raise BadInput(_TARGET, f"column {name} is empty. Name another.")
    if not isinstance(target, Numbers):
        if "classification" not in able:
            raise BadInput(
                _TARGET, f"regression needs numbers, and {name} is a {target.type} column."
            )
        _check_not_mixed(target, _TARGET)
        return classes
    count = len(target.distinct)
    if "classification" not in able:
        return values
    if "regression" in able and count > 2:
        if count > FEW_VALUES or not target.whole:
            return values
        raise BadInput(
            "data.task",
            f"{name} holds {count} different whole numbers, which may be classes or amounts. "
            "Give `task: classification` or `task: regression`.",
        )
    if count > FEW_VALUES and (not target.whole or count > len(target) / 2):
        raise BadInput(
            _TARGET,
            f"{name} holds {count:,} different numbers, which are amounts and not classes. Name "
            "another column, or use `task: regression` with a rule that can do it.",
        )
    if max(map(abs, target.range)) >= 2**53:
        raise BadInput(
            _TARGET,
            f"the numbers in {name} are too long to tell apart as classes. Upload the file with "
            f"`types={target.name}:category`.",
        )
    return classes


def _check_not_mixed(column: Column, field: str) -> None:
    if column.aside == MIXED:
        raise BadInput(
            field,
            f"column {shown(column.name)} has {MIXED}. Correct the file or, if they are labels, "
            f"upload it with `types={column.name}:category`.",
        )


def _features(
    spec: DataSpec, dataset: Dataset, target: Column | None
) -> tuple[list[Column], list[str]]:
    if spec.features is None:
        others = [column for column in dataset.columns if column is not target]
        aside = listing(f"{shown(c.name)} ({c.aside})" for c in others if c.aside)
        notices = [f"Left out of the features: {aside}. To use any, list `features`."] * bool(aside)
        if features := [column for column in others if not column.aside]:
            return features, notices
        raise BadInput(_FEATURES, " ".join(["there is no column to learn from.", *notices]))
    features = [_column(dataset, name, _FEATURES) for name in spec.features]
    for column, count in Counter(features).items():
        if column is target or count > 1:
            fault = "is the target" if column is target else "is listed twice"
            raise BadInput(_FEATURES, f"{shown(column.name)} {fault}. Take it out.")
        _check_not_mixed(column, _FEATURES)
    return features, []


def _rows(dataset: Dataset, target: Column | None, field: str, notices: list[str]) -> Indices:
    """The rows that have a target, if one is needed."""
    if target is None or not target.missing:
        return np.arange(dataset.rows)
    if target.missing == dataset.rows:
        raise BadInput(field, f"column {shown(target.name)} is empty. Give rows with targets.")
    whose = "" if field == _TARGET else f" of {field}"
    notices.append(
        f"Left out {target.missing:,} of the {dataset.rows:,} rows{whose}, in which "
        f"{shown(target.name)} is missing."
    )
    return np.flatnonzero(~target.absent())


def _split(
    spec: DataSpec,
    dataset: Dataset,
    test: float,
    rows: int,
    seed: int,
    earlier: Encoding | None,
    notices: list[str],
) -> Split:
    """`test` is the default fraction. A part that is another dataset takes no rows from this."""
    asked = {
        part: 0.0 if isinstance(given, str) else given
        for part in ("test", "validation", "folds", "fold")
        if (given := getattr(spec, part)) is not None
    }
    for kept in earlier.splits if earlier else ():
        if kept.dataset != dataset.hash:
            continue
        for part, fraction in asked.items():
            if fraction != getattr(kept, part):
                raise BadInput(
                    f"data.{part}",
                    "so that no row trained on is ever held out, `from_run` keeps its split of "
                    f"this dataset, in which this is {getattr(kept, part)}. Leave it out.",
                )
        return kept
    test = 0 if spec.folds else test
    if test and "test" not in asked and rows < rows_needed(test):
        notices.append(f"{rows} rows are too few to hold any out, so there are no test scores.")
        test = 0
    return Split(
        dataset=dataset.hash,
        test=asked.get("test", test),
        validation=asked.get("validation", 0),
        seed=seed,
        folds=spec.folds,
        fold=spec.fold,
    )


def _filled(spec: DataSpec, split: Split) -> DataSpec:
    return spec.model_copy(
        update={
            "test": spec.test or (None if split.folds else split.test),
            "folds": split.folds,
            "fold": split.fold,
            "validation": spec.validation or split.validation,
            "monitor": spec.monitor or [],
        }
    )


def _draft_symbols(
    spec: DataSpec, dataset: Dataset, tasks: tuple[Task, ...], seed: int, earlier: Encoding | None
) -> Draft:
    """A dataset that is one long sequence, of which the end may be held out."""
    name = shown(spec.dataset)
    if "sequence" not in tasks:
        raise BadInput(_DATASET, f"{name} is a sequence. Use a rule that learns those, or a table.")
    options = [f"data.{o}" for o in ("target", "features") if getattr(spec, o) is not None]
    options += ["data.scale"] * (spec.scale not in (None, "none")) + list(spec.datasets())[1:]
    if options:
        raise BadInput(options[0], f"it does not apply to {name}, a sequence. Leave it out.")
    symbols = [dataset.named[dataset.declared.symbols or ""]]
    split = _split(spec, dataset, dataset.declared.test or 0, dataset.rows, seed, earlier, [])
    selections = {
        part: Selection(_DATASET, symbols, symbols, rows, np.array([0, len(rows)]), ahead=1)
        for part, rows in split.parts(np.arange(dataset.rows - 1), None, None, ordered=True).items()
    }
    spec = _filled(spec, split).model_copy(update={"scale": "none"})
    return Draft(spec, Problem("sequence", "classes"), selections, dataset.hash, split=split)
