"""The passes up and down a convolutional network, and its training.

Convolution is a matrix product: each window of a map is copied to a row, and the rows are weighed.
"""

import numpy as np

from hebblab.plugin import Floats, activations, algebra, kernel, primitive

from . import descent
from .backprop import Lesson, Memory, descend
from .stages import Network, Placed, placed

vectors = algebra.vectors
LANES = vectors.LANES


@primitive(inline=True)
def _pixel(s: Placed, pattern: int, row: int, column: int) -> int:
    """Where a pixel of a stage's input map starts, counting rows and columns with the border."""
    return s.maps + ((pattern * s.rows + row) * s.columns + column) * s.channels


@primitive
def _nets(nets: Floats, s: Placed, first: int, count: int) -> Floats:
    """The net inputs for some patterns, with a row for each window."""
    places = s.down * s.across
    rows: Floats = algebra.window(
        nets, s.nets + first * places * s.width, (count * places, s.width)
    )
    return rows


@primitive
def _windows(room: Floats, s: Placed, count: int) -> Floats:
    shape = count * s.down * s.across, (s.window + LANES - 1) // LANES * LANES
    rows: Floats = algebra.window(room, 0, shape)
    return rows


@primitive
def _unfold(maps: Floats, s: Placed, first: int, count: int, windows: Floats) -> None:
    """Copy each window to a row. What spills past a line's end is written over, or never read."""
    line, pitch, to = s.wide * s.channels, s.columns * s.channels, 0
    for p in range(first, first + count):
        for row in range(s.down):
            for column in range(s.across):
                corner, i = _pixel(s, p, row, column), 0
                while i < s.tall:
                    source, target, at = corner + i * pitch, to + i * line, 0
                    while at < line:
                        vectors.store(windows, target + at, vectors.load(maps, source + at))
                        at += LANES
                    i += 1
                to += windows.shape[1]


@primitive
def _fold(errors: Floats, s: Placed, first: int, count: int, windows: Floats) -> None:
    """The reverse: each pixel gets the sum of its entries in all the rows."""
    for at in range(_pixel(s, first, 0, 0), _pixel(s, first + count, 0, 0), LANES):
        vectors.store_first(errors, at, vectors.zeros(1), _pixel(s, first + count, 0, 0) - at)
    line, pitch, start = s.wide * s.channels, s.columns * s.channels, 0
    for p in range(first, first + count):
        for row in range(s.down):
            for column in range(s.across):
                corner, i = _pixel(s, p, row, column), 0
                while i < s.tall:
                    pixels = algebra.window(errors, corner + i * pitch, (line,))
                    algebra.add_scaled(
                        pixels, 1.0, algebra.window(windows, start + i * line, (line,))
                    )
                    i += 1
                start += windows.shape[1]


