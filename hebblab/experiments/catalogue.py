"""Which experiments there are. Each is `conduct` in the module of its name."""

from importlib import import_module
from typing import Any

from hebblab.errors import NotFound, choices
from hebblab.experiments.definition import Experiment

TOPICS = {
    "Learning from examples": (
        "logic-gates",
        "letters",
        "training-choices",
        "monks",
        "voices",
        "sonar",
        "nettalk",
        "steering",
    ),
    "Time": ("noise-cancelling", "forecast", "temporal-xor", "elman-words"),
    "Memory": ("hopfield-images", "hopfield-capacity", "unlearning", "pseudorehearsal"),
    "Maps and categories": ("animal-map", "circle-in-square"),
    "Evolution and control": ("symmetry", "pole-balancing", "pattern-generator", "biped"),
}
NAMES = [name for names in TOPICS.values() for name in names]


def named(name: str) -> Experiment:
    if name not in NAMES:
        raise NotFound(f"No experiment is called {name[:100]!r}. {choices(name, NAMES)}")
    found: Experiment = import_module(f"{__package__}.classics.{name.replace('-', '_')}").conduct
    return found


def described(name: str) -> dict[str, Any]:
    about = named(name).described()
    return about | {"topic": next(topic for topic, names in TOPICS.items() if name in names)}
