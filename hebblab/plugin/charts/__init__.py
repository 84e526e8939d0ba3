"""Builders of Vega-Lite charts. They put users' text only in data and in plain titles."""

from hebblab.plugin.charts.grids import corrupted, folded, pictures, regions
from hebblab.plugin.charts.parts import axis, colours, records, sampled, spaced
from hebblab.plugin.charts.plane import MOST_CLASSES, Plane, scatter

__all__ = [
    "MOST_CLASSES",
    "Plane",
    "axis",
    "colours",
    "corrupted",
    "folded",
    "pictures",
    "records",
    "regions",
    "sampled",
    "scatter",
    "spaced",
]
