"""How well a hidden layer sorts items into kinds, from the report of the probe `hidden`."""

from collections.abc import Mapping

import numpy as np

from hebblab.reports import Report


def nearest_alike(probed: Report, kinds: Mapping[str, bool]) -> float:
    """The share of these items whose nearest neighbour among them is of their own kind."""
    rows = [row for row in probed.table("activations") if row["item"] in kinds]
    points = np.array([[v for k, v in row.items() if k.startswith("unit ")] for row in rows])
    own = np.array([kinds[row["item"]] for row in rows])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    return float((own[distances.argmin(axis=1)] == own).mean())


def parted_at_top(probed: Report, kinds: Mapping[str, bool]) -> float:
    """The share of these items that the dendrogram's first split puts with their own kind."""
    merges = {row["cluster"]: row for row in probed.table("merges")}

    def found(name: str) -> list[bool]:
        if name in merges:
            return found(merges[name]["a"]) + found(merges[name]["b"])
        return [kinds[name]] if name in kinds else []

    top = probed.table("merges")[-1]
    share = float(np.mean(found(top["a"]) + [not kind for kind in found(top["b"])]))
    return max(share, 1 - share)
