"""Elman's network against finite differences of its equations, and on his two tasks."""

from itertools import pairwise

import numpy as np
import pytest

import hebblab
from hebblab.plugin import Problem, Sequences
from hebblab.plugins.elman import Elman
from support import learning
from support.learning import FUNCTIONS, assert_close, started

KINDS = {"symbols": Problem("sequence", "classes"), "vectors": Problem("sequence", "values")}


def sequences(kind, lengths, sizes=(3, 4)):
    rng, starts = np.random.default_rng(0), np.cumsum([0, *lengths])
    if kind == "symbols":
        streams = (rng.integers(size, size=starts[-1], dtype=np.int32) for size in sizes)
    else:
        streams = (rng.normal(size=(starts[-1], size)).astype(np.float32) for size in sizes)
    return Sequences(*streams, starts, sizes)


def rows(stream, size):
    return np.eye(size)[stream] if stream.ndim == 1 else stream.astype(float)


def unroll(p, w, context, inputs):
    """The outputs at each step, and the last hidden activation."""
    outputs = []
    for x in inputs:
        context = FUNCTIONS[p.activation](w["W_in"] @ x + w["W_context"] @ context + w["b_hidden"])
        outputs.append(FUNCTIONS[p.output_activation](w["W_out"] @ context + w["b_out"]))
    return np.array(outputs), context


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bptt", [1, 3, 50])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"activation": "logistic", "weight_decay": 0.2},
        {"activation": "gaussian", "bias": False},
        {"momentum": 0.6, "weight_decay": 0.2},
    ],
    ids=str,
)
def test_each_window_descends_its_finite_difference_gradient(kind, bptt, options):
    data = sequences(kind, [7, 1, 4])
    rule, state, w = started(
        Elman, KINDS[kind], data, hidden=5, bptt=bptt, learning_rate=0.05, **options
    )
    p, x, t = rule.params, rows(data.inputs, 3), rows(data.targets, 4)
    losses, change = learning.train(rule, state, data, 2), dict.fromkeys(w, 0)
    for epoch in range(2):
        total = 0
        for s in learning.order(epoch, 3):
            context, end = FUNCTIONS[p.activation](np.zeros(5)), data.starts[s + 1]
            for first in range(data.starts[s], end, bptt):
                span = slice(first, min(first + bptt, end))

                def loss(w, context=context, span=span):
                    a = unroll(p, w, context, x[span])[0]
                    return learning.summed_loss(p.loss, p.output_activation, a, t[span])

                total, gradient = total + loss(w), learning.finite_differences(loss, w)
                context = unroll(p, w, context, x[span])[1]
                keep = (1 - 0.05 * p.weight_decay) ** len(x[span])
                for name, g in gradient.items():
                    matrix = name.startswith("W")
                    step = (keep - 1) * matrix * w[name] - 0.05 * g * (matrix or p.bias)
                    change[name] = step + p.momentum * change[name]
                    w[name] = w[name] + change[name]
        assert losses[epoch] == pytest.approx(total / 12, 1e-4)
    assert_close(state, w)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bptt", [1, 3])
def test_a_rate_for_each_weight_follows_the_mean_gradient_of_all_windows(kind, bptt):
    data = sequences(kind, [7, 1, 4])
    options = {"adaptation": "delta_bar_delta", "learning_rate": 0.5, "weight_decay": 0.2}
    rule, state, w = started(Elman, KINDS[kind], data, hidden=5, bptt=bptt, **options)
    p, x, t, windows = rule.params, rows(data.inputs, 3), rows(data.targets, 4), []
    for start, end in pairwise(data.starts):
        for first in range(start, end, bptt):
            context = unroll(p, w, np.zeros(5), x[start:first])[1]
            windows.append((context, slice(first, min(first + bptt, end))))

    def loss(w):
        a = np.vstack([unroll(p, w, context, x[span])[0] for context, span in windows])
        penalty = sum(np.square(w[name]).sum() for name in w if name.startswith("W"))
        return learning.summed_loss(p.loss, p.output_activation, a, t) / 12 + 0.1 * penalty

    gradient = learning.finite_differences(loss, w)
    learning.train(rule, state, data, 1)
    assert_close(state, {name: w[name] - 0.5 * gradient[name] for name in w})


