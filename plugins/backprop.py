"""Backpropagation through a layered network, a pattern or a batch at a time.

A unit's delta is −∂loss/∂net. Each kernel trains one epoch for each entry of `losses`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, activations, algebra, kernel, primitive

from . import descent, layered, sparse_inputs
from .layered import Activity, Network, halves, layer, rows


class Lesson(NamedTuple):
    """What is learnt, and how."""

    inputs: Floats
    targets: Floats
    order: algebra.Places
    loss: activations.Loss
    course: descent.Course
    losses: NDArray[np.float64]


class Memory(NamedTuple):
    """Packed like the weights: the last change or Adam's mean, and Adam's mean square if any."""

    velocity: Floats
    square: Floats


@primitive(inline=True)
def _learn_pattern(
    net: Network,
    velocity: Floats,
    activity: Activity,
    lesson: Lesson,
    pattern: int,
    step: algebra.Step,
    lowest: int,
) -> float:
    """Learn a pattern, and give its loss. Matrices below layer `lowest` are the caller's job."""
    for k in range(1, net.depth + 1):
        here = rows(net, activity, k, 1)
        if k >= lowest:
            W, b = layer(net, net.weights, k)
            algebra.vecmat(here.nets, b, rows(net, activity, k - 1, 1).outputs, W)
        f = net.output if k == net.depth else net.hidden
        activations.apply_to_layer(f, here.nets, here.outputs, layered.units(net, k))
    n, a, deltas = rows(net, activity, net.depth, 1)
    loss = activations.judge(net.output, lesson.loss, n, a, lesson.targets[pattern], deltas)
    k = net.depth
    while k >= lowest:
        W, below = layer(net, net.weights, k)[0], rows(net, activity, k - 1, 1)
        if k > 1:
            algebra.matvec(below.deltas, W, deltas[0])
            activations.times_slope(net.hidden, below.nets, below.outputs, below.deltas)
        algebra.add_outer_with_momentum(W, layer(net, velocity, k)[0], step, below.outputs, deltas)
        k, deltas = k - 1, below.deltas
    if lesson.course.bias:
        biases, last = halves(net, net.weights)[1], halves(net, velocity)[1]
        algebra.momentum_step(biases, last, _spared(step), activity.deltas, 1)
    return loss


@primitive(inline=True)
def _spared(step: algebra.Step) -> algebra.Step:
    return algebra.Step(step.rate, 0.0, step.momentum)


@kernel
def by_pattern(
    net: Network, velocity: Floats, activity: Activity, lesson: Lesson, idle: sparse_inputs.Idle
) -> None:
    """Gradient descent after every pattern. Inputs are sparse if there is an `idle` record."""
    for epoch in range(len(lesson.losses)):
        step = descent.begin_epoch(lesson.course, epoch, lesson.order)
        lesson.losses[epoch] = _pattern_epoch(net, velocity, activity, lesson, idle, step)


@primitive(inline=True)
def _pattern_epoch(
    net: Network,
    velocity: Floats,
    activity: Activity,
    lesson: Lesson,
    idle: sparse_inputs.Idle,
    step: algebra.Step,
) -> float:
    (W, b), V = layer(net, net.weights, 1), layer(net, velocity, 1)[0]
    first, order, sparse, loss = rows(net, activity, 1, 1), lesson.order, len(idle.values) > 0, 0.0
    for position, p in enumerate(order):
        algebra.prefetch(lesson.inputs, lesson.targets, order, position)
        x = algebra.nonzeros(idle.values, idle.places, lesson.inputs[p, : len(idle.values)])
        if sparse:
            sparse_inputs.net_input(first.nets, x, W, b, V, step, idle, position)
        else:
            algebra.copy(rows(net, activity, 0, 1).outputs, lesson.inputs[p])
        loss += _learn_pattern(net, velocity, activity, lesson, p, step, 2 if sparse else 1)
        if sparse:
            sparse_inputs.learn(W, V, step, x, first.deltas, idle)
    if sparse:
        sparse_inputs.catch_up(W, V, step, idle, len(order))
    return loss / len(order)


