"""Finding the installed rules, readers and built-in datasets, through pluggy."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple, TypeVar

import pluggy

from hebblab.data.cells import made
from hebblab.data.dataset import Dataset
from hebblab.errors import BadInput, choices
from hebblab.kernels.sources import source_hash
from hebblab.plugin import AnyRule, Reader, hooks

T = TypeVar("T")


class Installed(NamedTuple):
    """A rule, and where its code came from."""

    rule: type[AnyRule]
    plugin: str
    version: str | None
    source_hash: str


class Registry:
    """What the entry points and the files in a plugins folder offer.

    A plugin that fails is noted in `problems`, and the rest go on.
    """

    def __init__(self, plugins_dir: Path | None = None) -> None:
        self.rules: dict[str, Installed] = {}
        self.readers: dict[str, type[Reader]] = {}
        self.datasets: dict[str, Callable[[], Dataset]] = {}
        self.problems: dict[str, str] = {}
        self._plugins = pluggy.PluginManager("hebblab")
        self._plugins.add_hookspecs(hooks)
        # Our own come first, so that no other plugin can take a built-in rule's name.
        points = entry_points(group="hebblab")
        versions = {d: d.version for d in {point.dist for point in points} if d}
        for point in sorted(points, key=lambda point: not point.module.startswith("hebblab.")):
            self._add(point.value, point.load, versions[point.dist] if point.dist else None)
        for file in sorted(plugins_dir.glob("[!_.]*.py")) if plugins_dir else ():
            self._add(file.name, partial(_import_file, file), None)

    def __getitem__(self, name: str) -> Installed:
        if name not in self.rules:
            sentences = [
                f"no rule is called {name!r}.",
                choices(name, self.rules),
                *self.complaints,
            ]
            raise BadInput("rule", " ".join(sentences))
        return self.rules[name]

    def dataset(self, name: str) -> Dataset:
        """The built-in dataset of this name."""
        if name not in self.datasets:
            remedy = choices(name, self.datasets)
            raise BadInput("data.dataset", f"there is no built-in {name[:200]!r}. {remedy}")
        return self.datasets[name]()

    @property
    def complaints(self) -> list[str]:
        return [f"The plugin {name} did not load ({why})." for name, why in self.problems.items()]

    def _add(self, plugin: str, load: Callable[[], object], version: str | None) -> None:
        try:
            earlier = self._plugins.get_plugins()
            self._plugins.register(load(), plugin)
            for rules in self._plugins.subset_hook_caller("hebblab_rules", earlier)():
                for rule in rules:
                    if taken := self.rules.get(rule.name):
                        raise ValueError(f"{taken.plugin} already has a rule called {rule.name!r}")
                    code = source_hash(inspect.getfile(rule))
                    self.rules[rule.name] = Installed(rule, plugin, version, code)
            for readers in self._plugins.subset_hook_caller("hebblab_readers", earlier)():
                for reader in readers:
                    _claim(self.readers, "reader", reader.name, reader)
            for makers in self._plugins.subset_hook_caller("hebblab_datasets", earlier)():
                for name, make in makers.items():
                    once: Callable[[], Dataset] = cache(partial(made, make))
                    _claim(self.datasets, "dataset", name, once)
        except Exception as error:
            self.problems[plugin] = f"{type(error).__name__}: {error}"


def _claim(known: dict[str, T], kind: str, name: str, value: T) -> None:
    if name in known:
        raise ValueError(f"there is already a {kind} called {name!r}")
    known[name] = value


def _import_file(file: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"hebblab_plugin_{file.stem}", file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def installed(plugins_dir: Path | None = None) -> Registry:
    """This process's registry."""
    return Registry(plugins_dir)
