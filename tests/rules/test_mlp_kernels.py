"""The multilayer perceptron's kernels against finite differences, NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from hebblab.plugin import Patterns
from hebblab.plugins.mlp import Mlp
from support import learning
from support.learning import CLASSES, CORNERS, FUNCTIONS, assert_close, patterns, started

SMOOTH = [name for name in FUNCTIONS if name not in ("step", "sign", "softmax", "winner")]
KERNELS = {
    "shallow": ((40, 5, 3), {"hidden": [19]}),
    "shallow with one output": ((40, 2, 1), {"hidden": [3], "loss": "squared"}),
    "deep": ((40, 7, 18), {"hidden": [113, 5]}),
    "no hidden layer": ((40, 21, 3), {"hidden": []}),
    "batches": ((40, 7, 18), {"hidden": [113, 5], "batch_size": 9}),
    "chunked batches": ((300, 131, 3), {"hidden": [37], "batch_size": 270}),
    "sparse": ((40, 131, 5), {"hidden": [113]}),
    "sparse batches": ((300, 131, 5), {"hidden": [113], "batch_size": 270}),
}


def case(kernel):
    sizes, params = KERNELS[kernel]
    return patterns(*sizes, density=0.1 if "sparse" in kernel else 1), params


def activities(weights, x, hidden, output):
    layers, depth = [x.astype(float)], len(weights) // 2
    for k in range(1, depth + 1):
        f = FUNCTIONS[output if k == depth else hidden]
        layers.append(f(layers[-1] @ weights[f"W{k}"].T + weights[f"b{k}"]))
    return layers


@pytest.mark.parametrize(
    ("rows", "hidden"), [(1, [5]), (1, [4, 5]), (6, [4, 5])], ids=["shallow", "deep", "batch"]
)
@pytest.mark.parametrize(
    ("activation", "output", "loss"),
    [
        *((name, "softmax", "cross_entropy") for name in SMOOTH),
        *(("tanh", name, "squared") for name in [*SMOOTH, "softmax"]),
        ("tanh", "logistic", "cross_entropy"),
    ],
)
def test_a_step_descends_the_finite_difference_gradient(rows, hidden, activation, output, loss):
    data = patterns(rows, 2, 3)
    params = {"activation": activation, "output_activation": output, "loss": loss}
    params |= {"hidden": hidden, "batch_size": "all", "ramp_corners": CORNERS, "learning_rate": 1}
    rule, state, weights = started(Mlp, CLASSES, data, **params)

    def mean_loss(weights):
        a = activities(weights, data.inputs, activation, output)[-1]
        return learning.summed_loss(loss, output, a, data.targets) / rows

    gradient = learning.finite_differences(mean_loss, weights)
    assert rule.loss(state, data) == pytest.approx(mean_loss(weights), 1e-5)
    assert learning.train(rule, state, data, 1) == pytest.approx([mean_loss(weights)], 1e-5)
    assert_close(state, {name: weights[name] - gradient[name] for name in weights}, 1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"momentum": 0.8},
        {"momentum": 0.5, "weight_decay": 0.1},
        {"weight_decay": 0.1, "bias": False},
    ],
    ids=str,
)
def test_training_follows_the_rule_as_written(kernel, options):
    data, params = case(kernel)
    params = params | options | {"loss": "squared", "error_tolerance": 0.3, "learning_rate": 0.4}
    rule, state, w = started(Mlp, CLASSES, data, schedule="linear", decay_to=0.5, **params)
    p, last, losses = rule.params, dict.fromkeys(w, 0), learning.train(rule, state, data, 3)
    for epoch, rate in enumerate([0.4, 0.3, 0.2]):
        loss, cuts = 0, range(p.batch_size, len(data), p.batch_size)
        for rows in np.split(learning.order(epoch, len(data)), cuts):
            a = activities(w, data.inputs[rows], "logistic", "logistic")
            back = data.targets[rows] - a[-1]
            back[abs(back) < 0.3] = 0
            loss += np.sum(back**2) / 2
            for k in range(len(a) - 1, 0, -1):
                delta, W = back * a[k] * (1 - a[k]), w[f"W{k}"]
                back = delta @ W
                downhill = delta.T @ a[k - 1] / len(rows) - p.weight_decay * W
                for name, direction in (f"W{k}", downhill), (f"b{k}", p.bias * delta.mean(0)):
                    last[name] = rate * direction + p.momentum * last[name]
                    w[name] = w[name] + last[name]
        assert losses[epoch] == pytest.approx(loss / len(data), 1e-4)
    assert_close(state, w)
    outputs = activities(w, data.inputs, "logistic", "logistic")[-1]
    np.testing.assert_allclose(rule.predict(state, data).outputs, outputs, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("optimizer", "batch"), [("sgd", 16), ("adam", 16), ("adam", 1)])
def test_it_agrees_with_scikit_learn(optimizer, batch):
    data = patterns(100, 11, 5)
    params = {"hidden": [21, 7], "activation": "tanh", "batch_size": batch, "momentum": 0.9}
    params |= {"optimizer": optimizer, "learning_rate": 0.005, "shuffle": False}
    rule, state, w = started(Mlp, CLASSES, data, **params)
    peer = MLPClassifier([21, 7], "tanh", solver=optimizer, alpha=0, batch_size=batch, max_iter=4)
    peer.set_params(learning_rate_init=0.005, shuffle=False, nesterovs_momentum=False)
    layers = iter([(w[f"W{k}"].T.copy(), w[f"b{k}"]) for k in (1, 2, 3)])
    peer._init_coef = lambda *_: next(layers)
    peer.fit(data.inputs.astype(float), data.targets.argmax(1))
    assert learning.train(rule, state, data, 4) == pytest.approx(peer.loss_curve_, 1e-4)
    assert_close(state, {f"W{k}": W.T for k, W in enumerate(peer.coefs_, 1)})


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("options", [{}, {"weight_decay": 0.01}, {"optimizer": "adam"}], ids=str)
def test_grouping_of_epochs_is_invisible(kernel, options):
    data, params = case(kernel)
    learning.assert_grouping_is_invisible(Mlp, CLASSES, data, momentum=0.9, **params, **options)


def test_a_prediction_does_not_depend_on_the_other_rows():
    data = patterns(300, 131, 5)
    rule, state, _ = started(Mlp, CLASSES, data)
    few = Patterns(data.inputs[[299, 4, 130]], data.targets[:3, :0])
    together = rule.predict(state, data).outputs[[299, 4, 130]]
    np.testing.assert_array_equal(rule.predict(state, few).outputs, together)


@pytest.mark.parametrize("output", ["softmax", "logistic"])
def test_cross_entropy_is_exact_where_an_output_rounds_to_zero(output):
    data = Patterns(np.float32([[1]]), np.float32([[1, 0]]))
    params = {"hidden": [], "output_activation": output, "loss": "cross_entropy"}
    rule, _, _ = started(Mlp, CLASSES, data, **params)
    assert rule.loss({"W1": np.float32([[-300], [400]]), "b1": np.zeros(2)}, data) == 700
