"""Checking a spec against its rule and its data, and filling in its defaults."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hebblab.data.dataset import Dataset, digest
from hebblab.data.plan import DataPlan, plan_data
from hebblab.data.worlds import WorldPlan, plan_world
from hebblab.errors import BadInput, choices
from hebblab.plugin import AnyRule, Floats, Sizes, State
from hebblab.registry import Installed, Registry
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.loop import Stop
from hebblab.training.spec import RunSpec
from hebblab.validation import parse

Memo = dict[object, DataPlan]
"""Plans of data, which specs that differ only in other ways can share."""


@dataclass(frozen=True)
class Plan:
    """A run that can be trained. Making one runs no kernel and builds no pattern."""

    spec: RunSpec
    installed: Installed
    rule: AnyRule
    data: DataPlan
    given: State
    epochs: int
    seed: int

    @property
    def params(self) -> dict[str, Any]:
        """The rule's settings. It chooses those that depend on the data when it starts."""
        params: dict[str, Any] = self.rule.params.model_dump(mode="json")
        return params

    @property
    def source_hash(self) -> str:
        """Of the code that a checkpoint depends on: the rule's, and any world's."""
        own = self.installed.source_hash
        return digest(own, self.data.hash) if isinstance(self.data, WorldPlan) else own

    def resolved(self) -> dict[str, Any]:
        """The spec with every default filled in. Submitted again, it gives the same run."""
        spec = self.spec
        optional = {
            "stop": spec.stop.model_dump(exclude_none=True),
            **spec.model_dump(include={"input_noise", "prune"}),
            **spec.model_dump(include={"name", "tags", "initial_weights", "from_run"}),
        }
        return {
            "rule": spec.rule,
            "params": self.params,
            "data": self.data.spec.resolved(),
            "epochs": self.epochs,
            "seed": self.seed,
        } | {field: value for field, value in optional.items() if value}

    def stated(self) -> list[str]:
        """The dotted paths of the settings that the user wrote."""
        spec = self.spec
        inner = {"params": spec.params, "data": spec.data.model_fields_set}
        paths = [f"{field}.{name}" for field, names in inner.items() for name in names]
        return sorted([*paths, *spec.model_fields_set - inner.keys()])

    def memory(self) -> int:
        """The bytes that training needs: the patterns, the state, and the host's copies of it."""
        state = self.rule.state_bytes(*self.data.sizes, self.data.rows["train"])
        return self.data.nbytes * (2 if self.spec.input_noise else 1) + 3 * state


def plan_run(
    spec: RunSpec,
    registry: Registry,
    find: Callable[[str], Dataset],
    parent: Checkpoint | None = None,
    memo: Memo | None = None,
) -> Plan:
    """Raises `BadInput` for whatever would stop the run. `parent` is the run in `from_run`."""
    installed = registry[spec.rule]
    kind = installed.rule
    if parent and parent.header.rule != spec.rule:
        raise BadInput("rule", f"from_run was trained by {parent.header.rule!r}. Use that rule.")
    seed = secrets.randbelow(2**31) if spec.seed is None else spec.seed
    key = memo is not None and (spec.data.model_dump_json(), kind.tasks, seed, spec.from_run)
    data, earlier = memo.get(key) if memo else None, parent.header.encoding if parent else None
    if spec.data.world is not None:
        data = plan_world(spec.data, *registry.world(spec.data.world), kind.tasks, earlier)
    usual = dict(data.defaults(spec.rule)) if data else {}
    epochs = usual.pop("epochs", kind.epochs)
    params = parse(kind.Params, (parent.header.params if parent else usual) | spec.params, "params")
    if data is None or not _coded_for(rule := kind(params, data.problem), data):
        data = plan_data(
            spec.data,
            tasks=kind.tasks,
            coding=lambda problem: kind(params, problem).coding,
            seed=seed,
            find=find,
            earlier=earlier,
        )
        rule = kind(params, data.problem)
    if memo is not None and len(memo) < 20:
        memo[key] = data
    rule.suit(Sizes(*data.sizes, data.rows["train"], data.picture))
    _check_stop(spec.stop, data)
    _check_options(spec, rule, data)
    given = {}
    for name, array in (parent.weights if parent else {}).items():
        given[name] = _fitted("from_run", name, array, rule, data)
    for name, values in spec.initial_weights.items():
        given[name] = _fitted(f"initial_weights.{name[:100]}", name, values, rule, data)
    _check_grown(rule, given)
    epochs = epochs if spec.epochs is None else spec.epochs
    return Plan(spec, installed, rule, data, given, epochs, seed)


