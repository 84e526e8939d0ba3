"""How many random patterns a Hopfield network holds."""

from hebblab.experiments import charts
from hebblab.experiments.checks import near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    Sheet,
    experiment,
)

UNITS, POOL = 400, 200
LOADS = (0.05, 0.10, 0.12, 0.14, 0.16, 0.18, 0.20, 0.25)
REFERENCE = {0.10: 1.0, 0.14: 0.86, 0.18: 0.42, 0.25: 0.0}


class Capacity(Options):
    seeds: Seeds = 10


@experiment("hopfield-capacity", "The capacity of a Hopfield network", Capacity)
def conduct(options: Capacity, files: Files) -> Course:
    """Each memory in a Hopfield network is noise to the others. Amit, Gutfreund and Sompolinsky
    calculated that a very large network of N units holds 0.138 N random patterns, and that beyond
    this it loses not just the extra ones but all of them. Is there such a cliff with 400 units?

    Hebb's rule stores from 20 to 100 random patterns, which the seed draws from 200. The network
    settles from each one. A pattern is held if the overlap with where it settles is at least 0.95.
    """
    data = {"dataset": Sheet.of_random_bits("random-patterns", POOL, UNITS)}
    conditions = {
        f"{load:.2f} N": {"data": {"test": round(1 - load * UNITS / POOL, 2)}} for load in LOADS
    }
    base = {"rule": "hopfield", "data": data}
    (study,) = yield [{"base": base, "conditions": conditions, "seeds": options.seeds}]

    rows = (yield from study.probed("basins", shares=[0], overlap=0.95, repeats=1)).table()
    held = {load: row["recalled"] for load, row in zip(LOADS, rows, strict=True)}
    limit = max((load for load in LOADS if held[load] >= 0.8), default=0)
    checks = [
        near("the highest load at which 80% are held", limit, 0.138, 0.025, "theory", "{:.3f} N"),
        *(
            near(f"held at {load:.2f} N", held[load], expected, 0.15, "reference", "{:.0%}")
            for load, expected in REFERENCE.items()
        ),
    ]
    figure = charts.lines(
        "Memories collapse past 0.138 N",
        "Means over all the patterns of all the seeds.",
        ("patterns stored, for each unit", "share"),
        {
            "patterns held": (LOADS, list(held.values())),
            "overlap": (LOADS, [row["overlap"] for row in rows]),
            "held, in the reference": (list(REFERENCE), list(REFERENCE.values())),
        },
        percent=True,
    )
    notes = ["The limit is sharp only as N grows without bound. With 400 units it is a slope."]
    return Findings(checks, {"capacity": figure}, notes)