@pytest.mark.parametrize(
    "params", [{"adaptation": "rprop", "bptt": 20}, {"momentum": 0.9}], ids=str
)
def test_its_options_learn_a_cycle_that_needs_memory(params):
    data = {"sequences": [list("aabaac" * 10)]}
    run = hebblab.train({"rule": "elman", "params": params, "data": data, "seed": 0})
    assert run.summary["train_accuracy"] > 0.95


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bptt", [1, 150])
def test_wide_networks_descend_the_gradient_along_a_random_direction(kind, bptt):
    data = sequences(kind, [bptt], (19, 37))
    params = {"hidden": 150, "bptt": bptt, "learning_rate": 1, "activation": "logistic"}
    rule, state, w = started(Elman, KINDS[kind], data, **params)
    p, rng = rule.params, np.random.default_rng(0)
    learning.train(rule, state, data, 1)
    for name, array in w.items():
        direction = rng.normal(size=array.shape)

        def loss(along, name=name, direction=direction):
            moved = w | {name: w[name] + along["k"] * direction}
            a = unroll(p, moved, np.full(150, 0.5), rows(data.inputs, 19))[0]
            return learning.summed_loss(p.loss, p.output_activation, a, rows(data.targets, 37))

        slope = learning.finite_differences(loss, {"k": np.zeros(1)})["k"][0]
        assert np.sum((array - state[name]) * direction) == pytest.approx(slope, 1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_predicting_stepping_and_the_loss_agree_with_the_equations(kind):
    data = sequences(kind, [5, 1, 3], (19, 21))
    rule, state, w = started(Elman, KINDS[kind], data, hidden=37, activation="logistic")
    p, x = rule.params, rows(data.inputs, 19)
    parts = [unroll(p, w, np.full(37, 0.5), x[a:b]) for a, b in pairwise(data.starts)]
    outputs, prediction = np.vstack([part[0] for part in parts]), rule.predict(state, data)
    np.testing.assert_allclose(prediction.outputs, outputs, atol=1e-5)
    np.testing.assert_array_equal(prediction.winners, outputs.argmax(1))
    loss = learning.summed_loss(p.loss, p.output_activation, outputs, rows(data.targets, 21))
    assert rule.loss(state, data) == pytest.approx(loss / 9, 1e-5)
    carried = None
    for row, expected in zip(x[:5], outputs, strict=False):
        carried, output = rule.step(state, carried, row.astype(np.float32))
        np.testing.assert_allclose(output, expected, atol=1e-5)
    np.testing.assert_allclose(carried, parts[0][1], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bptt", [1, 4])
def test_grouping_of_epochs_is_invisible(kind, bptt):
    data, params = sequences(kind, [9, 2, 6]), {"hidden": 115, "bptt": bptt, "weight_decay": 0.01}
    learning.assert_grouping_is_invisible(Elman, KINDS[kind], data, **params)


@pytest.mark.parametrize("seed", range(3))
def test_defaults_learn_the_predictable_bits_of_temporal_xor(seed):
    pairs = np.random.default_rng(0).integers(2, size=(1000, 2))
    bits = np.column_stack([pairs, pairs[:, 0] ^ pairs[:, 1]]).ravel().tolist()
    result = hebblab.train({"rule": "elman", "data": {"sequences": [bits]}, "seed": seed})
    right = np.equal(result.predict([bits])["predictions"][0][:-1], bits[1:])
    assert right[1::3].mean() > 0.9
    assert right[0::3].mean() < 0.65


def test_defaults_learn_a_sequence_that_needs_memory():
    text = list("abacabacabac")
    result = hebblab.train({"rule": "elman", "data": {"sequences": [text]}, "seed": 0})
    assert result.predict([text[:-1]])["predictions"] == [text[1:]]


def test_defaults_predict_a_sine_wave():
    wave = np.sin(np.arange(200) / 3)[:, None].tolist()
    result = hebblab.train({"rule": "elman", "data": {"sequences": [wave]}, "seed": 0})
    assert result.summary["train_mse"] < 0.002


def test_defaults_learn_the_grammar_of_elmans_sentences():
    spec = {"rule": "elman", "data": {"dataset": "elman_sentences"}, "epochs": 6, "seed": 0}
    result = hebblab.train(spec)
    after = result.predict([["woman", "eat"], ["dragon", "smash"]])["predictions"]
    assert after[0][1] in ("cookie", "bread", "sandwich")
    assert after[1][1] in ("glass", "plate")