def _coded_for(rule: AnyRule, data: DataPlan) -> bool:
    return isinstance(data, WorldPlan) or rule.coding == data.encoding.coding


def _check_stop(stop: Stop, data: DataPlan) -> None:
    if stop.patience is not None and isinstance(data, WorldPlan):
        raise BadInput("stop.patience", "a world has no validation data. Use stop.stalled.")
    if stop.patience is not None and "validation" not in data.rows:
        raise BadInput(
            "stop.patience",
            "early stopping needs validation data. Set data.validation to a fraction, such as "
            "0.2, or to another dataset.",
        )
    if stop.accuracy is not None and data.problem.targets not in ("classes", "units"):
        raise BadInput(
            "stop.accuracy", f"this {data.problem.task} task has no accuracy. Use stop.loss."
        )


def _check_options(spec: RunSpec, rule: AnyRule, data: DataPlan) -> None:
    if isinstance(data, WorldPlan) and (spec.input_noise or spec.prune):
        field = "prune" if spec.prune else "input_noise"
        raise BadInput(field, "needs patterns, and a world has none. Leave it out.")
    if spec.input_noise and (rule.coding.inputs != "real" or data.encoding.symbolic):
        kind = "symbols" if data.encoding.symbolic else f"{rule.coding.inputs} inputs"
        fault = f"{spec.rule} takes {kind} here, to which noise cannot be added."
        raise BadInput("input_noise", f"{fault} Leave it out.")
    if spec.prune and not rule.prunable:
        fault = f"in {spec.rule}, a weight of 0 is not a connection that has been cut."
        raise BadInput("prune", f"{fault} Leave it out.")


def _check_grown(rule: AnyRule, given: State) -> None:
    """Weights from outside set the size of a growing layer, so they must all agree on it."""
    for layer in rule.growing:
        axes = [
            (name, axis)
            for name, layers in rule.weights.items()
            for axis in range(len(layers))
            if layers[axis] == layer
        ]
        if len({given[name].shape[axis] if name in given else None for name, axis in axes}) > 1:
            names = " and ".join(dict(axes))
            raise BadInput(
                "initial_weights", f"give {names} together, for the same number of {layer}."
            )


def _fitted(field: str, name: str, values: Any, rule: AnyRule, data: DataPlan) -> Floats:
    """Weights from outside, as an array of the shape that this network needs."""
    shapes = rule.shapes(*data.sizes)
    if name not in shapes:
        raise BadInput(field, f"this network has no weights {name!r}. {choices(name, shapes)}")
    axes, shape = rule.weights[name], shapes[name]
    wanted = f"{name} must be {' × '.join(map(str, shape))} ({' × '.join(axes)})"
    try:
        with np.errstate(over="ignore"):
            array = np.array(values, np.float32)
    except ValueError, TypeError, OverflowError:
        raise BadInput(field, f"{wanted}. Give numbers, in rows of equal length.") from None
    if not np.isfinite(array).all():
        raise BadInput(field, f"every weight in {name} must be a number within ±3.4e38.")
    # Textbooks write one unit's weights as a plain list, and its bias as a plain number.
    if array.ndim < len(shape) and array.squeeze().shape == tuple(n for n in shape if n != 1):
        array = array.reshape(shape)
    if array.ndim != len(shape) or any(
        got > most if axis in rule.growing else got != most
        for axis, got, most in zip(axes, array.shape, shape, strict=True)
    ):
        got = " × ".join(map(str, array.shape)) or "one number"
        raise BadInput(field, f"{wanted}, but is {got}. Change it, or the network's settings.")
    return np.ascontiguousarray(array)
