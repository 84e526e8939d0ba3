"""Short ways to read a table and to plan a run's data, for tests."""

import io

import numpy as np

from hebblab.data.dataset import Dataset
from hebblab.data.plan import plan_data
from hebblab.data.reading import read
from hebblab.data.spec import DataSpec
from hebblab.plugin import Coding, Prediction, ReadOptions
from hebblab.registry import installed

BOTH = ("classification", "regression")
BIPOLAR = {"tasks": ("memory",), "coding": Coding(inputs="bipolar")}
SEQUENCE = {"tasks": ("sequence",)}


builtin = installed().dataset


def stored(dataset):
    """The dataset as it comes back from storage."""
    file = io.BytesIO()
    dataset.write(file)
    return Dataset.from_bytes(file.getvalue())


def noticed(result, *words):
    return any(all(word in notice for word in words) for notice in result.notices)


def table(text, name="table.csv", **options):
    content = text.encode() if isinstance(text, str) else text
    return read(name, content, ReadOptions(**options), installed().readers)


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
        find=lambda name: datasets[name] if name in datasets else builtin(name),
        earlier=earlier,
    )


def outputs(rows, **more):
    return Prediction(np.array(rows, np.float32), **more)
