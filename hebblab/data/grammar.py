"""The grammar of Elman (1990), "Finding structure in time"."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import prod
from random import Random
from typing import Any

NOUNS = {
    "HUM": "man woman boy girl",
    "ANIM": "cat mouse dog",
    "INANIM": "book rock car",
    "AGRESS": "dragon monster lion",
    "FRAG": "glass plate",
    "FOOD": "cookie bread sandwich",
}
VERBS = {
    "INTRAN": "think sleep exist",
    "TRAN": "see chase like",
    "AGPAT": "move break",
    "PERCEPT": "smell see",
    "DESTROY": "break smash",
    "EAT": "eat",
}
_PREDICATES = {
    "HUM": "EAT FOOD, PERCEPT INANIM, DESTROY FRAG, INTRAN, TRAN HUM, AGPAT INANIM, AGPAT",
    "ANIM": "EAT FOOD, TRAN ANIM, AGPAT INANIM, AGPAT",
    "INANIM": "AGPAT",
    "AGRESS": "DESTROY FRAG, EAT HUM, EAT ANIM, EAT FOOD",
}
_FORMS = [
    [(NOUNS | VERBS)[kind].split() for kind in f"{who} {does}".split()]
    for who, predicates in _PREDICATES.items()
    for does in predicates.split(",")
]
Sentence = tuple[str, ...]


def sentences() -> list[Sentence]:
    """The same 10,000 every time."""
    # Of this generator's methods, only `random` is promised never to change.
    draw = Random(0).random

    def pick(options: Sequence[Any]) -> Any:
        return options[int(draw() * len(options))]

    return [tuple(map(pick, pick(_FORMS))) for _ in range(10_000)]


def chances() -> dict[Sentence, float]:
    """The probability of each sentence."""
    found: Any = Counter()
    for form in _FORMS:
        for sentence in product(*form):
            found[sentence] += 1 / len(_FORMS) / prod(map(len, form))
    return dict(found)
