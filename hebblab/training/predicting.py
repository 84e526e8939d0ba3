"""Using a trained network: from the user's rows to answers in the user's terms."""

from typing import Any

import numpy as np
from pydantic import Field

from hebblab.data.encoding import Encoding
from hebblab.errors import BadInput, Conflict, TooLarge, listing
from hebblab.plugin import AnyRule, Patterns, Prediction, Sequences, State, chance
from hebblab.registry import Registry
from hebblab.training.checkpoint import Checkpoint
from hebblab.validation import Input, parse

MOST_OUTPUTS = 20_000_000


class Question(Input):
    """Inputs to put to a trained network."""

    inputs: list[Any] = Field(min_length=1)
    """Rows, as lists or as objects by column name. For a sequence rule, sequences."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Changes to those of the rule's settings that affect only predicting."""
    generate: int = Field(default=0, ge=0, le=10_000)
    """Continue each sequence by this many steps, feeding the network its own output."""
    seed: int | None = Field(default=None, ge=0, lt=2**53)
    """With a seed, generated symbols are sampled. Without, each is the likeliest."""


def predicted(rule: AnyRule, state: State, data: Patterns | Sequences) -> Prediction:
    result = rule.predict(state, data)
    return result if isinstance(result, Prediction) else Prediction(result)


def answer(registry: Registry, trained: Checkpoint, question: Question) -> dict[str, Any]:
    """Predict with the stored weights and the stored encoding."""
    header, encoding = trained.header, trained.header.encoding
    if header.progress.stop_reason == "diverged" and not header.progress.best_epoch:
        raise Conflict("This run diverged, so its weights predict nothing. See its notices.")
    kind = registry[header.rule].rule
    if fixed := question.params.keys() - kind.predict_params:
        free = listing(kind.predict_params) or "none of its settings"
        raise BadInput(f"params.{min(fixed)}", f"when predicting, {kind.name} can change {free}.")
    rule = kind(parse(kind.Params, header.params | question.params, "params"), encoding.problem)
    data, notices = encoding.encode(question.inputs)
    if question.generate and not isinstance(data, Sequences):
        raise BadInput("generate", "only a run trained on sequences can generate. Leave it out.")
    steps = len(data) + question.generate * len(question.inputs)
    width = encoding.sizes[1] or max(rule.layers.values(), default=encoding.sizes[0])
    if steps * width > MOST_OUTPUTS:
        raise TooLarge("inputs", f"would give over {MOST_OUTPUTS:,} outputs. Send fewer at a time.")
    with np.errstate(all="ignore"):
        prediction = predicted(rule, trained.served, data)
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
