"""The built-in worlds. They use only the public plugin API."""

from hebblab.plugin import AnyWorld, hookimpl

from .biped import Biped
from .lamprey import Lamprey
from .pole import Pole
from .rhythm import Rhythm


@hookimpl
def hebblab_worlds() -> list[type[AnyWorld]]:
    return [Pole, Rhythm, Lamprey, Biped]
