"""The kernels of Elman's network. Matrices are padded, with a row for each sending unit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, activations, algebra, kernel, primitive

from . import descent


class Network(NamedTuple):
    """`rest` is the context with which every sequence starts."""

    W_in: Floats
    W_context: Floats
    b_hidden: Floats
    W_out: Floats
    b_out: Floats
    rest: Floats
    hidden: activations.Transfer
    output: activations.Transfer
    loss: activations.Loss


class Stream(NamedTuple):
    """Inputs or targets for every step: `symbols`, or else `values`, which may have no rows."""

    symbols: algebra.Places
    values: Floats


class Steps(NamedTuple):
    """Padded room for a window of steps. Step i takes `states[i]` to `states[i + 1]`."""

    states: Floats
    nets: Floats
    deltas: Floats
    output_nets: Floats
    outputs: Floats
    output_deltas: Floats
    target: Floats
    """A row of zeros, with no padding, in which a symbol's unit is turned on."""


class Lesson(NamedTuple):
    """What is learnt, and how. `order` has an entry for each sequence, `losses` for each epoch."""

    inputs: Stream
    targets: Stream
    starts: NDArray[np.int64]
    order: algebra.Places
    course: descent.Course
    losses: NDArray[np.float64]


@primitive(inline=True)
def _drive(net: Network, inputs: Stream, t: int, nets: Floats) -> None:
    """nets = W_in x + b_hidden."""
    if len(inputs.symbols):
        algebra.copy(nets, net.b_hidden)
        algebra.add_scaled(nets, 1.0, net.W_in[inputs.symbols[t]])
    else:
        algebra.vecmat(nets, net.b_hidden, inputs.values[t], net.W_in)


@primitive(inline=True)
def _advance(net: Network, inputs: Stream, t: int, steps: Steps, i: int) -> None:
    """From the context of step i to its hidden activation."""
    _drive(net, inputs, t, steps.nets[i])
    algebra.vecmat(steps.nets[i], steps.nets[i], steps.states[i], net.W_context)
    activations.apply(net.hidden, steps.nets[i], steps.states[i + 1])


@primitive(inline=True)
def _emit(net: Network, steps: Steps, state: Floats) -> None:
    """From a hidden activation to the first row of outputs."""
    algebra.vecmat(steps.output_nets, net.b_out, state, net.W_out)
    activations.apply_to_layer(net.output, steps.output_nets, steps.outputs, len(steps.target))


@primitive(inline=True)
def _judge(net: Network, targets: Stream, t: int, steps: Steps, i: int) -> float:
    """The loss of step i. It sets the outputs' deltas."""
    symbolic = len(targets.symbols) > 0
    if symbolic:
        steps.target[targets.symbols[t]] = 1.0
    target = algebra.window(steps.target, 0, steps.target.shape)
    if not symbolic:
        target = algebra.window(targets.values, (t, 0), steps.target.shape)
    n, a, deltas = steps.output_nets[i], steps.outputs[i], steps.output_deltas[i]
    loss = activations.judge(net.output, net.loss, n, a, target, deltas)
    if symbolic:
        steps.target[targets.symbols[t]] = 0.0
    return loss


@primitive(inline=True)
def _learn_drive(net: Network, lesson: Lesson, t: int, rate: float, steps: Steps, i: int) -> None:
    """Change W_in and the biases by step i's share."""
    inputs, deltas = lesson.inputs, steps.deltas[i]
    if len(inputs.symbols):
        algebra.add_scaled(net.W_in[inputs.symbols[t]], rate, deltas)
    else:
        algebra.add_outer(net.W_in, algebra.Step(rate, 0.0, 0.0), inputs.values[t], deltas)
    if lesson.course.bias:
        algebra.add_scaled(net.b_hidden, rate, deltas)
        algebra.add_scaled(net.b_out, rate, steps.output_deltas[i])


@kernel
def by_step(net: Network, steps: Steps, lesson: Lesson) -> None:
    """Elman's rule: learn after every step, with the context as one more input."""
    nets, deltas, still = steps.nets[0], steps.deltas[0], algebra.Step(0.0, 0.0, 0.0)
    for epoch in range(len(lesson.losses)):
        step, loss = descent.begin_epoch(lesson.course, epoch, lesson.order), 0.0
        # A step's change to W_context is owed until the next step's pass over that large matrix.
        owed, before, now = still, 1, 0
        for s in lesson.order:
            algebra.copy(steps.states[now], net.rest)
            for t in range(lesson.starts[s], lesson.starts[s + 1]):
                earlier, context = steps.states[before], steps.states[now]
                _drive(net, lesson.inputs, t, nets)
                algebra.add_outer_then_vecmat(net.W_context, owed, earlier, deltas, nets, context)
                owed, before, now = step, now, before
                state = steps.states[now]
                activations.apply(net.hidden, nets, state)
                _emit(net, steps, state)
                loss += _judge(net, lesson.targets, t, steps, 0)
                algebra.matvec(deltas, net.W_out, steps.output_deltas[0])
                activations.times_slope(net.hidden, nets, state, deltas)
                algebra.add_outer(net.W_out, step, state, steps.output_deltas)
                if step.decay:
                    algebra.scale(net.W_in, 1.0 - step.decay)
                _learn_drive(net, lesson, t, step.rate, steps, 0)
        algebra.add_outer(net.W_context, owed, steps.states[before], deltas)
        lesson.losses[epoch] = loss / lesson.starts[-1]


