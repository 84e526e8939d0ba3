"""Probes of memories: their basins of attraction, and the states that nobody stored."""

from collections import Counter
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.scores import in_blocks
from hebblab.errors import TooLarge
from hebblab.journal import Journal
from hebblab.plugin import Patterns, charts
from hebblab.probes import plots
from hebblab.probes.findings import Finding, Sheets, finite, spread, titled
from hebblab.probes.settings import Basins, Spurious
from hebblab.probes.specimen import Specimen
from hebblab.training.predicting import predicted

Signs = NDArray[np.int8]
KINDS = ("stored", "reversed", "mixture", "other", "unsettled")
MOST_BITS = 50_000_000
_STARTS, _ROUNDS, _NEAREST, _LISTED, _PICTURES = 200, 100, 6, 200, 15


def lacks(specimen: Specimen) -> str | None:
    encoding = specimen.encoding
    if encoding.problem.task in ("memory", "association") and encoding.bits:
        return None
    return "it is not a memory of binary patterns"


def _signs(on: NDArray[np.bool_]) -> Signs:
    return np.where(on, np.int8(1), np.int8(-1))


def _stored(specimen: Specimen) -> tuple[Signs, Signs]:
    """The cues that were stored, and what each should recall."""
    data = specimen.part("train").data
    cues = _signs(data.inputs > 0)
    return cues, _signs(specimen.encoding.switched_on(data.targets)) if data.targets.size else cues


def _recalled(specimen: Specimen, cues: Signs) -> tuple[Signs, dict[str, NDArray[Any]]]:
    """Where each cue leads, and the rule's details. A 0 in a cue is unknown, or else off."""
    inputs = cues.astype(np.float32).clip(-1 * (specimen.encoding.coding.inputs == "bipolar"), 1)
    blocks = in_blocks(
        Patterns(inputs, inputs[:, :0]), lambda some: predicted(specimen.rule, specimen.state, some)
    )
    found = [prediction for _, prediction in blocks]
    ends = _signs(specimen.encoding.switched_on(np.vstack([one.outputs for one in found])))
    return ends, {k: np.concatenate([one.details[k] for one in found]) for k in found[0].details}


