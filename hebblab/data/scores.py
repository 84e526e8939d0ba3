"""Scoring a rule's predictions on one part of the data, in the user's own classes and units."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hebblab.data.encoding import Encoding
from hebblab.data.parts import Part
from hebblab.plugin import Patterns, Prediction, Sequences

Predict = Callable[[Patterns | Sequences], Prediction]

CONFUSION_CLASSES = 100
_FEWEST_ROWS, _MOST_ROWS = 64, 16_384
_BLOCK_OUTPUTS = 1 << 21


def score(encoding: Encoding, part: Part, predict: Predict) -> dict[str, float]:
    """Those of `accuracy`, `mse`, `r2`, `quantization_error`, `purity`, `reconstruction_error` and
    `explained_variance` that apply."""
    blocks = in_blocks(part.data, predict)
    if encoding.problem.task == "clustering":
        return _clustering(encoding, part, blocks)
    if encoding.problem.task == "projection":
        return _projection(part, blocks)
    if part.values is not None:
        with np.errstate(all="ignore"):
            return _numbers(encoding, part, blocks)
    right = 0
    for rows, prediction in blocks:
        if encoding.problem.task == "memory":
            right += _all_right(encoding, prediction, part.data.inputs[rows])
        else:
            assert part.classes is not None
            right += int(np.count_nonzero(encoding.winners(prediction) == part.classes[rows]))
    return {"accuracy": right / len(part.data)}


def confusion(encoding: Encoding, part: Part, predict: Predict) -> dict[str, Any] | None:
    """`counts[i][j]` rows of class `labels[i]` were taken for `labels[j]`.

    Classes unseen in training come last. A row whose outputs are not numbers is in no column.
    """
    if encoding.problem.targets != "classes" or encoding.classes is None or part.classes is None:
        return None
    labels = [*encoding.classes.labels, *part.unseen]
    if len(labels) > CONFUSION_CLASSES:
        return None
    counts = np.zeros((len(labels), len(labels) + 1), np.int64)
    for rows, prediction in in_blocks(part.data, predict):
        np.add.at(counts, (part.classes[rows], encoding.winners(prediction)), 1)
    return {"labels": labels, "counts": counts[:, :-1].tolist()}


def in_blocks(data: Patterns | Sequences, predict: Predict) -> Iterator[tuple[slice, Prediction]]:
    """Predictions for a block of rows, or of whole sequences, at a time.

    The first block is small, because only a prediction tells how many outputs a row has.
    """
    first, step = 0, _FEWEST_ROWS
    while first < len(data):
        block: Patterns | Sequences
        if isinstance(data, Patterns):
            rows = slice(first, first + step)
            block = Patterns(data.inputs[rows], data.targets[rows])
        else:
            a, b = np.searchsorted(data.starts, [first, first + step], side="right") - 1
            starts = data.starts[a : max(b, a + 1) + 1]
            rows = slice(first, int(starts[-1]))
            block = Sequences(data.inputs[rows], data.targets[rows], starts - first, data.sizes)
        prediction = predict(block)
        yield rows, prediction
        first = rows.stop
        fitting = _BLOCK_OUTPUTS // max(1, prediction.outputs.shape[1])
        step = min(_MOST_ROWS, max(_FEWEST_ROWS, fitting))


def _all_right(encoding: Encoding, prediction: Prediction, truth: Any) -> int:
    """The number of rows in which every unit is on the right side."""
    outputs = prediction.outputs
    right = (encoding.switched_on(outputs) == encoding.switched_on(truth)) & ~np.isnan(outputs)
    return int(np.count_nonzero(right.all(axis=1)))


def _numbers(
    encoding: Encoding, part: Part, blocks: Iterator[tuple[slice, Prediction]]
) -> dict[str, float]:
    assert part.values is not None
    count, units = part.values.shape
    two_valued = encoding.problem.targets == "units"
    squares, right = np.zeros(units), 0
    for rows, prediction in blocks:
        errors = encoding.values(prediction.outputs) - part.values[rows]
        squares += (errors * errors).sum(axis=0)
        if two_valued:
            right += _all_right(encoding, prediction, part.values[rows])
    scores = {"mse": float(squares.sum()) / (count * units)}
    if two_valued:
        return {"accuracy": right / count} | scores
    varied = part.variances > 0
    if len(unexplained := squares[varied] / part.variances[varied]):
        scores["r2"] = 1 - float(unexplained.sum()) / (count * len(unexplained))
    return scores


def _projection(part: Part, blocks: Iterator[tuple[slice, Prediction]]) -> dict[str, float]:
    inputs, error, variance = part.data.inputs, 0.0, 0.0
    mean = inputs.mean(axis=0, dtype=np.float64)
    for rows, prediction in blocks:
        if "squared_error" not in prediction.details:
            return {}
        error += float(prediction.details["squared_error"].sum(dtype=np.float64))
        variance += float(np.square(inputs[rows] - mean).sum())
    explained = {"explained_variance": 1 - error / variance} if variance else {}
    return {"reconstruction_error": error / len(inputs)} | explained


def _clustering(
    encoding: Encoding, part: Part, blocks: Iterator[tuple[slice, Prediction]]
) -> dict[str, float]:
    distances, winners, scores = [], [], {}
    for _, prediction in blocks:
        if "distance" in prediction.details:
            distances.append(float(prediction.details["distance"].sum(dtype=np.float64)))
        if part.classes is not None:
            winners.append(encoding.winners(prediction))
    if distances:
        scores["quantization_error"] = sum(distances) / len(part.data)
    if part.classes is not None and (labelled := part.classes >= 0).any():
        units, classes = np.concatenate(winners)[labelled].astype(np.int64), part.classes[labelled]
        kinds = int(classes.max()) + 1
        pairs, counts = np.unique((units * kinds + classes)[units >= 0], return_counts=True)
        commonest = np.zeros(int(units.max()) + 1, np.int64)
        np.maximum.at(commonest, pairs // kinds, counts)
        scores["purity"] = int(commonest.sum()) / len(units)
    return scores
