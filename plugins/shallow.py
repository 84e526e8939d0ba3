"""Backpropagation by pattern for the commonest network: one hidden layer and a few outputs.

In so small a network each step waits for the one before. So one pass over the hidden units both
learns a pattern and presents the next, and the output layer never leaves the registers.
"""

from hebblab.plugin import Floats, activations, algebra, kernel, primitive

from . import descent, layered
from .backprop import Lesson
from .layered import Activity, Network, layer, rows

vectors = algebra.vectors
type Vector = algebra.vectors.Vector
LANES = vectors.LANES
OUTPUTS = 4


def fits(sizes: list[int], output: activations.Transfer) -> bool:
    """Whether this kernel suits a network with layers of these sizes."""
    small = len(sizes) == 3 and sizes[2] <= OUTPUTS and sizes[0] * algebra.width(sizes[1]) <= 8192
    return small and output.kind != activations.WINNER


def room(hidden: int) -> Floats:
    """For the output layer's weights and their last changes, with a row for each output."""
    return algebra.padded_zeros(2, OUTPUTS, hidden)


@kernel
def by_pattern(
    net: Network, velocity: Floats, activity: Activity, lesson: Lesson, top: Floats
) -> None:
    """Gradient descent after every pattern. `top` comes from `room`."""
    W2, V2 = layer(net, net.weights, 2)[0], layer(net, velocity, 2)[0]
    for i in range(len(W2)):
        for j in range(OUTPUTS):
            top[0, j, i], top[1, j, i] = W2[i, j], V2[i, j]
    for epoch in range(len(lesson.losses)):
        step = descent.begin_epoch(lesson.course, epoch, lesson.order)
        lesson.losses[epoch] = _epoch(net, velocity, activity, lesson, top, step)
    for i in range(len(W2)):
        for j in range(OUTPUTS):
            W2[i, j], V2[i, j] = top[0, j, i], top[1, j, i]


@primitive(inline=True)
def _epoch(
    net: Network,
    velocity: Floats,
    activity: Activity,
    lesson: Lesson,
    top: Floats,
    step: algebra.Step,
) -> float:
    (W1, b1), (V1, v1) = layer(net, net.weights, 1), layer(net, velocity, 1)
    b2, v2, W2, V2 = layer(net, net.weights, 2)[1], layer(net, velocity, 2)[1], top[0], top[1]
    _, hidden, slopes = rows(net, activity, 1, 1)
    order, outputs = lesson.order, layered.units(net, 2)
    spared = algebra.Step(step.rate, 0.0, step.momentum)
    d0 = d1 = d2 = d3 = vectors.zeros(1)
    loss = 0.0
    for position in range(len(order) + 1):
        algebra.prefetch(lesson.inputs, lesson.targets, order, position)
        last, pattern = order[max(position - 1, 0)], order[min(position, len(order) - 1)]
        x, z = lesson.inputs[last], lesson.inputs[pattern]
        n0, n1, n2, n3 = _only(b2, 0), _only(b2, 1), _only(b2, 2), _only(b2, 3)
        at = 0
        while at < len(b1):
            w0, w1 = vectors.load(W2, (0, at)), vectors.load(W2, (1, at))
            w2, w3 = vectors.load(W2, (2, at)), vectors.load(W2, (3, at))
            n = vectors.load(b1, at)
            if position:
                h, slope = vectors.load(hidden, at), vectors.load(slopes, at)
                push = d0 * (w0 * slope)
                w0 = algebra.move(W2, V2, (0, at), step, d0, h)
                if outputs > 1:
                    push += d1 * (w1 * slope) + (d2 * (w2 * slope) + d3 * (w3 * slope))
                    w1 = algebra.move(W2, V2, (1, at), step, d1, h)
                    w2 = algebra.move(W2, V2, (2, at), step, d2, h)
                    w3 = algebra.move(W2, V2, (3, at), step, d3, h)
                if lesson.course.bias:
                    n = algebra.move(b1, v1, at, spared, 1.0, push)
                n = _learn_then_weigh(W1, V1, at, step, x, push, z, n)
            else:
                n = _weigh(W1, at, z, n)
            h = activations.output(net.hidden, n)
            n0, n1, n2, n3 = n0 + h * w0, n1 + h * w1, n2 + h * w2, n3 + h * w3
            real = vectors.lanes() < layered.units(net, 1) - at
            vectors.store(slopes, at, step.rate * activations.slope(net.hidden, n, h))
            vectors.store(hidden, at, vectors.where(real, step.rate * h, 0.0))
            at += LANES
        if position == len(order):
            break
        nets = vectors.interleaved_sums(n0, n1, n2, n3)
        if layered.units(net, 1) > 4:
            nets = vectors.add_groups(nets)
        part, d = activations.judge_vector(net.output, lesson.loss, nets, lesson.targets[pattern])
        loss += part
        d0, d1, d2, d3 = (
            vectors.lane(d, 0),
            vectors.lane(d, 1),
            vectors.lane(d, 2),
            vectors.lane(d, 3),
        )
        if lesson.course.bias:
            algebra.move(b2, v2, 0, spared, step.rate, d)
    return loss / len(order)


@primitive(inline=True)
def _only(row: Floats, j: int) -> Vector:
    """A vector whose lanes add up to row[j]."""
    return vectors.where(vectors.lanes() == j, vectors.load(row, 0), 0.0)


@primitive(inline=True)
def _weigh(W: Floats, at: int, z: Floats, n: Vector) -> Vector:
    """n + z W, for one vector of columns."""
    for i in range(len(W)):
        n += vectors.peek(z, i) * vectors.load(W, (i, at))
    return n


@primitive(inline=True)
def _learn_then_weigh(
    W: Floats, V: Floats, at: int, step: algebra.Step, x: Floats, push: Vector, z: Floats, n: Vector
) -> Vector:
    """The same, after stepping those columns by xᵀ push. Rows take turns to add to two sums."""
    other = vectors.zeros(1)
    if step.momentum:
        for i in range(len(W)):
            w = algebra.move(W, V, (i, at), step, vectors.peek(x, i), push)
            n, other = other, n + vectors.peek(z, i) * w
    else:
        for i in range(len(W)):
            w = algebra.move_plainly(W, (i, at), step, vectors.peek(x, i), push)
            n, other = other, n + vectors.peek(z, i) * w
    return n + other
