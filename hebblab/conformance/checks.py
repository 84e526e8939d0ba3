"""What each check does. It raises `Fault` with what it saw, and the catalogue adds the remedy."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from hebblab.conformance.trials import (
    EPOCHS,
    Fault,
    Trial,
    differing,
    outputs,
    reloaded,
    train,
)
from hebblab.data.scores import score
from hebblab.errors import BadInput
from hebblab.plugin import AnyWorld, Floats, Patterns, Prediction, Sequences, State, World
from hebblab.training.loop import Loop, joined
from hebblab.training.predicting import predicted
from hebblab.validation import parse

ROUNDING = 1e-3
"""Sums taken in another order may differ by this much."""
GAIN = 0.4
"""A rule has learnt if it closes this much of the gap between chance and a perfect score."""


def settings(trial: Trial) -> None:
    """Declared settings exist, and chosen ones come back unchanged from a stored spec."""
    rule, kind = trial.begin().rule, trial.subject.kind
    if unknown := set(kind.predict_params) - set(kind.Params.model_fields):
        raise Fault(f"`predict_params` names {min(unknown)!r}, which is not a setting.")
    for candidate in kind.tuning:
        parse(kind.Params, candidate, "tuning")
    stored = rule.params.model_dump(mode="json")
    if parse(kind.Params, stored, "params").model_dump(mode="json") != stored:
        raise Fault(f"the settings {stored} change when they are read again.")


def state(trial: Trial) -> None:
    """The state is arrays of numbers, with the weights that are declared, in their shapes."""
    for loop in (trial.begin(), trial.trained()):
        rule = loop.rule
        for name, array in loop.state.items():
            if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
                raise Fault(f"`{name}` is {array!r:.60}, which is not an array of numbers.")
        for name, most in rule.shapes(*_sizes(loop)).items():
            if name not in loop.state:
                raise Fault(f"`weights` declares `{name}`, which the state lacks.")
            axes, shape = rule.weights[name], loop.state[name].shape
            if len(shape) != len(most) or any(
                got > limit if axis in rule.growing else got != limit
                for axis, got, limit in zip(axes, shape, most, strict=True)
            ):
                raise Fault(f"`{name}` has the shape {shape}, but its axes {axes} make {most}.")


def state_size(trial: Trial) -> None:
    """The state is no larger than declared, since a lab admits runs by that figure."""
    loop = trial.trained()
    patterns = len(loop.data) if isinstance(loop.data, Patterns | Sequences) else 0
    declared = loop.rule.state_bytes(*_sizes(loop), patterns)
    size = sum(np.asarray(array).nbytes for array in loop.state.values())
    if size > declared + 1000:
        raise Fault(f"the state takes {size:,} bytes, but `state_bytes` gives {declared:,}.")


def same_seed(trial: Trial) -> None:
    """The same seed gives the same bits."""
    a, b = trial.begin(), trial.begin()
    if names := differing(a.state, b.state):
        raise Fault(f"{names} differed between two starts with one seed.")
    metrics = [train(loop, 0, EPOCHS)[0] for loop in (a, b)]
    if names := differing(a.state, b.state) or differing(*metrics):
        raise Fault(f"{names} differed between two runs with one seed.")


def resuming(trial: Trial) -> None:
    """Stopping after every epoch, and resuming from a checkpoint, equals not stopping."""
    whole = trial.begin()
    saved, stretches = reloaded(whole.state), []
    expected, _ = train(whole, 0, EPOCHS)
    for epoch in range(EPOCHS):
        resumed = trial.begin()
        resumed.state = saved
        metrics, settled = train(resumed, epoch, 1)
        saved = reloaded(resumed.state)
        stretches.append(metrics)
        if settled:
            break
    if names := differing(whole.state, saved) or differing(expected, joined(stretches)):
        raise Fault(f"{names} differed when the run was resumed after each epoch.")


def saved_weights(trial: Trial) -> None:
    """A new instance predicts the same from the stored state, and from the weights alone."""
    loop = trial.trained()
    rule, saved = loop.rule, reloaded(loop.state)
    expected = outputs(rule, reloaded(saved), loop.data)
    new = type(rule)(rule.params, rule.problem)
    if names := differing(expected, outputs(new, reloaded(saved), loop.data)):
        raise Fault(f"{names} differed in a new instance that was given the trained state.")
    other = trial.begin()
    given = other.state | {name: saved[name] for name in rule.weights}
    if names := differing(expected, outputs(other.rule, given, loop.data), tolerance=ROUNDING):
        raise Fault(f"{names} differed in a new run that was given the trained weights.")


def predicting_changes_nothing(trial: Trial) -> None:
    """Predicting, scoring and reviewing leave the state alone, and give the same answer twice."""
    loop = trial.trained()
    before = reloaded(loop.state)
    first = _question(loop)
    if names := differing(before, loop.state):
        raise Fault(f"{names} changed in `predict`, `step`, `loss` or `review`.")
    if names := differing(first, outputs(loop.rule, loop.state, loop.data)):
        raise Fault(f"{names} differed when the same inputs were given again.")


def row_order(trial: Trial) -> None:
    """A row's answer depends neither on the order of the rows nor on which others are there."""
    loop = trial.trained()
    data = _patterns(loop)
    expected = outputs(loop.rule, reloaded(loop.state), data)
    count = len(data) if isinstance(data, Patterns) else len(data.starts) - 1
    for how, chosen in {"in reverse order": range(count)[::-1], "alone": [count - 1]}.items():
        some, rows = _chosen(data, list(chosen))
        found = outputs(loop.rule, reloaded(loop.state), some)
        if names := differing({k: v[rows] for k, v in expected.items()}, found, tolerance=ROUNDING):
            raise Fault(f"{names} differed for inputs given {how}.")


