"""The public plugin API: all that a learning rule, a reader or a dataset imports from hebblab."""

from pydantic import Field

from hebblab.errors import BadInput, TooLarge, choices, listing
from hebblab.kernels import activations, algebra, chance, prototypes, schedules
from hebblab.kernels.compiling import kernel, primitive
from hebblab.plugin import limits
from hebblab.plugin.epochs import Epoch, Epochs, Report
from hebblab.plugin.hooks import API_VERSION, hookimpl
from hebblab.plugin.material import (
    Coding,
    Floats,
    Material,
    Patterns,
    Problem,
    Scale,
    Sequences,
    Targets,
    Task,
    World,
)
from hebblab.plugin.options import ColumnType, ReadOptions
from hebblab.plugin.readers import LABEL, Declared, File, Reader, Table
from hebblab.plugin.rule import AnyRule, Params, Prediction, Review, Rule, State

__all__ = [
    "API_VERSION",
    "LABEL",
    "AnyRule",
    "BadInput",
    "Coding",
    "ColumnType",
    "Declared",
    "Epoch",
    "Epochs",
    "Field",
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
    "Targets",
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
