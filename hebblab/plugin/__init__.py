"""The public plugin API: all that a learning rule, a reader or a dataset imports from hebblab."""

from hebblab.errors import BadInput, TooLarge, choices, listing
from hebblab.kernels import activations, algebra, chance, prototypes, schedules
from hebblab.kernels.compiling import kernel, primitive
from hebblab.plugin import limits
from hebblab.plugin.epochs import Epoch, Epochs, Report
from hebblab.plugin.hooks import hookimpl
from hebblab.plugin.material import (
    Coding,
    Floats,
    Material,
    Patterns,
    Problem,
    Scale,
    Sequences,
    Task,
    World,
)
from hebblab.plugin.options import ColumnType, ReadOptions
from hebblab.plugin.readers import LABEL, Declared, File, Reader, Table
from hebblab.plugin.rule import AnyRule, Params, Prediction, Review, Rule, State

__all__ = [
    "LABEL",
    "AnyRule",
    "BadInput",
    "Coding",
    "ColumnType",
    "Declared",
    "Epoch",
    "Epochs",
    "File",
    "Floats",
    "Material",
    "Params",
    "Patterns",
    "Prediction",
    "Problem",
    "ReadOptions",
    "Reader",
    "Report",
    "Review",
    "Rule",
    "Scale",
    "Sequences",
    "State",
    "Table",
    "Task",
    "TooLarge",
    "World",
    "activations",
    "algebra",
    "chance",
    "choices",
    "hookimpl",
    "kernel",
    "limits",
    "listing",
    "primitive",
    "prototypes",
    "schedules",
]