def targets_unseen(trial: Trial) -> None:
    """Predicting does not read the targets."""
    loop = trial.trained()
    data = _patterns(loop)
    blind = replace(data, targets=np.zeros_like(data.targets))
    found = [outputs(loop.rule, reloaded(loop.state), each) for each in (data, blind)]
    if names := differing(*found):
        raise Fault(f"{names} changed with the targets.")


def stepping(trial: Trial) -> None:
    """One `step` at a time gives what `predict` gives for the whole sequence."""
    loop = trial.trained()
    data, _ = _chosen(_patterns(loop), [0])
    assert isinstance(data, Sequences)
    rows = np.eye(data.sizes[0])[data.inputs] if data.inputs.ndim == 1 else data.inputs
    carried, stepped = None, []
    for row in rows.astype(np.float32):
        carried, output = loop.rule.step(loop.state, carried, row)
        stepped.append(np.array(output))
    whole = predicted(loop.rule, loop.state, data).outputs
    if differing({"outputs": whole}, {"outputs": np.array(stepped)}, tolerance=ROUNDING):
        raise Fault("the outputs of `step` differ from those of `predict`.")


def inputs_untouched(trial: Trial) -> None:
    """The patterns, which runs share, are never written to."""
    loop = trial.trained()
    _question(loop)
    data, fresh = _patterns(loop), trial.plan().data.parts()["train"].data
    if names := differing(vars(data), vars(fresh)):
        raise Fault(f"the data's {names} changed.")


def probing(trial: Trial) -> None:
    """What the rule declares for probes exists, and using it leaves the state alone."""
    loop = trial.trained()
    rule, before = loop.rule, reloaded(loop.state)
    if unknown := {*rule.connections} - {*rule.weights}:
        raise Fault(f"`connections` names {min(unknown)!r}, which is not in `weights`.")
    for layer in rule.removable:
        sizes = [before[n].shape[on.index(layer)] for n, on in rule.weights.items() if layer in on]
        if not sizes:
            raise Fault(f"`removable` names {layer!r}, which is no axis in `weights`.")
        same = rule.without(loop.state, layer, np.arange(0))
        if names := differing(*(outputs(rule, one, loop.data) for one in (before, same))):
            raise Fault(f"{names} differed `without` no units of {layer!r}.")
        if sizes[0] > 1:
            outputs(rule, rule.without(loop.state, layer, np.array([sizes[0] - 1])), loop.data)
    for layer in () if isinstance(loop.data, World) else rule.hidden_layers:
        shape, rows = np.shape(rule.hidden(loop.state, loop.data, layer)), len(_patterns(loop))
        if len(shape) != 2 or shape[0] != rows:
            raise Fault(f"`hidden` gave the shape {shape} for {layer!r}, and not {rows} rows.")
    if names := differing(before, loop.state):
        raise Fault(f"{names} changed in `without` or `hidden`.")


def one_epoch(trial: Trial) -> None:
    """A run of one epoch works."""
    _survives(trial, 1)