def basins(specimen: Specimen, s: Basins, journal: Journal) -> Finding:
    """Within a repeat, each cue has the faults of the better ones."""
    cues, truths = _stored(specimen)
    kept, units = charts.spaced(len(cues), s.most), cues.shape[1]
    cues, truths, flipped = cues[kept], truths[kept], s.cue == "flipped"
    steps = min(20, units)
    shares = sorted(set(s.shares or [at / steps for at in range(steps // (1 + flipped) + 1)]))
    counts = [int(share * units + 0.5) for share in shares]

    def overlaps(trial: tuple[int, int]) -> NDArray[np.float64]:
        count, repeat = trial
        ranks = specimen.rng(s.seed, repeat).permuted(np.indices(cues.shape)[1], axis=1)
        ends, _ = _recalled(specimen, np.where(ranks < count, -cues * flipped, cues))
        return np.asarray(np.mean(ends * truths, axis=1, dtype=float))

    def measured(count: int) -> dict[str, Any]:
        found = np.array(journal.each([(count, at) for at in range(s.repeats)], overlaps))
        back = found >= s.overlap - 1e-12
        row = spread("recalled", back.mean(axis=1).tolist()) | {"overlap": float(found.mean())}
        return {"row": row, "each": back.mean(axis=0)}

    found = journal.each(counts, measured)
    # A basin ends at the first share from which under half of the cues come back.
    reach = np.cumprod([one["each"] >= 0.5 for one in found], axis=0).sum(axis=0)
    rows, labels = specimen.selections["train"].rows, specimen.train.labels
    patterns = [
        {"pattern": int(rows[row]) + 1, "radius": shares[far - 1] if far else None}
        | ({"label": labels[row]} if labels and len(labels) == len(rows) else {})
        for row, far in zip(kept.tolist(), reach.tolist(), strict=True)
    ]
    back = "whole" if s.overlap == 1 else f"with an overlap of at least {s.overlap:g}"
    return {
        "settings": {"shares": shares},
        "rows": [
            {"share": share, "bits": count} | one["row"]
            for share, count, one in zip(shares, counts, found, strict=True)
        ],
        "plot": {
            "kind": "lines",
            "title": "Basins of attraction",
            "note": f"A cue is recalled if its pattern comes back {back}.",
            "keys": ["share"],
            "value": "recalled",
            "x_title": f"share of the cue's bits {s.cue}",
            "y_title": "share of cues recalled",
            "fraction": True,
        },
        "details": {"patterns": patterns},
    }


def basins_of_a_run(name: str, finding: Finding) -> Sheets:
    tables, figures, _ = plots.of_a_run(name, finding)
    return Sheets(tables | {"patterns": finding["details"]["patterns"]}, figures)


def spurious(specimen: Specimen, s: Spurious, journal: Journal) -> Finding:
    cues, stored = _stored(specimen)
    if s.starts * (units := stored.shape[1]) > MOST_BITS:
        fault = f"{s.starts:,} states of {units:,} units are over {MOST_BITS:,} bits."
        raise TooLarge("starts", f"{fault} Give at most {MOST_BITS // units:,}.")

    def settled(first: int) -> dict[str, Any]:
        shape = min(_STARTS, s.starts - first), cues.shape[1]
        ends, still, energy = _settle(
            specimen, _signs(specimen.rng(s.seed, first).random(shape) < 0.5)
        )
        kinds, nearest, overlap = _sorted(ends, stored)
        columns = {"kind": np.where(still, kinds, KINDS.index("unsettled")), "energy": energy}
        return columns | {"bits": np.packbits(ends > 0, 1), "nearest": nearest, "overlap": overlap}

    blocks = journal.each(range(0, s.starts, _STARTS), settled)
    ends = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    _, firsts, counts = np.unique(
        np.column_stack([ends["bits"], ends["kind"].astype(np.uint8)]), True, False, True, axis=0
    )
    distinct, starts = Counter(ends["kind"][firsts].tolist()), Counter(ends["kind"].tolist())
    commonest, rows = np.argsort(-counts, stable=True)[:_LISTED], specimen.selections["train"].rows
    states = [
        {"state": number, "kind": KINDS[ends["kind"][at]], "share": int(count) / s.starts}
        | {"nearest": int(rows[ends["nearest"][at]]) + 1, "overlap": float(ends["overlap"][at])}
        | {"energy": finite(ends["energy"][at])}
        | {"bits": "".join(map(str, np.unpackbits(ends["bits"][at], count=units)))}
        for number, (at, count) in enumerate(
            zip(firsts[commonest], counts[commonest], strict=True), 1
        )
    ]
    own = specimen.encoding.problem.task == "memory" and specimen.picture
    return {
        "settings": {},
        "rows": [
            {"kind": kind, "share": starts[at] / s.starts, "states": distinct[at]}
            for at, kind in enumerate(KINDS)
        ],
        "plot": {
            "kind": "bars",
            "title": "Where random states end",
            "note": "A reversed state is a stored one with every bit flipped. A mixture is the "
            "majority of three of either kind.",
            "keys": ["kind"],
            "value": "share",
            "x_title": "kind of state",
            "y_title": f"share of {s.starts:,} random starts",
            "fraction": True,
        },
        "details": {"states": states, "picture": list(own) if own else None},
    }


def _settle(specimen: Specimen, states: Signs) -> tuple[Signs, NDArray[np.bool_], NDArray[Any]]:
    """The end states, which of them are at rest, and their energies if the rule has any.

    A rule whose recall is a single step is given its own answers, until they stay the same.
    """
    moving = np.zeros(len(states), bool)
    for _ in range(_ROUNDS):
        before, (states, details) = states, _recalled(specimen, states)
        if "cycle_length" in details or specimen.encoding.problem.task != "memory":
            moving = details.get("cycle_length", np.ones(len(states))) != 1
            break
        if not (moving := (states != before).any(axis=1)).any():
            break
    return states, ~moving, details.get("energy", np.full(len(states), np.nan))


def _sorted(ends: Signs, stored: Signs) -> tuple[NDArray[Any], NDArray[np.intp], NDArray[Any]]:
    """Each state's place in `KINDS`, its nearest stored pattern, and its overlap with that."""
    units, every = ends.shape[1], np.arange(len(ends))
    products = ends.astype(np.float32) @ stored.T.astype(np.float32)
    # A pattern that was stored both ways round counts as stored.
    ranked = np.argsort(-np.abs(products) - (products > 0) / 2, axis=1, stable=True)[:, :_NEAREST]
    best, mixed = products[every, ranked[:, 0]], np.zeros(len(ends), bool)
    for three in combinations(ranked.T, 3):
        a, b, c = (stored[one] * ends for one in three)
        for i, j, k in product((1, -1), repeat=3):
            mixed |= (i * a + j * b + k * c > 0).all(axis=1)
    kinds = np.select([best == units, best == -units, mixed], range(3), KINDS.index("other"))
    return kinds, ranked[:, 0], best.astype(float) / units


def spurious_of_a_run(name: str, finding: Finding) -> Sheets:
    tables, figures, _ = plots.of_a_run(name, finding)
    states, shape = finding["details"]["states"], finding["details"]["picture"]
    shown = states[:_PICTURES]
    images = [charts.folded(np.array([*one["bits"]], int), shape) for one in shown]
    captions = [f"{one['kind']} {one['share']:.0%}" for one in shown]
    pictures = charts.pictures(
        images, captions, "Each with the share of the starts that end in it."
    )
    return Sheets(
        tables | {"states": states}, figures | {"states": titled("The commonest states", pictures)}
    )
