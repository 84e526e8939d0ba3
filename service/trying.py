"""Trying an input on a run's network from a page, in one of the pool's processes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from hebblab.data.features import Category
from hebblab.errors import BadInput, NotFound
from hebblab.figures import catalogue
from hebblab.figures.scene import RunScene
from hebblab.schemas import cells, literal
from hebblab.store.reading import Reader
from hebblab.training.predicting import Question, answer

_FIELDS, _PIXELS, _EXAMPLES, _OUTPUTS, _SWEEPS = 40, 4096, 26, 10, 12

Kind = Literal["picture", "fields", "symbols", "word", "row", "steps"]


@dataclass(frozen=True)
class Pad:
    """How to offer a run's inputs."""

    kind: Kind
    start: Any
    """A picture's pixels; the name, labels and first value of each field; or else a text."""
    shape: list[int] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)
    """A picture's blank and inked values."""
    examples: dict[str, list[float]] = field(default_factory=dict)
    memory: bool = False
    generates: bool = False


def overview(reader: Reader, run_id: str) -> tuple[list[dict[str, Any]], Pad | None]:
    """The run's figures, and its inputs if it can be tried."""
    scene = RunScene(reader.subject(run_id))
    usable = catalogue.has_network(scene) and scene.encoding.problem.task != "control"
    return catalogue.listed(scene.subject), _pad(scene) if usable else None


def _kind(scene: RunScene) -> Kind:
    encoding = scene.encoding
    if encoding.source.letters:
        return "word"
    if encoding.problem.task == "sequence":
        return "symbols" if encoding.symbolic else "steps"
    numbers = not any(isinstance(one, Category) for one in encoding.features)
    flat = len(scene.picture) == 2 if scene.picture else encoding.problem.task == "memory"
    if numbers and flat and encoding.sizes[0] <= (_PIXELS if scene.picture else 64):
        return "picture"
    return "fields" if len(encoding.features) <= _FIELDS else "row"


def _examples(scene: RunScene) -> dict[str, list[float]]:
    """The first training row of each class, if the person who asks may see the rows."""
    with suppress(NotFound):
        rows = scene.train
        labels = rows.labels or [f"pattern {n + 1}" for n in range(len(rows.data))]
        first = {label: at for at, label in reversed(list(enumerate(labels)))}
        firsts = [first[name] for name in scene.classes if name in first] or sorted(first.values())
        values = scene.inputs.unscaled(rows.data.inputs[firsts[:_EXAMPLES]]).tolist()
        return {
            labels[at]: [float(f"{round(value, 6):.6g}") for value in row]
            for at, row in zip(firsts, values, strict=False)
        }
    return {}


def _pad(scene: RunScene) -> Pad:
    encoding, kind = scene.encoding, _kind(scene)
    source, names = encoding.source, scene.inputs.names
    if kind in ("word", "symbols", "steps"):
        symbols = map(str, getattr(encoding.features[0], "labels", ()))
        first = next((one for one in symbols if one.split() == [one]), "") * (kind == "symbols")
        generates = encoding.symbolic or (kind == "steps" and source.features == source.targets)
        text = " ".join("0" * len(encoding.features)) if kind == "steps" else first
        return Pad(kind, text, generates=generates and kind != "word")
    examples = _examples(scene)
    row = next(iter(examples.values()), [float((encoding.bits or [0])[0])] * len(names))
    if kind == "picture":
        known = np.array([*examples.values(), row])
        levels = list(map(float, encoding.bits or (known.min(), max(known.max(), known.min() + 1))))
        shape, memory = list(scene.picture or [1, len(row)]), encoding.problem.task == "memory"
        if memory and examples:  # so that there is something to recall
            flipped = np.random.default_rng(0).random(len(row)) < 0.15
            row = np.where(flipped, sum(levels) - np.array(row), row).tolist()
        return Pad(kind, row, shape, levels, examples, memory)
    starts, inputs = accumulate((one.units for one in encoding.features), initial=0), []
    for one, at in zip(encoding.features, starts, strict=False):
        if isinstance(one, Category):
            labels = [*map(str, one.labels)]
            inputs.append((one.name, labels, labels[np.argmax(row[at : at + one.units])]))
        else:
            inputs.append((one.name, [], f"{row[at]:g}"))
    return Pad(kind, inputs if kind == "fields" else ", ".join(text for *_, text in inputs))


