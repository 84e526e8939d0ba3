"""Which experiments there are. Each is `conduct` in the module of its name."""

from importlib import import_module
from typing import Any

from hebblab.errors import NotFound, choices
from hebblab.experiments.definition import Experiment

TOPICS = {
    "Learning from examples": {
        "logic-gates": "One unit learns AND and OR. XOR needs a hidden layer.",
        "letters": "A first network, which reads smudged copies that it has never seen.",
        "training-choices": "Slowness, oscillation and overfitting, and their cures.",
        "monks": "Three logical rules, from the 1991 contest of learning methods.",
        "voices": "Name the speaker, then damage the network and see what it listens to.",
        "sonar": "Gorman and Sejnowski's table of accuracy against hidden units.",
        "nettalk": "From English spelling to its sounds, seven letters at a time.",
        "steering": "Copy a driver, then drive on new roads, as ALVINN did.",
    },
    "Time": {
        "noise-cancelling": "Widrow's adaptive filter, against the best one there is.",
        "forecast": "Predict a series, and try to beat repeating its last value.",
        "temporal-xor": "Elman's network finds the one bit in three that can be predicted.",
        "elman-words": "Kinds of word appear in a network that only predicts the next.",
    },
    "Memory": {
        "hopfield-images": "A whole picture comes back from noise, or from half of it.",
        "hopfield-capacity": "Store more and more patterns, until all are lost.",
        "unlearning": "Dreams weaken false memories, and the true ones return.",
        "pseudorehearsal": "New learning wipes out old, unless made-up items are rehearsed.",
    },
    "Maps and categories": {
        "animal-map": "Kohonen's map sorts 16 animals, with no teacher.",
        "circle-in-square": "Fuzzy ARTMAP covers a circle with boxes, in one pass.",
    },
    "Evolution and control": {
        "symmetry": "A signal and its recogniser evolve together.",
        "pole-balancing": "An actor and a critic learn from nothing but falls.",
        "pattern-generator": "Evolve a rhythm, and then a wave along a chain of segments.",
        "biped": "Evolve ten units until a body with no senses walks.",
    },
}
"""Each topic's experiments, with a line about each for the gallery."""
NAMES = [name for names in TOPICS.values() for name in names]


def named(name: str) -> Experiment:
    if name not in NAMES:
        raise NotFound(f"No experiment is called {name[:100]!r}. {choices(name, NAMES)}")
    found: Experiment = import_module(f"{__package__}.classics.{name.replace('-', '_')}").conduct
    return found


def described(name: str) -> dict[str, Any]:
    about = named(name).described()
    topic = next(topic for topic, names in TOPICS.items() if name in names)
    return about | {"topic": topic, "blurb": TOPICS[topic][name]}
