"""Planning a run in a world, which has settings in place of rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from hebblab.data.dataset import digest
from hebblab.data.encoding import Encoding
from hebblab.data.features import Number
from hebblab.data.plan import DataPlan
from hebblab.data.spec import DataSpec
from hebblab.errors import BadInput
from hebblab.plugin import AnyWorld, Coding, Material, Problem, Task, limits
from hebblab.validation import parse

_TEST_EPISODES = 10


@dataclass(frozen=True, eq=False)
class WorldPlan(DataPlan):
    """Its hash covers the world's name, settings, code and libraries."""

    world: AnyWorld = field(kw_only=True)
    """For its declarations. Each run acts in one of its own."""

    @property
    def rows(self) -> dict[str, int]:
        return {"train": 1}

    @property
    def nbytes(self) -> int:
        """Of an episode's observations and actions, for a vector of networks."""
        return 4 * 16 * self.world.steps * sum(self.sizes) if self.world.script() is not None else 0

    @property
    def libraries(self) -> dict[str, str]:
        return _versions(self.world)

    def material(self) -> Material:
        return type(self.world)(self.world.params)

    def defaults(self, rule: str) -> Mapping[str, Any]:
        return self.world.defaults.get(rule, {})


def plan_world(
    spec: DataSpec,
    kind: type[AnyWorld],
    code_hash: str,
    tasks: tuple[Task, ...],
    earlier: Encoding | None,
) -> WorldPlan:
    """Check a spec against its world, and a rule that can do `tasks`."""
    if "control" not in tasks:
        remedy = "Give it a `dataset`, or use a rule that does control, such as evolution."
        raise BadInput("data.world", f"this rule does {' and '.join(tasks)}. {remedy}")
    if earlier and earlier.problem.task != "control":
        raise BadInput("from_run", "that run learnt from data. Continue one that was in a world.")
    world = kind(parse(kind.Params, spec.settings or {}, "data.settings"))
    usual = min(_TEST_EPISODES, limits.TEST_STEPS // max(1, world.steps)) if world.random else 1
    episodes = spec.episodes or max(1, usual)
    remedy = "Use fewer episodes, or shorter ones."
    limits.check("data.episodes", episodes * world.steps, "test steps", limits.TEST_STEPS, remedy)
    settings = world.params.model_dump(mode="json")
    encoding = Encoding(
        problem=Problem("control", "none"),
        coding=Coding(scale="none"),
        features=[Number(name=name) for name in world.observations],
        targets=[Number(name=name) for name in world.actions],
        scalar=False,
    )
    spec = spec.model_copy(update={"task": "control", "settings": settings, "episodes": episodes})
    identity = digest(kind.name, json.dumps([settings, _versions(world)]), code_hash)
    return WorldPlan(spec, encoding, {}, [], identity, world=world)


def _versions(world: AnyWorld) -> dict[str, str]:
    try:
        return {name: version(name) for name in world.libraries}
    except PackageNotFoundError as error:
        fault = f"{world.name!r} needs the library {error.name}."
        raise BadInput("data.world", f"{fault} Install it.") from None