def _input(scene: RunScene, typed: Mapping[str, str]) -> Any:
    kind, text, features = _kind(scene), typed.get("text", "").strip(), scene.encoding.features
    if kind == "fields":
        texts = [typed.get(f"input.{at}", "") for at in range(len(features))]
        return [
            (text if isinstance(one, Category) else literal(text)) if text else None
            for one, text in zip(features, texts, strict=True)
        ]
    if not text:
        raise BadInput("inputs", "there is nothing to try yet. Type something.")
    if kind == "symbols":
        return text.split()
    if kind == "steps":
        return [cells(line) for line in text.splitlines() if line.strip()]
    if kind == "row" and "," in text:
        return [literal(cell.strip()) for cell in text.split(",")]
    return text if kind == "word" else cells(text) if kind == "row" else literal(text)


def tried(reader: Reader, run_id: str, typed: Mapping[str, str]) -> dict[str, Any]:
    """The network's answer to what was typed or drawn, as a page shows it."""
    scene = RunScene(reader.subject(run_id))
    kind, given, task = _kind(scene), _input(scene, typed), scene.encoding.problem.task

    def ask(**more: Any) -> dict[str, Any]:
        question = Question.model_validate({"inputs": [given], **more})
        return answer(scene.subject.registry, scene.subject.checkpoint, question)

    result = ask(generate=literal(typed.get("generate") or "0"))
    [prediction], [outputs] = result["predictions"], result["outputs"]
    shown: dict[str, Any] = {"notices": result["notices"]}
    if kind == "picture" and task == "memory":
        frames = [("cue", given, None)]
        if "max_sweeps" in scene.rule.predict_params and "sweeps" in result["details"]:
            for sweep in range(1, min(result["details"]["sweeps"][0], _SWEEPS)):
                frames.append(_frame(f"sweep {sweep}", ask(params={"max_sweeps": sweep})))
        pad = _pad(scene)
        frames.append(_frame("recalled", result))
        return shown | {"frames": frames, "pad": pad, "answer": _nearest(prediction, pad)}
    if kind in ("symbols", "steps"):
        prediction, outputs = prediction[-1], outputs[-1]
    if "generated" in result:
        shown["generated"] = _written(result["generated"][0])
    names = scene.outputs.names if kind != "word" else ()
    if len(names) == len(outputs) and scene.encoding.problem.targets != "values":
        pairs = list(zip(names, outputs, strict=True))
        strongest = sorted(pairs, key=lambda pair: -pair[1])[:_OUTPUTS]
        shown["outputs"] = pairs if len(pairs) <= _OUTPUTS else strongest
    unit = task == "clustering" and prediction is not None
    return shown | {"answer": "unit " * unit + _written(prediction)}


def _frame(name: str, result: dict[str, Any]) -> tuple[str, Any, Any]:
    return name, result["predictions"][0], result["details"].get("energy", [None])[0]


def _nearest(recalled: list[float] | None, pad: Pad) -> str:
    if not (recalled and pad.examples):
        return "Recalled" if recalled else "no answer"
    wrong = {
        n: int((~np.isclose(row, recalled, atol=0.01)).sum()) for n, row in pad.examples.items()
    }
    name = min(wrong, key=wrong.__getitem__)
    return f"{name}, " + (f"with {wrong[name]:,} wrong" if wrong[name] else "exactly")


def _written(value: Any) -> str:
    if isinstance(value, list):
        return ("; " if value and isinstance(value[0], list) else " ").join(map(_written, value))
    if isinstance(value, float):
        return f"{value:.5g}"
    return "no answer" if value is None else str(value)
