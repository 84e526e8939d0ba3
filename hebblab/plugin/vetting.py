"""What is asked of a plugin as it loads, so that a mistake in it cannot break anything else."""

import inspect
import re
from typing import Any, get_args

import pluggy

from hebblab import strict_json
from hebblab.errors import listing
from hebblab.plugin import hooks
from hebblab.plugin.material import Targets, Task
from hebblab.plugin.rule import Params, Rule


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
    """Refuse a module that has a rule and no hook for it, since it would seem to have loaded."""
    if hook.hebblab_rules.get_hookimpls():
        return
    for name, kind in inspect.getmembers(module, _is_rule):
        if inspect.getmodule(kind) is module and hasattr(kind, "name"):
            raise Unfit(f"nothing registers {name}. Return it from `@hookimpl def hebblab_rules()`")


def check_rule(rule: Any) -> None:
    """Refuse declarations that the API could not list, or a run could not use."""
    if not _is_rule(rule):
        raise Unfit(f"`hebblab_rules` must return subclasses of Rule, and gave {rule!r:.100}")
    name = getattr(rule, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII)):
        raise Unfit(f"{rule.__name__}.name is {name!r:.100}. Use letters, digits, `_` and `-`")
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
    if not (isinstance(rule.Params, type) and issubclass(rule.Params, Params)):
        raise Unfit(f"{rule.__name__}.Params must be a subclass of hebblab.plugin.Params")
    strict_json.dumps(rule.Params.model_json_schema())


def _is_rule(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Rule)