def learns(trial: Trial) -> None:
    """With its defaults, the rule changes its weights and does better than chance."""
    training, run = trial.whole_run(None)
    loop, part = training.loop, training.parts.get("train")
    encoding, summary, best = training.plan.data.encoding, run["summary"], 1.0
    if isinstance(loop.data, World):
        what, found = "mean reward", summary["test_reward"]
        chance, best = _random_reward(loop.data), loop.data.steps
    elif encoding.problem.task == "clustering":
        assert part is not None
        assert part.classes is not None
        mixed = replace(part, classes=np.random.default_rng(0).permutation(part.classes))
        chance = score(encoding, mixed, lambda d: predicted(loop.rule, loop.state, d))["purity"]
        what, found = "purity", summary["train_purity"]
    elif encoding.problem.task == "projection":
        what, found = "explained variance", summary.get("train_explained_variance", 0.0)
        chance = len(run["predictions"][0]) / encoding.sizes[0]
    elif encoding.problem.targets == "none":
        stored = np.array(trial.sample.data["inputs"]) > 0
        what = "share of bits recalled"
        found = np.mean(stored == (np.array(run["predictions"]) > 0))
        chance = np.mean(stored == (np.array(trial.sample.inputs) > 0))
    elif "train_accuracy" in summary:
        _, counts = np.unique(_patterns(loop).targets, axis=0, return_counts=True)
        what, found, chance = "accuracy", summary["train_accuracy"], counts.max() / counts.sum()
    else:
        what, found, chance = "R²", summary["train_r2"], 0.0
    if not found >= (needed := chance + GAIN * (best - chance)):
        raise Fault(
            f"its {what} was {found:.2f} after {loop.progress.epoch:,} epochs. Chance gives "
            f"{chance:.2f}, and it needs {needed:.2f}."
        )
    if not differing(trial.begin(None).state, loop.state):
        raise Fault("training did not change the state.")


def _random_reward(world: AnyWorld) -> float:
    rng = np.random.default_rng(0)

    def agent(carried: Floats | None, seen: Floats) -> tuple[Floats, Floats]:
        return seen, rng.uniform(-1, 1, world.sizes[1]).astype(np.float32)

    return sum(moment.reward for _ in range(40) for moment in world.episode(agent, rng)) / 40


def unusual(trial: Trial) -> None:
    """A whole run works on data of an unusual shape."""
    try:
        _survives(trial, EPOCHS)
    except BadInput:
        return  # A clear refusal is a right answer to data that a rule cannot use.


def _survives(trial: Trial, epochs: int) -> None:
    training, _ = trial.whole_run(epochs)
    loop, units = training.loop, training.plan.data.sizes[1]
    if isinstance(loop.data, World):
        if not np.isfinite(outputs(loop.rule, loop.state, loop.data)["actions"]).all():
            raise Fault("some actions are not finite.")
        return
    data = _patterns(loop)
    prediction: Prediction = predicted(loop.rule, loop.state, data)
    shape = np.shape(prediction.outputs)
    if units not in (0, shape[1]):
        raise Fault(f"the outputs have the shape {shape}, not {(len(data), units)}.")
    if np.isnan(prediction.outputs).any():
        raise Fault("some outputs are NaN.")


def _question(loop: Loop) -> State:
    """Call all that must only read."""
    found = outputs(loop.rule, loop.state, loop.data)
    loop.rule.loss(loop.state, loop.data)
    loop.rule.review(loop.state, loop.data)
    return found


def _patterns(loop: Loop) -> Patterns | Sequences:
    assert isinstance(loop.data, Patterns | Sequences)
    return loop.data


def _sizes(loop: Loop) -> tuple[int, int]:
    data = loop.data
    return (
        (data.inputs.shape[1], data.targets.shape[1]) if isinstance(data, Patterns) else data.sizes
    )


def _chosen(data: Patterns | Sequences, places: list[int]) -> tuple[Patterns | Sequences, Any]:
    """These patterns or sequences, and the rows that they had."""
    if isinstance(data, Patterns):
        return Patterns(data.inputs[places], data.targets[places]), places
    spans = [np.arange(*span) for span in pairwise(data.starts)]
    rows = np.concatenate([spans[at] for at in places])
    starts = np.cumsum([0, *(len(spans[at]) for at in places)])
    return Sequences(data.inputs[rows], data.targets[rows], starts, data.sizes), rows
