"""The public plugin API: all that a learning rule imports from hebblab."""

from hebblab.errors import BadInput
from hebblab.kernels import activations, algebra, chance, prototypes, schedules
from hebblab.kernels.compiling import kernel, primitive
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
from hebblab.plugin.rule import AnyRule, Params, Prediction, Review, Rule, State

__all__ = [
    "AnyRule",
    "BadInput",
    "Coding",
    "Epoch",
    "Epochs",
    "Floats",
    "Material",
    "Params",
    "Patterns",
    "Prediction",
    "Problem",
    "Report",
    "Review",
    "Rule",
    "Scale",
    "Sequences",
    "State",
    "Task",
    "World",
    "activations",
    "algebra",
    "chance",
    "hookimpl",
    "kernel",
    "primitive",
    "prototypes",
    "schedules",
]
