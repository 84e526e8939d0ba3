"""Laying out a run's arithmetic as a textbook would, for a terminal or a page."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

Sheet = Mapping[str, Any]


def one_unit(sheet: Sheet) -> bool:
    arrays = [*sheet["weights"].values(), *sheet["updates"][-1]["weights"].values()]
    return bool(arrays) and all(len(array) == 1 for array in arrays)


def lines(sheet: Sheet, digits: int) -> list[list[Any]]:
    """For a single unit: a heading, the weights at the start, and a line for each update."""
    made = [
        {name: update[name] for name in ("epoch", "update", "row")}
        | {name: aligned(array, digits)[0] for name, array in _arrays(update)}
        for update in sheet["updates"]
    ]
    start = {f"new {name}": aligned(array, digits)[0] for name, array in sheet["weights"].items()}
    return [list(made[0]), *([line.get(name, "") for name in made[0]] for line in [start, *made])]


def blocks(sheet: Sheet) -> dict[str, list[tuple[str, Any]]]:
    """The named arrays of each update, under its title."""
    made = {"Before": list(sheet["weights"].items())} if sheet["weights"] else {}
    for update in sheet["updates"]:
        source = f"row {update['row']}" if update["row"] else "a made-up pattern"
        made[f"Epoch {update['epoch']}, update {update['update']}: {source}"] = [*_arrays(update)]
    return made


def _arrays(update: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from update["values"].items()
    yield from ((f"Δ{name}", array) for name, array in update["changes"].items())
    yield from ((f"new {name}", array) for name, array in update["weights"].items())


def aligned(array: Any, digits: int, gap: str = " ") -> list[str]:
    """An array's rows, with their numbers in aligned columns. Each row is a receiving unit's."""
    numbers = np.atleast_2d(np.array(array, float)).round(digits) + 0.0  # −0 becomes 0
    if not numbers.size:
        return ["none"]
    cells = [[f"{number:.12g}" for number in row.flat] for row in numbers]
    widths = [max(2, *map(len, column)) for column in zip(*cells, strict=True)]
    return [gap.join(map(str.rjust, row, widths, strict=True)) for row in cells]
