"""Finding the installed rules, worlds, readers and built-in datasets, through pluggy."""

import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple

from hebblab.data.cells import made
from hebblab.data.dataset import Dataset
from hebblab.errors import BadInput, choices
from hebblab.kernels.sources import source_hash
from hebblab.plugin import AnyRule, AnyWorld, Reader, vetting


class Installed(NamedTuple):
    """A rule, and where its code came from."""

    rule: type[AnyRule]
    plugin: str
    version: str | None
    source_hash: str

    def described(self) -> dict[str, Any]:
        """The rule as the API and the command line present it."""
        return {
            "name": self.rule.name,
            "description": inspect.cleandoc(self.rule.__doc__ or ""),
            "tasks": list(self.rule.tasks),
            "epochs": self.rule.epochs,
            "params": self.rule.Params.model_json_schema(),
        }


class InstalledWorld(NamedTuple):
    world: type[AnyWorld]
    source_hash: str

    def described(self) -> dict[str, Any]:
        """The world as the API and the command line present it."""
        return {
            "name": self.world.name,
            "description": inspect.cleandoc(self.world.__doc__ or ""),
            "settings": self.world.Params.model_json_schema(),
        }


class Plugin(NamedTuple):
    """A plugin that has loaded, and the names of what it offers."""

    version: str | None
    rules: list[str]
    readers: list[str]
    datasets: list[str]
    worlds: list[str]


class Registry:
    """What the entry points and the files in a plugins folder offer.

    A plugin that fails is noted in `problems`, and the rest go on.
    """

    def __init__(self, plugins_dir: Path | None = None) -> None:
        self.rules: dict[str, Installed] = {}
        self.worlds: dict[str, InstalledWorld] = {}
        self.readers: dict[str, type[Reader]] = {}
        self.datasets: dict[str, Callable[[], Dataset]] = {}
        self.plugins: dict[str, Plugin] = {}
        self.errors: dict[str, BaseException] = {}
        # Our own come first, so that no other plugin can take a built-in rule's name.
        points = entry_points(group="hebblab")
        versions = {d: d.version for d in {point.dist for point in points} if d}
        for point in sorted(points, key=is_built_in, reverse=True):
            self._add(point.value, point.load, versions[point.dist] if point.dist else None)
        for file in sorted(plugins_dir.glob("[!_.]*.py")) if plugins_dir else ():
            self._add(file.name, partial(_import_file, file), None)

    def __getitem__(self, name: str) -> Installed:
        return self._named("rule", self.rules, name)

    def world(self, name: str) -> InstalledWorld:
        return self._named("data.world", self.worlds, name)

    def _named[T](self, field: str, known: dict[str, T], name: str) -> T:
        if name not in known:
            fault = f"no {field.removeprefix('data.')} is called {name!r}."
            raise BadInput(field, " ".join([fault, choices(name, known), *self.complaints]))
        return known[name]

    def dataset(self, name: str) -> Dataset:
        """The built-in dataset of this name."""
        if name not in self.datasets:
            remedy = choices(name, self.datasets)
            raise BadInput("data.dataset", f"there is no built-in {name[:200]!r}. {remedy}")
        return self.datasets[name]()

    @property
    def problems(self) -> dict[str, str]:
        return {plugin: _why(error) for plugin, error in self.errors.items()}

    @property
    def complaints(self) -> list[str]:
        return [f"The plugin {name} did not load ({why})." for name, why in self.problems.items()]

    def _add(self, plugin: str, load: Callable[[], object], version: str | None) -> None:
        """A plugin is taken whole or not at all."""
        rules, readers, datasets = dict(self.rules), dict(self.readers), dict(self.datasets)
        worlds = dict(self.worlds)
        try:
            hook = vetting.hooks_of(module := load())
            for rule in chain(*hook.hebblab_rules()):
                vetting.check_rule(rule)
                if taken := rules.get(rule.name):
                    raise vetting.Unfit(f"{taken.plugin} already has a rule called {rule.name!r}")
                rules[rule.name] = Installed(rule, plugin, version, _code_hash(rule))
            for world in chain(*hook.hebblab_worlds()):
                vetting.check_world(world)
                _claim(worlds, "world", world.name, InstalledWorld(world, _code_hash(world)))
            for reader in chain(*hook.hebblab_readers()):
                _claim(readers, "reader", reader.name, reader)
            for makers in hook.hebblab_datasets():
                for name, make in makers.items():
                    once: Callable[[], Dataset] = cache(partial(made, make))
                    _claim(datasets, "dataset", name, once)
            vetting.check_registered(module, hook)
        except (Exception, SystemExit) as error:
            self.errors[plugin] = error
            return
        self.plugins[plugin] = Plugin(
            version,
            list(rules)[len(self.rules) :],
            list(readers)[len(self.readers) :],
            list(datasets)[len(self.datasets) :],
            list(worlds)[len(self.worlds) :],
        )
        self.rules, self.readers, self.datasets, self.worlds = rules, readers, datasets, worlds


def is_built_in(point: EntryPoint) -> bool:
    return point.module.startswith("hebblab.")


def _code_hash(own: type) -> str:
    """Of a class's own code, and of all that it inherits."""
    files = [inspect.getfile(kind) for kind in own.__mro__ if kind not in (Generic, object)]
    return hashlib.sha256("".join(map(source_hash, files)).encode()).hexdigest()


def _claim[T](known: dict[str, T], kind: str, name: str, value: T) -> None:
    if name in known:
        raise vetting.Unfit(f"there is already a {kind} called {name!r}")
    known[name] = value


def _why(error: BaseException) -> str:
    return str(error) if isinstance(error, vetting.Unfit) else f"{type(error).__name__}: {error}"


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
