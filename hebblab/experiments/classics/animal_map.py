"""A semantic map of animals (Ritter and Kohonen, 1989)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from hebblab.data.classics import ANIMALS
from hebblab.experiments import charts
from hebblab.experiments.checks import at_least
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    experiment,
    scene,
)
from hebblab.plugin import Chart
from hebblab.plugin.charts import colours, records

SIDE = 10
FAMILY = {animal: family for family, animals in ANIMALS.items() for animal in animals}


class Animals(Options):
    seeds: Seeds = 20


@experiment("animal-map", "A map of the animals", Animals)
def conduct(options: Animals, files: Files) -> Course:
    """A self-organising map puts like things near each other, with no teacher. Ritter and Kohonen
    gave one a list of animals and their attributes, and it drew something like a taxonomy. Do
    birds, hunters and grazers get a region each, though the map is never told of them?

    A map of 10 × 10 units learns 16 animals by 13 attributes, for 200 epochs. Each unit is then
    given to the animal that is nearest to its weights. A family has a region if its units touch.
    """
    base = {"rule": "som", "params": {"rows": SIDE, "cols": SIDE}, "data": {"dataset": "animals"}}
    (study,) = yield [{"base": base | {"epochs": 200}, "seeds": options.seeds}]

    distances = [cdist(run.weights["W"], scene(run).train.data.inputs) for run in study.runs]
    families = np.array(list(FAMILY.values()))
    maps = [families[own.argmin(axis=1)].reshape(SIDE, SIDE) for own in distances]
    checks = [
        at_least(
            f"maps on which the {family} have one region",
            np.mean([ndimage.label(one == family, np.ones((3, 3)))[1] == 1 for one in maps]),
            0.9,
            "published",
            "{:.0%}",
        )
        for family in ANIMALS
    ]
    figures = {
        "map": _map(maps[0], distances[0].argmin(axis=0)),
        "u_matrix": study.runs[0].figure("u_matrix"),
    }
    notes = [
        "The attributes follow the table that textbooks reprint, and were not checked against the "
        "paper. Its inputs also held a weak code for each name. Without that, the owl and the hawk "
        "are the same, and so are the horse and the zebra."
    ]
    return Findings(checks, figures, notes)


def _map(families: NDArray[Any], winners: NDArray[np.intp]) -> Chart:
    rows, columns = np.divmod(np.arange(SIDE**2), SIDE)
    names = [
        [name for name, at in zip(FAMILY, winners, strict=True) if at == unit]
        for unit in range(SIDE**2)
    ]
    chart = {
        "data": records(row=rows, column=columns, family=families.ravel(), names=names),
        "width": {"step": 46},
        "height": {"step": 40},
        "encoding": {
            "x": {"field": "column", "type": "ordinal", "axis": None},
            "y": {"field": "row", "type": "ordinal", "axis": None},
        },
        "layer": [
            {
                "mark": {"type": "rect", "style": "tile", "opacity": 0.4},
                "encoding": {"color": colours("family", None, ANIMALS)},
            },
            {"mark": {"type": "text", "fontSize": 13}, "encoding": {"text": {"field": "names"}}},
        ],
    }
    return charts.titled("The map from seed 0", chart, "Each animal is named at the unit it wins.")