@kernel
def by_batch(
    net: Network,
    memory: Memory,
    activity: Activity,
    lesson: Lesson,
    batch: int,
    downhill: Floats,
    lists: sparse_inputs.Lists,
) -> None:
    """Gradient descent or Adam after every batch. Inputs are sparse if there are `lists`."""
    count = len(lesson.order)
    for epoch in range(len(lesson.losses)):
        step, loss = descent.begin_epoch(lesson.course, epoch, lesson.order), 0.0
        updates = (lesson.course.first + epoch) * ((count + batch - 1) // batch)
        for start in range(0, count, batch):
            end = min(start + batch, count)
            for first in range(start, end, layered.CHUNK):
                chunk = first, min(layered.CHUNK, end - first)
                loss += _present(net, activity, lesson, chunk, lists)
                _backward(net, activity, chunk[1], downhill, 1.0 * (first > start), lists)
            updates += 1
            split = net.first_bias
            descend(net.weights, split, memory, downhill, lesson, step, end - start, updates)
        lesson.losses[epoch] = loss / count


@primitive(inline=True)
def descend(
    weights: Floats,
    first_bias: int,
    memory: Memory,
    downhill: Floats,
    lesson: Lesson,
    step: algebra.Step,
    patterns: int,
    updates: int,
) -> None:
    """Make update number `updates`, from 1, to packed matrices and the biases that follow them."""
    for half in range(1 + lesson.course.bias):
        at, shape = (first_bias, (len(weights) - first_bias,)) if half else (0, (first_bias,))
        w, g = algebra.window(weights, at, shape), algebra.window(downhill, at, shape)
        v, size = algebra.window(memory.velocity, at, shape), _spared(step) if half else step
        if len(memory.square):
            square = algebra.window(memory.square, at, shape)
            algebra.adam_step(w, v, square, size, g, patterns, updates)
        else:
            algebra.momentum_step(w, v, size, g, patterns)


@primitive(inline=True)
def _present(
    net: Network,
    activity: Activity,
    lesson: Lesson,
    chunk: tuple[int, int],
    lists: sparse_inputs.Lists,
) -> float:
    """Pass a chunk of patterns forward, set the outputs' deltas, and sum the losses."""
    (first, patterns), order, sparse = chunk, lesson.order, len(lists.values) > 0
    (W, b), nets = layer(net, net.weights, 1), rows(net, activity, 1, patterns).nets
    for p in range(patterns):
        algebra.prefetch(lesson.inputs, lesson.targets, order, first + p)
        x = lesson.inputs[order[first + p]]
        if sparse:
            sparse_inputs.add_pattern(lists, p, x)
            algebra.copy(nets[p], b)
        else:
            algebra.copy(rows(net, activity, 0, patterns).outputs[p], x)
    if sparse:
        algebra.sparse_matmul(nets, lists.chunk, W)
    layered.forward(net, activity, patterns, sparse)
    (n, a, deltas), loss = rows(net, activity, net.depth, patterns), 0.0
    for p in range(patterns):
        t = lesson.targets[order[first + p]]
        loss += activations.judge(net.output, lesson.loss, n[p], a[p], t, deltas[p])
    return loss


@primitive(inline=True)
def _backward(
    net: Network,
    activity: Activity,
    patterns: int,
    downhill: Floats,
    keep: float,
    lists: sparse_inputs.Lists,
) -> None:
    """Pass the deltas down, and set downhill = keep × downhill − the chunk's gradient."""
    for k in range(net.depth, 0, -1):
        deltas, below = (
            rows(net, activity, k, patterns).deltas,
            rows(net, activity, k - 1, patterns),
        )
        G, g = layer(net, downhill, k)
        algebra.add_rows(g, keep, deltas)
        if k == 1 and len(lists.values):
            algebra.sparse_flipped_matmul(G, keep, lists.chunk, deltas)
        else:
            algebra.matmul(G, keep, below.outputs, deltas, patterns, True, False)
        if k > 1:
            W = layer(net, net.weights, k)[0]
            algebra.matmul(below.deltas, 0.0, deltas, W, layered.units(net, k), False, True)
            activations.times_slope(net.hidden, below.nets, below.outputs, below.deltas)
