"""Hidden activations: how a layer represents each item, and which items it takes to be alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.parts import Selection
from hebblab.data.scores import in_blocks
from hebblab.errors import BadInput, Conflict, TooLarge, choices
from hebblab.figures.scene import legible
from hebblab.journal import Journal
from hebblab.plugin import Chart, Floats, Patterns, Prediction, Sequences, charts
from hebblab.probes import likeness
from hebblab.probes.findings import Finding, Group, Sheets, titled
from hebblab.probes.settings import Hidden
from hebblab.probes.specimen import Specimen
from hebblab.training.predicting import predicted

MOST_VALUES = 2_000_000
_MOST_DRAWN = 6
Key = tuple[Any, ...]


def lacks(specimen: Specimen) -> str | None:
    return None if specimen.rule.hidden_layers else "it has no hidden layer"


def measure(specimen: Specimen, s: Hidden, journal: Journal) -> Finding:
    layers = ["inputs", *specimen.rule.hidden_layers, "outputs"]
    if (layer := s.layer or layers[-2]) not in layers:
        raise BadInput("layer", f"this network has no {layer!r}. {choices(layer, layers)}")
    by = list(dict.fromkeys(s.by or ["input" if specimen.encoding.symbolic else "row"]))
    if "row" in by and by[1:]:
        raise BadInput("by", "each row is an item already. Give `row` alone.")
    parts = [specimen.part_named(s.part)] if s.part else list(specimen.selections)
    selections = {name: specimen.selections[name] for name in parts}
    if by == ["row"]:
        items, members = _rows(specimen, selections, s.most)
    else:
        items, members = _groups(specimen, selections, by, s.most)
    if len(items) < 2:
        raise BadInput("by", f"gives {len(items)} item, and it takes two to compare. Change it.")
    sums = journal.each(
        parts, lambda name: _sums(specimen, layer, selections[name], members[name], len(items))
    )
    counts = sum(np.bincount(own[own >= 0], minlength=len(items)) for own in members.values())
    means = (np.sum(sums, axis=0) / np.array(counts)[:, None]).astype(np.float32)
    if not means.size:
        raise Conflict(f"This network has no units in the layer {layer} yet.")
    if not np.isfinite(means).all():
        raise Conflict("Some of this network's activations are not finite numbers.")
    return {
        "settings": {"layer": layer, "by": by, "linkage": s.linkage},
        "rows": [
            item | {"rows": n} for item, n in zip(items, np.ravel(counts).tolist(), strict=True)
        ],
        "details": {"activations": means},
    }


def _labels(specimen: Specimen, selection: Selection, by: str) -> tuple[NDArray[Any], list[Any]]:
    """Each row's code for its value in a column, and the label for each code."""
    encoding = specimen.encoding
    columns = {
        feature.name: column
        for feature, column in zip(encoding.features, selection.features, strict=True)
    }
    columns |= {"input": selection.features[0]} if encoding.symbolic else {}
    targeted = len(selection.targets) == 1
    if by == "target" and targeted:
        column, rows = selection.targets[0].categories, selection.target_rows
    elif by in columns:
        column, rows = columns[by].categories, selection.rows
    else:
        known = dict.fromkeys(["row", *["target"] * targeted, *columns])
        raise BadInput("by", f"the rows have no {by!r}. {choices(by, known)}")
    return column.codes[rows] % (len(column.labels) + 1), [*column.labels, "no value"]


def _rows(
    specimen: Specimen, selections: dict[str, Selection], most: int
) -> tuple[list[dict[str, Any]], dict[str, NDArray[np.intp]]]:
    """The items, and for each row of each part its item or −1. The split has no say in which."""
    own = specimen.selections["train"].field
    fields = sorted({one.field for one in selections.values()}, key=lambda f: (f != own, f))
    places = {
        name: fields.index(one.field) << 40 | one.rows.astype(np.int64)
        for name, one in selections.items()
    }
    every = np.sort(np.concatenate(list(places.values())))
    chosen = every[charts.spaced(len(every), most)]
    items, members = [dict[str, Any]() for _ in chosen], {}
    for name, selection in selections.items():
        kept = np.isin(places[name], chosen)
        members[name] = np.where(kept, np.searchsorted(chosen, places[name]), -1)
        labelled = specimen.encoding.classes and selection.targets
        codes, labels = _labels(specimen, selection, "target") if labelled else (kept * 0, [None])
        prefix = "row" if selection.field == own else f"{name} row"
        for at in np.flatnonzero(kept).tolist():
            label = labels[codes[at]]
            items[members[name][at]] = {
                "item": f"{prefix} {selection.rows[at] + 1}",
                "class": None if label is None else legible([label])[0],
            }
    return items, members