@primitive
def _pool(
    f: activations.Transfer,
    mean: bool,
    s: Placed,
    above: Placed,
    p: int,
    nets: Floats,
    maps: Floats,
) -> None:
    """Make pattern p's next map from its net inputs."""
    for top in range(0, s.down, s.pool):
        to = _pixel(above, p, top // s.pool + above.border // 2, above.border // 2)
        for left in range(0, s.across, s.pool):
            bottom, right = min(top + s.pool, s.down), min(left + s.pool, s.across)
            for at in range(0, s.units, LANES):
                kept = vectors.splat(0.0 if mean else -np.inf)
                for row in range(top, bottom):
                    for column in range(left, right):
                        a = activations.output(f, vectors.load(nets, (row * s.across + column, at)))
                        kept = kept + a if mean else vectors.where(a < kept, kept, a)
                if mean:
                    kept /= (bottom - top) * (right - left)
                vectors.store_first(maps, to + at, kept, s.units - at)
            to += s.units


@primitive
def _unpool(
    f: activations.Transfer,
    mean: bool,
    s: Placed,
    above: Placed,
    p: int,
    nets: Floats,
    maps: Floats,
    errors: Floats,
    deltas: Floats,
) -> None:
    """Make pattern p's deltas from the errors of its next map."""
    for top in range(0, s.down, s.pool):
        to = _pixel(above, p, top // s.pool + above.border // 2, above.border // 2)
        for left in range(0, s.across, s.pool):
            bottom, right = min(top + s.pool, s.down), min(left + s.pool, s.across)
            for at in range(0, s.units, LANES):
                error = vectors.load_first(errors, to + at, s.units - at)
                if mean:
                    error /= (bottom - top) * (right - left)
                kept = vectors.load(maps, to + at)
                for row in range(top, bottom):
                    for column in range(left, right):
                        place = row * s.across + column, at
                        n = vectors.load(nets, place)
                        a, share = activations.output(f, n), error
                        if not mean:
                            share = vectors.where(a < kept, 0.0, error)
                            error -= share
                        vectors.store(deltas, place, share * activations.slope(f, n, a))
            to += s.units


@primitive
def _forward(net: Network, inputs: Floats, order: algebra.Places) -> None:
    """Pass the chunk of patterns in `order` up to the outputs."""
    s, count = placed(net.table, 0), len(order)
    line = (s.columns - s.border) * s.channels
    for p in range(count):
        for row in range(inputs.shape[1] // line):
            to = _pixel(s, p, row + s.border // 2, s.border // 2)
            for at in range(0, line, LANES):
                pixels = vectors.load_first(inputs, (order[p], row * line + at), line - at)
                vectors.store_first(net.maps, to + at, pixels, line - at)
    for k in range(len(net.table)):
        s, above = placed(net.table, k), placed(net.table, min(k + 1, len(net.table) - 1))
        W = algebra.window(net.weights, s.matrix, (s.window, s.width))
        for first in range(0, count, s.group):
            some = min(s.group, count - first)
            windows, nets = _windows(net.windows, s, some), _nets(net.nets, s, first, some)
            _unfold(net.maps, s, first, some, windows)
            for at in range(0, s.width, LANES):
                biases = vectors.load(net.weights, s.biases + at)
                for row in range(len(nets)):
                    vectors.store(nets, (row, at), biases)
            algebra.matmul(nets, 1.0, windows, W, s.window, False, False)
            for p in range(first, first + some if k + 1 < len(net.table) else first):
                _pool(net.hidden, net.mean, s, above, p, _nets(net.nets, s, p, 1), net.maps)
    outputs = algebra.window(net.outputs, 0, (count, s.width))
    activations.apply_to_layer(net.output, _nets(net.nets, s, 0, count), outputs, s.units)


@primitive
def _judge(net: Network, loss: activations.Loss, targets: Floats, order: algebra.Places) -> float:
    """Sum the chunk's losses, and set the deltas of its outputs."""
    s, total = placed(net.table, len(net.table) - 1), 0.0
    for p in range(len(order)):
        n = algebra.window(net.nets, s.nets + p * s.width, (s.width,))
        a = algebra.window(net.outputs, p * s.width, (s.width,))
        deltas = algebra.window(net.deltas, p * s.width, (s.width,))
        total += activations.judge(net.output, loss, n, a, targets[order[p]], deltas)
    return total


@primitive
def _backward(net: Network, count: int, downhill: Floats, keep: float) -> None:
    """Pass a chunk's deltas down, and set downhill = keep × downhill − its gradient."""
    for k in range(len(net.table) - 1, -1, -1):
        s, above = placed(net.table, k), placed(net.table, min(k + 1, len(net.table) - 1))
        W = algebra.window(net.weights, s.matrix, (s.window, s.width))
        G = algebra.window(downhill, s.matrix, (s.window, s.width))
        for first in range(0, count, s.group):
            some, places = min(s.group, count - first), s.down * s.across
            for p in range(first, first + some if k + 1 < len(net.table) else first):
                own = algebra.window(net.deltas, (p - first) * places * s.width, (places, s.width))
                nets = _nets(net.nets, s, p, 1)
                _unpool(net.hidden, net.mean, s, above, p, nets, net.maps, net.errors, own)
            deltas = algebra.window(net.deltas, 0, (some * places, s.width))
            windows, kept = _windows(net.windows, s, some), 1.0 if first else keep
            _unfold(net.maps, s, first, some, windows)
            algebra.add_rows(algebra.window(downhill, s.biases, (s.width,)), kept, deltas)
            algebra.matmul(G, kept, windows, deltas, len(deltas), True, False)
            if k:
                algebra.matmul(windows, 0.0, deltas, W, s.units, False, True)
                _fold(net.errors, s, first, some, windows)


@kernel
def train(net: Network, memory: Memory, lesson: Lesson, batch: int, downhill: Floats) -> None:
    """Gradient descent or Adam after every batch, for an epoch for each of the lesson's losses."""
    count, first_bias = len(lesson.order), placed(net.table, 0).biases
    for epoch in range(len(lesson.losses)):
        step, loss = descent.begin_epoch(lesson.course, epoch, lesson.order), 0.0
        updates = (lesson.course.first + epoch) * ((count + batch - 1) // batch)
        for start in range(0, count, batch):
            end = min(start + batch, count)
            for first in range(start, end, net.chunk):
                chunk = algebra.window(lesson.order, first, (min(net.chunk, end - first),))
                _forward(net, lesson.inputs, chunk)
                loss += _judge(net, lesson.loss, lesson.targets, chunk)
                _backward(net, len(chunk), downhill, 1.0 * (first > start))
            updates += 1
            descend(net.weights, first_bias, memory, downhill, lesson, step, end - start, updates)
        lesson.losses[epoch] = loss / count


@kernel
def respond(
    net: Network,
    inputs: Floats,
    targets: Floats,
    loss: activations.Loss,
    order: algebra.Places,
    outputs: Floats,
    winners: algebra.Places,
) -> float:
    """Fill in `outputs` and `winners`, and sum the loss over the `targets` if there are any."""
    s, total = placed(net.table, len(net.table) - 1), 0.0
    for first in range(0, len(inputs), net.chunk):
        chunk = algebra.window(order, first, (min(net.chunk, len(inputs) - first),))
        _forward(net, inputs, chunk)
        if len(targets):
            total += _judge(net, loss, targets, chunk)
        for p in range(len(chunk)):
            n = algebra.window(net.nets, s.nets + p * s.width, (s.width,))
            a = algebra.window(net.outputs, p * s.width, (s.width,))
            winners[first + p] = activations.report(net.output, n, a, outputs[first + p])
    return total
