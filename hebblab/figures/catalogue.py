"""Which figures a run has: those that follow from its rule's declarations, and the rule's own."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from hebblab import drawing
from hebblab.errors import NotFound, choices
from hebblab.figures import episodes, learning, network, patterns, sequences, weights
from hebblab.figures.scene import RunScene, Subject
from hebblab.plugin import Figure


def has_network(scene: RunScene) -> bool:
    """Whether its weights are usable, and its rule is installed."""
    header = scene.header
    ruined = header.progress.stop_reason == "diverged" and not header.progress.best_epoch
    return not ruined and header.rule in scene.subject.registry.rules


def figures(subject: Subject) -> dict[str, Figure]:
    scene = RunScene(subject)
    found = dict(learning.figures(scene))
    if not has_network(scene):
        return found
    found |= network.figures(scene)
    own = scene.rule.figures(scene)
    for name in own:
        if not re.fullmatch(r"\w{1,60}", name, re.ASCII):
            raise ValueError(f"a figure is called {name!r:.100}. Use letters, digits and `_`")
    about = {"sequence": sequences, "control": episodes}.get(scene.encoding.problem.task, patterns)
    return found | dict(about.figures(scene)) | dict(weights.figures(scene)) | dict(own)


def listed(subject: Subject) -> list[dict[str, Any]]:
    found = figures(subject).items()
    return [{"name": name, "title": one.title, "rows": one.rows} for name, one in found]


def named(subject: Subject, name: str) -> Figure:
    found = figures(subject)
    if name not in found:
        remedy = choices(name, found) if found else "It has none."
        raise NotFound(f"This run has no figure {name[:100]!r}. {remedy}")
    return found[name]


def drawn(subject: Subject, name: str, theme: drawing.Theme = "light") -> drawing.Drawn:
    figure = named(subject, name)
    with np.errstate(all="ignore"):
        chart = figure.draw()
    if outside := {"url", "href"} & {*_keys(chart)}:
        raise ValueError(f"the figure {name} has {min(outside)!r}. Put all its data inside it")
    return drawing.Drawn(drawing.whole(figure.title, chart.get("description", ""), chart, theme))


def _keys(part: Any) -> Iterator[str]:
    """All of a chart's keys, outside its data's values."""
    if isinstance(part, dict):
        yield from part
        part = [value for key, value in part.items() if key != "values"]
    for item in part if isinstance(part, list | tuple) else ():
        yield from _keys(item)