def _groups(
    specimen: Specimen, selections: dict[str, Selection], by: list[str], most: int
) -> tuple[list[dict[str, Any]], dict[str, NDArray[np.intp]]]:
    """As `_rows`, for the commonest combinations of some columns' values."""
    counts, found = Counter[Key](), {}
    for name, selection in selections.items():
        codes, labels = zip(*(_labels(specimen, selection, one) for one in by), strict=True)
        kinds, which, sizes = np.unique(codes, axis=1, return_inverse=True, return_counts=True)
        keys = [
            tuple(str(own[code]) for own, code in zip(labels, kind, strict=True))
            for kind in kinds.T.tolist()
        ]
        found[name] = keys, which.ravel()
        for key, size in zip(keys, sizes.tolist(), strict=True):
            counts[key] += size
    chosen = sorted(sorted(counts, key=lambda key: (-counts[key], key))[:most])
    places = {key: at for at, key in enumerate(chosen)}
    members = {
        name: np.array([places.get(key, -1) for key in keys], np.intp)[which]
        for name, (keys, which) in found.items()
    }
    classed = by[1:] and "target" in by
    items = [
        {"item": name, "class": legible([key[by.index("target")]])[0] if classed else None}
        for name, key in zip(legible(map(" → ".join, chosen)), chosen, strict=True)
    ]
    return items, members


def _sums(
    specimen: Specimen, layer: str, selection: Selection, members: NDArray[np.intp], count: int
) -> NDArray[np.float64]:
    """Each item's activations, summed over its rows in one part."""
    if selection.starts is None and (members >= 0).any():  # a step needs those before it
        selection = replace(selection, rows=selection.rows[members >= 0])
        members = members[members >= 0]
    data, sums = selection.encoded(specimen.encoding).data, np.zeros((0, 0))
    for rows, found in in_blocks(data, lambda some: Prediction(_layer(specimen, layer, some))):
        if not sums.size:
            if count * (units := found.outputs.shape[1]) > MOST_VALUES:
                fault = f"{count:,} items of {units:,} units are over {MOST_VALUES:,} numbers."
                raise TooLarge("most", f"{fault} Give at most {MOST_VALUES // units:,}.")
            sums = np.zeros((count + 1, units))
        np.add.at(sums, members[rows], found.outputs)
    return sums[:-1]


def _layer(specimen: Specimen, layer: str, data: Patterns | Sequences) -> Floats:
    if layer == "outputs":
        return predicted(specimen.rule, specimen.state, data).outputs
    if layer != "inputs":
        return specimen.rule.hidden(specimen.state, data, layer)
    if isinstance(data, Patterns):
        return data.inputs
    return np.vstack([data.rows(at)[0] for at in range(data.count)])


def of_a_run(name: str, finding: Finding) -> Sheets:
    items, points = finding["rows"], finding["details"]["activations"]
    units = [f"unit {at}" for at in range(points.shape[1])]
    activations = [
        item | dict(zip(units, row, strict=True))
        for item, row in zip(items, points.astype(float).round(7).tolist(), strict=True)
    ]
    found = likeness.Likeness(items, points, finding["settings"]["linkage"])
    note = f"{len(items):,} items in the layer {finding['settings']['layer']}."
    tables = {"activations": activations, **found.tables()}
    figures = {
        "dendrogram": titled("Dendrogram", found.dendrogram() | {"description": note}),
        "components": titled("Principal components", found.plane() | {"description": note}),
        "activations": titled("Activations", found.heat(note)),
    }
    return Sheets(tables, figures)


def of_a_study(name: str, groups: Sequence[Group]) -> Sheets:
    """Runs' units do not correspond, but their distances between items do.

    Laid side by side, the runs' activations give each pair its mean squared distance.
    """
    tables: dict[str, list[dict[str, Any]]] = {"components": [], "variance": [], "merges": []}
    trees, planes, notices = list[Chart](), list[Chart](), list[str]()
    for group in groups:
        findings = [member.finding for member in group.members]
        places = [{row["item"]: at for at, row in enumerate(f["rows"])} for f in findings]
        items = [row for row in findings[0]["rows"] if all(row["item"] in own for own in places)]
        if len(items) < 2:
            notices.append(f"The runs of {group.name} have no items in common. Leave `part` out.")
            continue
        blocks = [
            finding["details"]["activations"][[own[item["item"]] for item in items]]
            for finding, own in zip(findings, places, strict=True)
        ]
        found = likeness.Likeness(items, blocks, findings[0]["settings"]["linkage"])
        for kind, rows in found.tables().items():
            tables[kind] += [{"condition": group.name, **row} for row in rows]
        if len(trees) < _MOST_DRAWN:
            title = {"title": {"text": f"{group.name} (n = {len(blocks)})", "fontSize": 12}}
            trees.append(found.dendrogram() | title)
            planes.append(found.plane() | title)
    note = "A distance is the root mean square of those in a condition's runs."
    note += f" It shows {_MOST_DRAWN} of the conditions." * (len(groups) > _MOST_DRAWN)
    drawn = {"dendrogram": ("Dendrogram", trees), "components": ("Principal components", planes)}
    figures = {
        kind: titled(title, {"description": note, "concat": panels, "columns": 2})
        for kind, (title, panels) in drawn.items()
        if panels
    }
    return Sheets(tables, figures, notices)