@kernel
def by_window(net: Network, changed: Network, steps: Steps, lesson: Lesson) -> None:
    """Backpropagation through time: learn from the summed loss of each window of steps.

    `changed` is the network itself or, with momentum, holds its last change. With a momentum of 1,
    the changes are only added up there.
    """
    size = len(steps.nets)
    for epoch in range(len(lesson.losses)):
        step, loss = descent.begin_epoch(lesson.course, epoch, lesson.order), 0.0
        for s in lesson.order:
            algebra.copy(steps.states[0], net.rest)
            for first in range(lesson.starts[s], lesson.starts[s + 1], size):
                count = min(size, lesson.starts[s + 1] - first)
                loss += _learn_window(net, changed, steps, lesson, step, first, count)
                algebra.copy(steps.states[0], steps.states[count])
        lesson.losses[epoch] = loss / lesson.starts[-1]


@primitive(inline=True)
def _learn_window(
    net: Network,
    changed: Network,
    steps: Steps,
    lesson: Lesson,
    step: algebra.Step,
    first: int,
    count: int,
) -> float:
    hidden_shape, output_shape = (count, len(net.b_hidden)), (count, len(net.b_out))
    states = algebra.window(steps.states, (1, 0), hidden_shape)
    deltas = algebra.window(steps.deltas, 0, hidden_shape)
    output_nets = algebra.window(steps.output_nets, 0, output_shape)
    output_deltas = algebra.window(steps.output_deltas, 0, output_shape)
    units, outputs, loss = len(net.W_out), len(steps.target), 0.0
    for i in range(count):
        _advance(net, lesson.inputs, first + i, steps, i)
        algebra.copy(output_nets[i], net.b_out)
    algebra.matmul(output_nets, 1.0, states, net.W_out, units, False, False)
    activations.apply_to_layer(net.output, output_nets, steps.outputs, outputs)
    for i in range(count):
        loss += _judge(net, lesson.targets, first + i, steps, i)

    algebra.matmul(deltas, 0.0, output_deltas, net.W_out, outputs, False, True)
    for i in range(count - 1, -1, -1):
        if i < count - 1:
            later = steps.nets[i + 1]  # that step has no more need of its net inputs
            algebra.matvec(later, net.W_context, deltas[i + 1])
            algebra.add_scaled(deltas[i], 1.0, later)
        activations.times_slope(net.hidden, steps.nets[i], states[i], deltas[i])

    left = (1.0 - step.decay) ** count
    keep = step.momentum if step.momentum else left
    if keep != 1:
        algebra.scale(changed.W_in, keep)
    if step.momentum:
        algebra.scale(changed.b_hidden, keep)
        algebra.scale(changed.b_out, keep)
    for i in range(count):
        _learn_drive(changed, lesson, first + i, step.rate, steps, i)
    algebra.scale(deltas, step.rate)
    algebra.scale(output_deltas, step.rate)
    algebra.matmul(changed.W_context, keep, steps.states, deltas, count, True, False)
    algebra.matmul(changed.W_out, keep, states, output_deltas, count, True, False)
    if 0 < step.momentum < 1:
        _change(net.W_in, changed.W_in, 1.0 - left)
        _change(net.W_context, changed.W_context, 1.0 - left)
        _change(net.W_out, changed.W_out, 1.0 - left)
        _change(net.b_hidden, changed.b_hidden, 0.0)
        _change(net.b_out, changed.b_out, 0.0)
    return loss


@primitive(inline=True)
def _change(w: Floats, change: Floats, decay: float) -> None:
    """change −= decay w, and then w += change."""
    algebra.momentum_step(w, change, algebra.Step(0.0, decay, 1.0), change, 1)


@kernel
def respond(
    net: Network,
    steps: Steps,
    inputs: Stream,
    targets: Stream,
    starts: NDArray[np.int64],
    outputs: Floats,
    winners: algebra.Places,
) -> float:
    """Sum the loss over the `targets`, and fill in `outputs` and `winners`. Any may be empty.

    It leaves the last hidden activation in `steps.states[0]`.
    """
    total = 0.0
    for s in range(len(starts) - 1):
        algebra.copy(steps.states[0], net.rest)
        for t in range(starts[s], starts[s + 1]):
            _advance(net, inputs, t, steps, 0)
            algebra.copy(steps.states[0], steps.states[1])
            _emit(net, steps, steps.states[0])
            if len(targets.symbols) or len(targets.values):
                total += _judge(net, targets, t, steps, 0)
            if len(outputs):
                n, a = steps.output_nets[0], steps.outputs[0]
                winners[t] = activations.report(net.output, n, a, outputs[t])
    return total
