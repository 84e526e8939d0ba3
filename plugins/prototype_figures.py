"""Figures of the rules whose units have places among the patterns: points, boxes and circles."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from hebblab.plugin import AnyRule, Chart, Figure, Scene, charts

from . import labelled

_CIRCLES = 60


def lvq(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    note = "Each diamond is a prototype, in the colour of its class."
    classes = [scene.classes[at] for at in labelled.classes(scene.state)]
    draw = partial(charts.scatter, scene, note, prototypes=scene.state["W"], classes=classes)
    shaded = len(scene.classes) <= charts.MOST_CLASSES
    return _over_the_data("Prototypes", partial(draw, regions=shaded))


def gas(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    def draw() -> Chart:
        W, pairs = scene.state["W"], np.argwhere(np.triu(scene.state["edges"]))
        note = "The diamonds are the prototypes, and the lines are the edges between them."
        return charts.scatter(scene, note, prototypes=W, lines=W[pairs])

    return _over_the_data("The gas", draw) if "edges" in scene.state else {}


def bases(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    def draw() -> Chart:
        centres, widths = scene.state["centres"], scene.state["widths"][:_CIRCLES]
        plane = charts.Plane.through(scene.train.data.inputs, scene.inputs)
        turn = np.linspace(0, 2 * np.pi, 37)
        ring = np.column_stack([np.cos(turn), np.sin(turn)]) @ plane.directions
        note = "The diamonds are the centres, and each ring lies one width from its centre."
        note += f" The first {_CIRCLES} have rings." * (len(centres) > _CIRCLES)
        rings = centres[:_CIRCLES, None] + widths[:, None, None] * ring
        return charts.scatter(scene, note, plane=plane, prototypes=centres, lines=rings)

    return _over_the_data("Basis functions", draw)


def boxes(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    def draw() -> Chart:
        low, complement = np.hsplit(scene.state["W"], 2)
        widest = np.argsort(-scene.train.data.inputs.var(axis=0), kind="stable")[:2]
        plane = charts.Plane.of_units(scene.inputs, sorted(widest.tolist()))
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) @ plane.directions
        sides = 1 - complement - low
        note = "Each unit is a box, with a diamond at its middle."
        note += " These two inputs vary most." * (not plane.whole)
        taught = labelled.classes(scene.state) if "W_class" in scene.state else ()
        return charts.scatter(
            scene,
            note,
            plane=plane,
            prototypes=low + sides / 2,
            classes=[scene.classes[at] for at in taught],
            lines=low[:, None] + sides[:, None] * square,
        )

    return _over_the_data("Boxes", draw)


def templates(_: AnyRule, scene: Scene) -> Mapping[str, Figure]:
    """ART1's units are known by what they send down, and the host would show what comes up."""
    down = scene.state["W_down"]
    if not len(down):
        return {}

    def draw() -> Chart:
        images = [charts.folded(row, scene.picture) for row in down]
        note = "The ones that all of a unit's patterns share."
        return charts.pictures(images, [f"unit {k}" for k in range(len(down))], note)

    over = partial(charts.scatter, scene, "The diamonds are the templates.", prototypes=down)
    return {"weight_images": Figure("Templates", draw), **_over_the_data("Templates", over)}


def _over_the_data(what: str, draw: Callable[[], Chart]) -> Mapping[str, Figure]:
    return {"prototypes": Figure(f"{what} over the data", draw, rows=True)}
