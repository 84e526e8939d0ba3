"""What is asked of a plugin as it loads, so that a mistake in it cannot break anything else."""

import inspect
import re
from typing import Any, get_args

import pluggy

from hebblab import strict_json
from hebblab.errors import listing
from hebblab.plugin import hooks
from hebblab.plugin.material import Targets, Task
from hebblab.plugin.params import Params
from hebblab.plugin.rule import Rule
from hebblab.plugin.world import World


class Unfit(Exception):
    """A plugin that was imported, but cannot be used."""


def hooks_of(module: object) -> pluggy.HookRelay:
    """The hooks, with this plugin alone behind them."""
    if (wanted := getattr(module, "HEBBLAB_API", 1)) != hooks.API_VERSION:
        raise Unfit(
            f"it was written for plugin API {wanted!r}, and this hebblab has {hooks.API_VERSION}. "
            "Install versions that match"
        )
    plugins = pluggy.PluginManager("hebblab")
    plugins.add_hookspecs(hooks)
    plugins.register(module)
    plugins.check_pending()
    return plugins.hook


def check_registered(module: object, hook: pluggy.HookRelay) -> None:
    """Refuse a module that has a rule or a world and no hook for it: it would seem to load."""
    for parent, caller in ((Rule, hook.hebblab_rules), (World, hook.hebblab_worlds)):
        for name, kind in [] if caller.get_hookimpls() else inspect.getmembers(module):
            own = _descends(kind, parent) and inspect.getmodule(kind) is module
            if own and hasattr(kind, "name"):
                remedy = f"Return it from `@hookimpl def {caller.name}()`"
                raise Unfit(f"nothing registers {name}. {remedy}")


def check_world(world: Any) -> None:
    """Refuse declarations that the API could not list."""
    _check_named(world, World, "hebblab_worlds")


def check_rule(rule: Any) -> None:
    """Refuse declarations that the API could not list, or a run could not use."""
    _check_named(rule, Rule, "hebblab_rules")
    for field, known in (("tasks", get_args(Task)), ("target_kinds", get_args(Targets))):
        given = getattr(rule, field)
        if not (isinstance(given, tuple | list) and given and all(x in known for x in given)):
            remedy = f"Give a tuple of some of {listing(map(repr, known))}"
            raise Unfit(f"{rule.__name__}.{field} is {given!r:.100}. {remedy}")
    if not isinstance(rule.epochs, int) or rule.epochs < 1:
        raise Unfit(f"{rule.__name__}.epochs is {rule.epochs!r:.100}. Give a whole number from 1")
    for field in ("variants", "tuning"):
        if not isinstance(given := getattr(rule, field), tuple | list):
            raise Unfit(f"{rule.__name__}.{field} is {given!r:.100}. Give a tuple of dicts")


def _check_named(kind: Any, parent: type, hook: str) -> None:
    if not _descends(kind, parent):
        raise Unfit(f"`{hook}` must return subclasses of {parent.__name__}, and gave {kind!r:.100}")
    name = getattr(kind, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII)):
        raise Unfit(f"{kind.__name__}.name is {name!r:.100}. Use letters, digits, `_` and `-`")
    if not _descends(kind.Params, Params):
        raise Unfit(f"{kind.__name__}.Params must be a subclass of hebblab.plugin.Params")
    strict_json.dumps(kind.Params.model_json_schema())


def _descends(kind: Any, parent: type) -> bool:
    return isinstance(kind, type) and issubclass(kind, parent)
