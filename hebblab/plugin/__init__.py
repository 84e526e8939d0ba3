"""The public plugin API: all that a rule, a world, a reader or a dataset imports from hebblab."""

from pydantic import Field

from hebblab.errors import BadInput, TooLarge, choices, listing
from hebblab.kernels import activations, algebra, chance, prototypes, schedules
from hebblab.kernels.compiling import kernel, primitive
from hebblab.plugin import charts, limits
from hebblab.plugin.epochs import Epoch, Epochs, Report, Update
from hebblab.plugin.hooks import API_VERSION, hookimpl
from hebblab.plugin.material import (
    Coding,
    Floats,
    Patterns,
    Problem,
    Scale,
    Sequences,
    Sizes,
    Targets,
    Task,
)
from hebblab.plugin.options import ColumnType, ReadOptions
from hebblab.plugin.params import Params
from hebblab.plugin.readers import LABEL, Declared, File, Reader, Table
from hebblab.plugin.rule import AnyRule, Prediction, Review, Rule, State
from hebblab.plugin.scene import Chart, Figure, Rows, Scene, Units
from hebblab.plugin.world import AnyWorld, Copies, Material, Moment, World

__all__ = [
    "API_VERSION",
    "LABEL",
    "AnyRule",
    "AnyWorld",
    "BadInput",
    "Chart",
    "Coding",
    "ColumnType",
    "Copies",
    "Declared",
    "Epoch",
    "Epochs",
    "Field",
    "Figure",
    "File",
    "Floats",
    "Material",
    "Moment",
    "Params",
    "Patterns",
    "Prediction",
    "Problem",
    "ReadOptions",
    "Reader",
    "Report",
    "Review",
    "Rows",
    "Rule",
    "Scale",
    "Scene",
    "Sequences",
    "Sizes",
    "State",
    "Table",
    "Targets",
    "Task",
    "TooLarge",
    "Units",
    "Update",
    "World",
    "activations",
    "algebra",
    "chance",
    "charts",
    "choices",
    "hookimpl",
    "kernel",
    "limits",
    "listing",
    "primitive",
    "prototypes",
    "schedules",
]
