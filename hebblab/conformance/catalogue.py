"""The checks by name: the tasks that each is for, the data that it runs on, and its remedy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from hebblab.conformance import checks
from hebblab.conformance.samples import Shape
from hebblab.conformance.trials import Trial
from hebblab.plugin import Task

_ALL: tuple[Task, ...] = get_args(Task)
_ON_DATA = tuple(task for task in _ALL if task != "control")
_OR_REFUSE = " If the rule cannot use such data, raise `BadInput`."


@dataclass(frozen=True)
class Kind:
    """A check, the tasks that it applies to, and the shapes of data that it runs on."""

    run: Callable[[Trial], None]
    remedy: str
    tasks: tuple[Task, ...] = _ALL
    shapes: tuple[Shape, ...] = (Shape(),)


CHECKS = {
    "settings": Kind(
        checks.settings,
        "Give each setting a type and a default that JSON can hold. In `choose`, `tuning` and "
        "`predict_params`, use only the names and values that `Params` allows.",
    ),
    "state": Kind(
        checks.state,
        "Keep only NumPy arrays in the state, a single number as `np.zeros(1)`. Make `weights`, "
        "`layers` and `growing` describe them.",
    ),
    "state_size": Kind(
        checks.state_size, "Override `state_bytes` to count all that the state holds."
    ),
    "same_seed": Kind(
        checks.same_seed,
        "Draw only from the `rng` given to `start`, and from `epoch.order` and `epoch.rng`, "
        "never from `np.random` or the clock.",
    ),
    "resuming": Kind(
        checks.resuming,
        "Keep all that training changes in `state`, not on `self`, and take the time from "
        "`epoch.index` and `epoch.horizon`.",
    ),
    "saved_weights": Kind(
        checks.saved_weights,
        "Predict only from the settings and the state, since `start` is not called first, and "
        "declare in `weights` every learnt array that predicting reads.",
    ),
    "predicting_changes_nothing": Kind(
        checks.predicting_changes_nothing,
        "Copy an array before changing it there, and seed any randomness from the state.",
    ),
    "row_order": Kind(
        checks.row_order,
        "Answer each row or sequence by itself: take no statistics over the inputs, and carry "
        "nothing from one to the next.",
        _ON_DATA,
    ),
    "targets_unseen": Kind(
        checks.targets_unseen, "Read only `data.inputs` in `predict`.", _ON_DATA
    ),
    "stepping": Kind(
        checks.stepping,
        "Make both compute the same, from the same first activation, with no look at later steps.",
        ("sequence",),
    ),
    "inputs_untouched": Kind(
        checks.inputs_untouched,
        "Copy rows before changing them or keeping them in the state: `x -= w` writes to the data.",
        _ON_DATA,
    ),
    "probing": Kind(
        checks.probing,
        "Make `connections`, `removable` and `hidden_layers` name what `without` and `hidden` "
        "can handle, and copy an array before changing it there.",
    ),
    "one_row": Kind(
        checks.unusual,
        "Allow for one row, or one of each class: look for `squeeze`, a variance, or more units "
        "than rows." + _OR_REFUSE,
        _ON_DATA,
        (Shape(counts=(1,)), Shape(counts=(1, 1))),
    ),
    "one_column": Kind(
        checks.unusual,
        "Allow for one input: look for `squeeze`, or a division by the columns less one."
        + _OR_REFUSE,
        _ON_DATA,
        (Shape(counts=(9, 8), image=(1, 1)),),
    ),
    "awkward_labels": Kind(
        checks.unusual,
        "Allow for a class or symbol that occurs once, and for rows that come sorted by class."
        + _OR_REFUSE,
        ("classification", "sequence"),
        (Shape(counts=(3, 40, 1), labels=("10", "9", "-1", "é ✓", "1e3", "a,b", "True")),),
    ),
    "unequal_sizes": Kind(
        checks.unusual,
        "Assume no order among the numbers of rows, inputs, outputs and units. A weight matrix "
        "has a row for each receiving unit." + _OR_REFUSE,
        _ON_DATA,
        (Shape(counts=(4,) * 7, image=(1, 3)), Shape(counts=(2, 3), image=(11, 7))),
    ),
    "flat_data": Kind(
        checks.unusual,
        "Allow for a constant column, a row of zeros and a repeated row: look for a division by "
        "a length or a spread." + _OR_REFUSE,
        _ON_DATA,
        (Shape(flat=True),),
    ),
    "unusual_worlds": Kind(
        checks.unusual,
        "Allow for a world with no observations, with more actions than observations, or with "
        "episodes of one step." + _OR_REFUSE,
        ("control",),
        (Shape(ridge=(0, 1, 5)), Shape(ridge=(1, 3, 5)), Shape(ridge=(5, 2, 1))),
    ),
    "one_epoch": Kind(
        checks.one_epoch,
        "Allow for `epoch.horizon` being 1, report a finite `train_loss`, and give a row of "
        "outputs for each row of inputs.",
    ),
    "learns": Kind(
        checks.learns,
        "Check the sign of the update, that it is stored in `state`, and the default rate and "
        "`epochs`.",
    ),
}
