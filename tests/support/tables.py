"""Short ways to read a table and to plan a run's data, for tests."""

import numpy as np

from hebblab.data import builtin
from hebblab.data.plan import plan_data
from hebblab.data.reading import ReadOptions, read
from hebblab.data.spec import DataSpec
from hebblab.plugin import Coding, Prediction

BOTH = ("classification", "regression")
BIPOLAR = {"tasks": ("memory",), "coding": Coding(inputs="bipolar")}
SEQUENCE = {"tasks": ("sequence",)}


def table(text, **options):
    content = text.encode() if isinstance(text, str) else text
    return read("table.csv", content, ReadOptions(**options))


def contents(dataset):
    """Each column's cells, with None for a missing one."""
    return {
        column.name: [None if cell != cell else cell for cell in column.series().to_list()]
        for column in dataset.columns
    }


def plan(data, *, tasks=BOTH, coding=None, seed=0, earlier=None, **tables):
    """Other keywords give datasets, as text or as they are, under those ids."""
    datasets = {id_: table(t) if isinstance(t, str) else t for id_, t in tables.items()}
    return plan_data(
        DataSpec(**data),
        tasks=tasks,
        coding=lambda problem: coding or Coding(),
        seed=seed,
        find=lambda name: datasets[name] if name in datasets else builtin.load(name),
        earlier=earlier,
    )


def outputs(rows, **more):
    return Prediction(np.array(rows, np.float32), **more)
