"""The pluggy hooks. They only register things."""

from collections.abc import Iterable

import pluggy

from hebblab.plugin.rule import AnyRule

hookimpl = pluggy.HookimplMarker("hebblab")
"""Marks a plugin's implementation of a hook."""

_hookspec = pluggy.HookspecMarker("hebblab")


@_hookspec
def hebblab_rules() -> Iterable[type[AnyRule]]:
    """Return the plugin's rule classes."""
    return ()
