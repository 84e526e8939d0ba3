"""Lesions: scoring a network that has lost some of its units or its weights."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.errors import BadInput, choices, listing
from hebblab.journal import Journal
from hebblab.probes.findings import Finding, Plot, finite, spread
from hebblab.probes.scoring import AnyScorer, scorer_for
from hebblab.probes.settings import Lesion
from hebblab.probes.specimen import Specimen
from hebblab.training.pruning import outgoing, without_weights

Places = NDArray[np.intp]
_STEPS = 20


class Stock(NamedTuple):
    """The things that can be removed. `score` is told which of them are."""

    what: str
    size: int
    most: int
    strengths: Callable[[], NDArray[Any]]
    score: Callable[[Places], float]
    settings: dict[str, Any]


def lacks(specimen: Specimen) -> str | None:
    rule = specimen.rule
    if rule.removable or rule.connections:
        return None
    return f"{rule.name} declares neither units that are `removable` nor `connections`"


def measure(specimen: Specimen, s: Lesion, journal: Journal) -> Finding:
    scorer = scorer_for(specimen, s)
    of_units = s.layer or s.units or (specimen.rule.removable and not s.arrays)
    of = s.of or ("units" if of_units else "weights")
    for name in ("arrays",) if of == "units" else ("layer", "units"):
        if getattr(s, name) is not None:
            raise BadInput(name, f"has no part in a lesion of {of}. Leave it out, or change `of`.")
    if s.units is not None and s.shares is not None:
        raise BadInput("shares", "has no part when `units` are given. Leave one of them out.")
    stock = _units(specimen, s, scorer) if of == "units" else _weights(specimen, s, scorer)
    rows, plot, chosen = (_given if s.units else _growing)(specimen, s, stock, journal)
    plot["y_title"] += scorer.title
    plot["fraction"] = scorer.fraction and plot["value"] == "score"
    settings = {"of": of, **stock.settings, **chosen, **scorer.settled()}
    return {"settings": settings, "rows": rows, "plot": plot}


def _units(specimen: Specimen, s: Lesion, scorer: AnyScorer) -> Stock:
    rule, state = specimen.rule, specimen.state
    sensing = specimen.encoding.sizes[0] > 0 and not specimen.encoding.symbolic
    layers = [*["inputs"] * sensing, *rule.removable]
    if s.layer is None and not rule.removable:
        fault = "this network has no hidden units to remove."
        raise BadInput("layer", f"{fault} Give `inputs`, or set `of` to weights.")
    if (layer := s.layer or layers[-1]) not in layers:
        raise BadInput("layer", f"no units of {layer!r} can be removed. {choices(layer, layers)}")
    if s.order != "random" and not any(layer in rule.weights[name] for name in rule.connections):
        raise BadInput("order", "these units have no connections to measure. Give `random`.")

    def score(units: Places) -> float:
        if layer != "inputs":
            return scorer(rule.without(state, layer, units))
        kept = np.ones(specimen.encoding.sizes[0], np.float32)
        kept[units] = 0
        return scorer(change=lambda inputs: inputs * kept)

    count = most = specimen.encoding.sizes[0]
    if layer != "inputs":
        name, axes = next((name, axes) for name, axes in rule.weights.items() if layer in axes)
        count = state[name].shape[axes.index(layer)]
        most = count if rule.prunable else max(0, count - 1)  # an array cannot lose every row
    what = "input units" if layer == "inputs" else "units"
    return Stock(what, count, most, lambda: outgoing(rule, state, layer), score, {"layer": layer})


def _weights(specimen: Specimen, s: Lesion, scorer: AnyScorer) -> Stock:
    """Only weights that are not 0 count, and the two ways of a symmetric one count as one."""
    rule, state = specimen.rule, specimen.state
    if not rule.connections:
        fault = f"in {rule.name}, a weight of 0 is not a connection that has been cut."
        raise BadInput("of", f"{fault} Give `units`.")
    names = specimen.arrays(s.arrays or [*rule.connections], [*rule.connections])
    mirrored = [name for name in names if specimen.symmetric(name)]
    half = state | {name: np.triu(state[name]) for name in mirrored}
    sizes = np.concatenate([np.abs(half[name]).ravel() for name in names])
    live = np.flatnonzero(sizes)

    def score(cut: Places) -> float:
        rest = without_weights(names, half, live[cut])
        return scorer(rest | {name: rest[name] + np.triu(rest[name], 1).T for name in mirrored})

    return Stock("weights", len(live), len(live), lambda: sizes[live], score, {"arrays": names})


def _given(
    specimen: Specimen, s: Lesion, stock: Stock, journal: Journal
) -> tuple[list[dict[str, Any]], Plot, dict[str, Any]]:
    assert s.units is not None
    sets = [[unit] for unit in range(stock.size)] if s.units == "each" else [sorted({*s.units})]
    if sets and sets[-1][-1] >= stock.size:
        fault = f"there is no unit {sets[-1][-1]:,}: the layer has {stock.size:,}."
        raise BadInput("units", f"{fault} Count them from 0.")
    if not sets or len(sets[0]) > stock.most:
        raise BadInput("units", "would leave the layer with none. Keep at least one unit.")
    whole, *scores = journal.each([[], *sets], lambda units: stock.score(np.array(units, np.intp)))
    plot: Plot = {
        "kind": "bars",
        "title": "Lesions",
        "note": "",
        "keys": ["removed"],
        "value": "score",
        "x_title": f"{stock.what} removed",
        "y_title": "",
    }
    if s.units == "each":
        plot["note"] = "Each unit is removed alone."
        plot |= {"keys": ["unit"], "value": "change", "y_title": "change in "}
        plot["x_title"] = f"{stock.what[:-1]} removed"
        labels: list[Any] = list(range(stock.size))
    else:
        labels, scores = ["none", listing(sets[0])], [whole, *scores]
    rows = [
        {plot["keys"][0]: label, "score": finite(score), "change": finite(score - whole)}
        for label, score in zip(labels, scores, strict=True)
    ]
    return rows, plot, {}


def _growing(
    specimen: Specimen, s: Lesion, stock: Stock, journal: Journal
) -> tuple[list[dict[str, Any]], Plot, dict[str, Any]]:
    """Within a repeat, each lesion holds the smaller ones."""
    # A layer that grew has a size of its own in each run, and a study's runs need the same shares.
    fixed = stock.settings.get("layer") not in (None, *specimen.rule.growing)
    steps = stock.size if fixed and stock.size < _STEPS else _STEPS
    usual = [at / steps for at in range(steps + (stock.most == stock.size))]
    shares = sorted(set(s.shares or usual))
    counts = [min(stock.most, int(share * stock.size + 0.5)) for share in shares]
    repeats, orders = s.repeats if s.order == "random" else 1, dict[int, Places]()

    def order(repeat: int) -> Places:
        if s.order == "random":
            return specimen.rng(s.seed, repeat).permutation(stock.size)
        return np.argsort(stock.strengths() * (1 if s.order == "weakest" else -1), stable=True)

    def score(trial: tuple[int, int]) -> float:
        repeat, count = trial
        if repeat not in orders:
            orders.clear()
            orders[repeat] = order(repeat)
        return stock.score(orders[repeat][:count])

    def trial(repeat: int, count: int) -> tuple[int, int]:
        return repeat if 0 < count < stock.size else 0, count

    trials = list(dict.fromkeys(trial(r, count) for r in range(repeats) for count in counts))
    scores = dict(zip(trials, journal.each(trials, score), strict=True))
    rows = [
        {"share": share, "removed": count}
        | spread("score", [scores[trial(repeat, count)] for repeat in range(repeats)])
        for share, count in zip(shares, counts, strict=True)
    ]
    first = "at random" if s.order == "random" else f"{s.order} first"
    plot: Plot = {
        "kind": "lines",
        "title": "Lesions",
        "note": f"The {stock.what} are removed {first}, with no training afterwards.",
        "keys": ["share"],
        "value": "score",
        "x_title": f"share of {stock.what} removed",
        "y_title": "",
    }
    return rows, plot, {"shares": shares}
