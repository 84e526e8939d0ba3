"""Choosing the parts that a table's columns play, and so the problem that they pose."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hebblab.data.columns import MIXED, Categories, Column, Numbers
from hebblab.data.dataset import Dataset
from hebblab.data.drafts import SUPERVISED, UNSUPERVISED, among, problem_of_rows, unpaired
from hebblab.data.encoding import Encoding
from hebblab.data.series import Series
from hebblab.data.spec import DataSpec
from hebblab.data.splits import FEW_VALUES
from hebblab.data.typed import shown
from hebblab.errors import BadInput, choices, listing
from hebblab.plugin import LABEL, Problem, Task, limits

DATASET, TARGET, FEATURES = "data.dataset", "data.target", "data.features"


def check_has(dataset: Dataset, names: Iterable[str], field: str, whose: str) -> None:
    if lacking := [shown(name) for name in dict.fromkeys(names) if name not in dataset.named]:
        raise BadInput(
            field,
            f"it lacks the columns {listing(lacking)}, which {whose}. "
            f"It has {listing(map(shown, dataset.named))}.",
        )


def listed(target: str | Sequence[str] | None) -> list[str]:
    return [target] if isinstance(target, str) else list(target or ())


def as_earlier(spec: DataSpec, dataset: Dataset, earlier: Encoding) -> DataSpec:
    """The spec with the columns and the window of the run that it continues."""
    was = earlier.source
    features, targets = list(was.features), list(was.targets)
    if earlier.symbolic and dataset.declared.symbols:
        features = targets = [dataset.declared.symbols]
    taught = earlier.problem.targets != "none"
    check_has(dataset, features + (targets if taught else []), DATASET, "`from_run` has")
    if spec.features is None:
        known = {*earlier.known_columns, *features, *listed(spec.target), *spec.ordering}
        if new := [shown(c.name) for c in dataset.columns if c.name not in known and not c.aside]:
            raise BadInput(
                DATASET,
                f"`from_run` never saw the columns {listing(new)}. To go on without them, give "
                "its `features`.",
            )
    elif set(spec.features) != set(features):
        raise BadInput(
            FEATURES, f"`from_run` keeps its own: {listing(map(shown, features))}. Leave them out."
        )
    if targets and spec.target is not None and set(listed(spec.target)) != set(targets):
        names = listing(map(shown, targets))
        raise BadInput(TARGET, f"`from_run` keeps its own, {names}. Leave it out.")
    kept: dict[str, object] = {"features": features}
    if targets and dataset.named.keys() >= set(targets):
        kept["target"] = targets
    for name in ("window", "ahead", "letters") if earlier.series else ("window", "letters"):
        if (getattr(spec, name) or getattr(was, name) or None) != (getattr(was, name) or None):
            raise BadInput(f"data.{name}", "`from_run` keeps its own. Leave it out.")
        if earlier.series:
            kept[name] = getattr(was, name)
    for name in ("sequence", "time"):
        if getattr(spec, name) is None and getattr(was, name) in dataset.named:
            kept[name] = getattr(was, name)
    return spec.model_copy(update=kept)


def cast(spec: DataSpec, dataset: Dataset, tasks: tuple[Task, ...], notices: list[str]) -> Series:
    """The features and targets, and how far apart they are. A sequence is the only task, if any."""
    sequential = tasks == ("sequence",)
    for option in ("sequence", "time", "group"):
        if isinstance(name := getattr(spec, option), str):
            _column(dataset, name, f"data.{option}")
    in_order = bool(sequential or spec.window)
    if symbols := dataset.declared.symbols:
        usable = [dataset.named[symbols]]
    elif spec.letters:
        usable = [c for c in dataset.columns if not isinstance(c, Numbers) and c.aside != MIXED]
    else:
        usable = [c for c in dataset.columns if not c.aside and c.name not in spec.ordering]
    named = [_column(dataset, name, FEATURES) for name in spec.features or ()]
    targets = _targets(spec, dataset, tasks, named or usable if in_order else [])
    others = [column for column in usable if column not in targets][: 1 if spec.letters else None]
    # A class's own past would give it away, where an amount's past is what a forecast rests on.
    amounts = all(isinstance(t, Numbers) and len(t.distinct) > 2 for t in targets)
    forecast = not others or (amounts and not sequential and bool(among(tasks, SUPERVISED)))
    own_past = in_order and (forecast if spec.ahead is None else spec.ahead > 0)
    wanted = {*others, *targets * own_past}
    features = named or [column for column in dataset.columns if column in wanted]
    if not named and not (spec.letters or symbols):
        unused = (c for c in dataset.columns if c.aside and c.name not in spec.ordering)
        if aside := listing(f"{shown(c.name)} ({c.aside})" for c in unused if c not in targets):
            notices.append(f"Left out of the features: {aside}. To use any, list `features`.")
    if not features:
        raise BadInput(FEATURES, " ".join(["there is no column to learn from.", *notices]))
    overlap = in_order and not set(features).isdisjoint(targets)
    centred = -(spec.window // 2) if spec.letters and spec.window else 0
    ahead = (1 if overlap else centred) if spec.ahead is None else spec.ahead
    for column, count in Counter(features).items():
        if count > 1 or (column in targets and ahead <= 0):
            fault = "is listed twice" if count > 1 else "is the target"
            raise BadInput(FEATURES, f"{shown(column.name)} {fault}. Take it out.")
        if not spec.letters:
            _check_not_mixed(column, FEATURES)
    taps = len(features) * (spec.window or 1)
    limits.check("data.window", taps, "taps", limits.COLUMNS, "Use fewer features or taps.")
    return Series(
        features=tuple(column.name for column in features),
        targets=tuple(column.name for column in targets),
        sequence=spec.sequence,
        time=spec.time if isinstance(spec.time, str) and in_order else None,
        window=spec.window,
        ahead=ahead,
        letters=bool(spec.letters),
    )


def _column(dataset: Dataset, name: str, field: str) -> Column:
    if name not in dataset.named:
        raise BadInput(field, f"there is no column {shown(name)}. {choices(name, dataset.named)}")
    return dataset.named[name]


def _targets(
    spec: DataSpec, dataset: Dataset, tasks: tuple[Task, ...], series: list[Column]
) -> list[Column]:
    """`series` are the columns that could be asked for their own next values."""
    if spec.target is not None:
        return [_column(dataset, name, TARGET) for name in dict.fromkeys(listed(spec.target))]
    open_ = [c for c in dataset.columns if c.aside in (None, LABEL) and c.name not in spec.ordering]
    categories = [column for column in open_ if isinstance(column, Categories)]
    names = listed(dataset.declared.target)
    if not names and categories == [dataset.columns[-1]] and len(dataset.columns) > 1:
        names = [categories[0].name]
    if names and set(names).isdisjoint(spec.features or ()):
        return [_column(dataset, name, TARGET) for name in names]
    if among(tasks, UNSUPERVISED):
        return []
    if len(series) == 1 or (
        tasks == ("sequence",) and series and all(isinstance(c, Numbers) for c in series)
    ):
        return series
    numbers = [column for column in reversed(open_) if isinstance(column, Numbers)]
    found: list[Column] = series if spec.letters else [*categories, *numbers]
    candidates = listing([shown(column.name) for column in found], 30)
    raise BadInput(TARGET, f"name the column to learn. The candidates are {candidates or 'none'}.")


def problem_of(
    targets: Sequence[Column], tasks: tuple[Task, ...], earlier: Encoding | None
) -> Problem:
    """`earlier` is the encoding of a run that this one continues."""
    able = among(tasks, SUPERVISED)
    if not (targets and (able or "sequence" in tasks)):
        return Problem(among(tasks, UNSUPERVISED)[0], "none")
    for target in targets:
        if target.missing == len(target):
            raise BadInput(TARGET, f"column {shown(target.name)} is empty. Name another.")
        _check_not_mixed(target, TARGET)
    numbers = [target for target in targets if isinstance(target, Numbers)]
    if tasks == ("association",) and len(numbers) < len(targets):
        raise unpaired(TARGET)
    if len(targets) > max(1, len(numbers)):
        label = next(shown(target.name) for target in targets if target not in numbers)
        raise BadInput(TARGET, f"several targets must all be numbers. Learn {label} by itself.")
    if not able:
        return Problem("sequence", "values" if numbers else "classes")
    if len(targets) > 1 or tasks == ("association",):
        return problem_of_rows(numbers, tasks, earlier, TARGET)
    classes, values = Problem("classification", "classes"), Problem("regression", "values")
    target, name = targets[0], shown(targets[0].name)
    if not isinstance(target, Numbers):
        if "classification" not in able:
            raise BadInput(
                TARGET, f"regression needs numbers, and {name} is a {target.type} column."
            )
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
            TARGET,
            f"{name} holds {count:,} different numbers, which are amounts and not classes. Name "
            "another column, or use `task: regression` with a rule that can do it.",
        )
    if max(map(abs, target.range)) >= 2**53:
        raise BadInput(
            TARGET,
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
