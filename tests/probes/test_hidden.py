"""Hidden activations, their clusters and their components, against NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA

import hebblab
from hebblab.errors import Conflict

RNG = np.random.default_rng(5)
X, LABELS = RNG.normal(size=(23, 3)), RNG.choice(["=é", "b b", "7"], 23)
TABLE = {"file": {"p": X[:, 0], "q": X[:, 1], "r": X[:, 2], "kind": LABELS}}
SPEC = {
    "rule": "mlp",
    "params": {"hidden": [6, 4], "activation": "tanh"},
    "data": {"dataset": TABLE, "target": "kind", "scale": "none", "test": 0.3},
    "epochs": 20,
}


def numbers(rows, word):
    return np.array([[v for k, v in row.items() if k.startswith(word)] for row in rows])


def second_layer(w):
    return np.tanh(np.tanh(X @ w["W1"].T + w["b1"]) @ w["W2"].T + w["b2"])


@pytest.fixture(scope="module")
def run():
    return hebblab.train(SPEC | {"seed": 1})


def test_each_row_has_its_activations_whichever_part_it_is_in(run):
    rows = run.probe("hidden").table("activations")
    assert [(r["item"], r["class"]) for r in rows] == [
        (f"row {at}", label) for at, label in enumerate(LABELS, 1)
    ]
    np.testing.assert_allclose(numbers(rows, "unit"), second_layer(run.weights), atol=1e-5)
    some = run.probe("hidden", layer="inputs", most=5).table()
    places = [int(row["item"].split()[1]) - 1 for row in some]
    np.testing.assert_allclose(numbers(some, "unit"), X[places], atol=1e-5)


def test_a_group_is_the_mean_of_its_rows(run):
    rows, hidden = run.probe("hidden", by=["target"]).table(), second_layer(run.weights)
    assert [(r["item"], r["rows"]) for r in rows] == [*zip(*np.unique_counts(LABELS), strict=True)]
    means = [hidden[row["item"] == LABELS].mean(axis=0) for row in rows]
    np.testing.assert_allclose(numbers(rows, "unit"), means, atol=1e-5)


@pytest.mark.parametrize("linkage", ["average", "single", "complete", "ward"])
def test_the_tree_and_the_components_are_scikit_learns(run, linkage):
    report, hidden = run.probe("hidden", linkage=linkage), second_layer(run.weights)
    tree = AgglomerativeClustering(None, linkage=linkage, distance_threshold=0).fit(hidden)
    names = [f"row {k}" for k in range(1, 24)] + [f"cluster {k}" for k in range(1, 23)]
    merges = report.table("merges")
    assert [{m["a"], m["b"]} for m in merges] == [{names[a], names[b]} for a, b in tree.children_]
    assert [m["distance"] for m in merges] == pytest.approx(tree.distances_, abs=1e-5)
    pca = PCA().fit(hidden)
    found = numbers(report.table("components"), "component")
    signs = np.sign((found * pca.transform(hidden)).sum(axis=0))
    np.testing.assert_allclose(found * signs, pca.transform(hidden), atol=1e-4)
    shares = [row["share"] for row in report.table("variance")]
    assert shares == pytest.approx(pca.explained_variance_ratio_, abs=1e-5)


def test_a_symbols_activation_depends_on_its_own_sequence_alone():
    sequences = [[*"abcab"], [*"cca"]]
    spec = {"rule": "elman", "params": {"hidden": 5, "activation": "tanh"}, "epochs": 3}
    run = hebblab.train(spec | {"data": {"sequences": sequences}})
    w, seen = run.weights, {symbol: [] for symbol in "abc"}
    for sequence in sequences:
        h = np.zeros(5)
        for symbol in sequence[:-1]:
            h = np.tanh(w["W_in"][:, "abc".index(symbol)] + w["W_context"] @ h + w["b_hidden"])
            seen[symbol].append(h)
    means = [np.mean(own, axis=0) for own in seen.values()]
    np.testing.assert_allclose(numbers(run.probe("hidden").table(), "unit"), means, atol=1e-5)
    pairs = run.probe("hidden", by=["input", "target"]).table()
    assert [(row["item"], row["rows"]) for row in pairs] == [
        ("a → b", 2),
        ("b → c", 1),
        ("c → a", 2),
        ("c → c", 1),
    ]
    rule, data = run.plan.rule, run.plan.data.parts()["train"].data
    by_steps = hebblab.plugin.Rule.hidden(rule, run.checkpoint.state, data, "hidden")
    np.testing.assert_allclose(rule.hidden(w, data, "hidden"), by_steps, atol=1e-5)


def test_across_seeds_the_squared_distances_are_averaged():
    study = hebblab.study({"base": SPEC, "seeds": 3})
    beside = np.hstack([second_layer(run.weights) for run in study.runs]) / np.sqrt(3)
    found = numbers(study.probe("hidden").table("components"), "component")
    np.testing.assert_allclose(abs(found[:, :3]), abs(PCA(3).fit_transform(beside)), atol=1e-4)


def test_items_that_are_all_alike_have_no_variance():
    zeros = {"W1": np.zeros((6, 3)).tolist()}
    report = hebblab.train(SPEC | {"epochs": 0, "initial_weights": zeros}).probe("hidden")
    assert [row["share"] for row in report.table("variance")] == [0, 0]
    assert {row["distance"] for row in report.table("merges")} == {0}


def test_a_layer_that_has_grown_no_units_is_refused():
    run = hebblab.train({"rule": "art1", "data": {"inputs": [[0, 1, 1], [1, 0, 0]]}, "epochs": 0})
    with pytest.raises(Conflict, match="no units in the layer outputs"):
        run.probe("hidden", layer="outputs")
