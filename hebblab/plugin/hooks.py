"""The pluggy hooks. They only register things."""

from collections.abc import Callable, Iterable, Mapping

import pluggy

from hebblab.plugin.readers import Reader, Table
from hebblab.plugin.rule import AnyRule
from hebblab.plugin.world import AnyWorld

API_VERSION = 1
"""It rises when a plugin written for the last one might no longer work."""

hookimpl = pluggy.HookimplMarker("hebblab")
"""Marks a plugin's implementation of a hook."""

_hookspec = pluggy.HookspecMarker("hebblab")


@_hookspec
def hebblab_rules() -> Iterable[type[AnyRule]]:
    """Return the plugin's rule classes."""
    return ()


@_hookspec
def hebblab_worlds() -> Iterable[type[AnyWorld]]:
    """Return the plugin's world classes."""
    return ()


@_hookspec
def hebblab_readers() -> Iterable[type[Reader]]:
    """Return the plugin's reader classes."""
    return ()


@_hookspec
def hebblab_datasets() -> Mapping[str, Callable[[], Table]]:
    """Return, by the name of each built-in dataset, a function that makes it when it is needed.

    It must make the same table every time, on every machine.
    """
    return {}
