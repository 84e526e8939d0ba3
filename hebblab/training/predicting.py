"""Using a trained network: from the user's rows to answers in the user's terms."""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from pydantic import Field

from hebblab.data.batches import Batch, predict_table, read_inputs
from hebblab.data.encoding import Encoding
from hebblab.errors import BadInput, Conflict, TooLarge, listing
from hebblab.plugin import (
    AnyRule,
    Patterns,
    Prediction,
    ReadOptions,
    Sequences,
    State,
    chance,
    limits,
)
from hebblab.registry import Registry
from hebblab.training.checkpoint import Checkpoint
from hebblab.validation import Input, parse

MOST_OUTPUTS = 20_000_000


class Question(Input):
    """Inputs to put to a trained network."""

    inputs: list[Any] = Field(min_length=1)
    """Rows, as lists or as objects by column name. For a sequence rule, sequences. For a run
    that reads `letters`, words. For a run in a world, episodes: lists of rows of observations."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Changes to those of the rule's settings that affect only predicting."""
    generate: int = Field(default=0, ge=0, le=10_000)
    """Continue each sequence by this many steps, feeding the network its own output."""
    seed: int | None = Field(default=None, ge=0, lt=2**53)
    """With a seed, generated symbols are sampled. Without, each is the likeliest."""
    backward: bool = False
    """For a memory of pairs: the rows are cues for targets, and the inputs are recalled."""


def predicted(
    rule: AnyRule, state: State, data: Patterns | Sequences, backward: bool = False
) -> Prediction:
    result = (rule.predict_backward if backward else rule.predict)(state, data)
    prediction = result if isinstance(result, Prediction) else Prediction(result)
    shape: tuple[int, ...] = getattr(prediction.outputs, "shape", ())
    if len(shape) != 2 or shape[0] != len(data):
        got = f"the shape {shape}" if shape else type(prediction.outputs).__name__
        raise TypeError(
            f"{type(rule).__name__}.predict must give an array with a row for each of its "
            f"{len(data):,} inputs and a column for each output unit, but gave {got}"
        )
    return prediction


def rule_to_predict(registry: Registry, trained: Checkpoint, params: dict[str, Any]) -> AnyRule:
    header = trained.header
    if header.progress.stop_reason == "diverged" and not header.progress.best_epoch:
        raise Conflict("This run diverged, so its weights predict nothing. See its notices.")
    if header.rule not in registry.rules:
        raise Conflict(
            f"Predicting needs the rule {header.rule!r}, which is not installed here. Install its "
            "plugin. The run's weights and metrics can be had without it."
        )
    kind = registry[header.rule].rule
    if fixed := params.keys() - kind.predict_params:
        free = listing(kind.predict_params) or "none of its settings"
        raise BadInput(f"params.{min(fixed)}", f"when predicting, {kind.name} can change {free}.")
    return kind(parse(kind.Params, header.params | params, "params"), header.encoding.problem)


def answer_file(
    registry: Registry, trained: Checkpoint, filename: str, content: bytes, options: ReadOptions
) -> Batch:
    """Predict for each row of a file."""
    rule, encoding = rule_to_predict(registry, trained, {}), trained.header.encoding
    if encoding.problem.task == "control":
        raise BadInput("file", "this run acts in a world. Send episodes of observations as JSON.")
    table = read_inputs(encoding, filename, content, options, registry.readers)
    with np.errstate(all="ignore"):
        return predict_table(encoding, table, partial(predicted, rule, trained.served))


def answer(registry: Registry, trained: Checkpoint, question: Question) -> dict[str, Any]:
    """Predict with the stored weights and the stored encoding."""
    encoding, words = trained.header.encoding, question.inputs
    series = encoding.source
    if not (series.letters and all(word and isinstance(word, str) for word in words)):
        return _answer(registry, trained, question)
    letters = sum(map(len, words)) * len(series.offsets)
    limits.check("inputs", letters, "letters", limits.INLINE_VALUES, "Send fewer words.")
    rows = [row for word in words for row in series.windows(word)] if series.window else None
    spelt = question.model_copy(update={"inputs": rows or [*map(list, words)]})
    result = _answer(registry, trained, spelt)
    if rows:
        spans = list(pairwise(accumulate(map(len, words), initial=0)))
        for name in ("predictions", "outputs"):
            result[name] = [result[name][start:end] for start, end in spans]
    for name in result.keys() & {"predictions", "generated"}:
        result[name] = [*map(encoding.joined, result[name])]
    return result


def _answer(registry: Registry, trained: Checkpoint, question: Question) -> dict[str, Any]:
    rule, encoding = rule_to_predict(registry, trained, question.params), trained.header.encoding
    if question.backward:
        if encoding.problem.task != "association":
            raise BadInput("backward", "only a memory of pairs recalls both ways. Leave it out.")
        encoding = encoding.backward()
    data, notices = encoding.encode(question.inputs)
    source = encoding.source
    if question.generate and encoding.series and source.features != source.targets:
        raise BadInput("generate", "this run's outputs are not its next inputs. Leave it out.")
    if question.generate and encoding.problem.task != "sequence":
        raise BadInput("generate", "only a run trained on sequences can generate. Leave it out.")
    steps = len(data) + question.generate * len(question.inputs)
    width = encoding.sizes[1] or max(rule.layers.values(), default=encoding.sizes[0])
    if steps * width > MOST_OUTPUTS:
        raise TooLarge("inputs", f"would give over {MOST_OUTPUTS:,} outputs. Send fewer at a time.")
    with np.errstate(all="ignore"):
        prediction = predicted(rule, trained.served, data, question.backward)
        predictions, outputs = encoding.decode(data, prediction)
        result = {
            "predictions": predictions,
            "outputs": outputs,
            "details": {name: values.tolist() for name, values in prediction.details.items()},
            "notices": [*notices, *prediction.notices],
        }
        if question.generate:
            seed = question.seed
            rng = None if seed is None else chance.generator(seed, chance.Purpose.NOISE)
            result["generated"] = [
                _continuation(rule, trained.served, encoding, prompt, question.generate, rng)
                for prompt in question.inputs
            ]
    return result


def _continuation(
    rule: AnyRule,
    state: State,
    encoding: Encoding,
    prompt: list[Any],
    steps: int,
    rng: np.random.Generator | None,
) -> list[Any]:
    items, carried = list(prompt), None
    for position in range(len(prompt) + steps - 1):
        carried, outputs = rule.step(state, carried, encoding.unit_row(items[position]))
        if position == len(items) - 1:
            items.append(encoding.next_item(outputs, rng))
    return items[len(prompt) :]
