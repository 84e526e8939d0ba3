"""Bad input gets a problem document that names the field and the remedy, and stores nothing."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.specs import TINY, scripted

IRIS = {"rule": "mlp", "data": {"dataset": "iris"}}


def assert_problem(response, status, *words):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    for word in words:
        assert word in response.json()["detail"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rule": "mpl"}, ["rule:", "Did you mean 'mlp'"]),
        ({"epoch": 3}, ["epoch:", "Did you mean 'epochs'"]),
        ({"epochs": -1}, ["epochs:", "-1"]),
        ({"epochs": 10**8}, ["epochs:", "10,000,000"]),
        ({"seed": 2**64}, ["seed:"]),
        ({"params": {"learningrate": 1}}, ["params.learningrate:", "'learning_rate'"]),
        ({"params": {"learning_rate": "NaN"}}, ["params.learning_rate:", "finite"]),
        ({"params": {"hidden": [4, 0]}}, ["params.hidden.1:"]),
        ({"params": {"hidden": [30000, 30000]}}, ["params"]),
        ({"params": {"batch_size": "some"}}, ["params.batch_size:", "'all'"]),
        ({"params": []}, ["params:", "object"]),
        ({"data": {}}, ["data:", "exactly one"]),
        ({"data": {"dataset": "irsi"}}, ["data.dataset:", "Did you mean 'iris'"]),
        ({"data": {"dataset": "iris", "targt": "x"}}, ["data.targt:", "Did you mean 'target'"]),
        ({"data": {"dataset": "iris", "target": "Species"}}, ["data.target:", "species"]),
        ({"data": {"inputs": [[1], [2], [3]], "targets": ["yes"] * 3}}, ["yes"]),
        ({"data": {"inputs": [[1, 2], [3]], "targets": [0, 1]}}, ["data.inputs"]),
        ({"data": {"sequences": [["a", "b"]]}}, ["data"]),
        ({"stop": {"patience": 3}}, ["stop.patience:", "data.validation"]),
        ({"data": {"dataset": "diabetes"}, "stop": {"accuracy": 1}}, ["stop.accuracy:"]),
        ({"initial_weights": {"W": [1]}}, ["initial_weights.W:", "W1"]),
        ({"initial_weights": {"b2": [1, 2]}}, ["initial_weights.b2:", "must be 3", "is 2"]),
        ({"initial_weights": {"b2": [1, [2], 3]}}, ["initial_weights.b2:"]),
        ({"initial_weights": {"b2": [1, None, 1e39]}}, ["initial_weights.b2:"]),
        ({"name": "x" * 201}, ["name:", "200"]),
        ({"name": "a\0b"}, ["name:", "control character"]),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_spec_is_refused_by_name(me, change, words):
    assert_problem(me.http.post("/runs", json=IRIS | change), 422, *words)
    assert not list(me.runs())


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe",
        b'{"epochs": NaN}',
        b'{"name": "\\ud800"}',
        b"[" * 10**5,
    ],
    ids=range(8),
)
def test_a_body_that_is_no_spec_is_refused(me, body):
    assert_problem(me.http.post("/runs", content=body), 422)


@pytest.mark.parametrize(
    ("path", "status", "word"),
    [
        ("/runs?limit=1001", 422, "limit"),
        ("/runs?status=done", 422, "succeeded"),
        ("/runs?sort=acuracy", 422, "sort"),
        ("/runs?cursor=nonsense", 422, "cursor"),
        ("/runs?colour=red", 422, "colour"),
        ("/runs/nothing?wait=nan", 422, "wait"),
        ("/runs/a%00b", 404, "run"),
        ("/datasets/nothing", 404, "dataset"),
        ("/rules/mpl", 404, "mlp"),
        ("/compare", 422, "runs"),
        ("/compare?runs=,", 422, "runs"),
        ("/nowhere", 404, "openapi"),
    ],
)
def test_a_bad_query_is_refused_by_name(me, path, status, word):
    assert_problem(me.http.get(path), status, word)


def test_a_bad_upload_is_refused_by_name(me):
    assert_problem(me.http.post("/datasets"), 422, "file")
    assert_problem(me.http.post("/datasets", data={"file": "a,b"}), 422, "file")
    assert_problem(me.http.post("/datasets", files={"file": ("a.csv", b"")}), 422, "empty")
    good = {"file": ("a.csv", b"a,b\n1,2\n")}
    assert_problem(me.http.post("/datasets", files=good, data={"heder": "no"}), 422, "'header'")
    assert not list(me.datasets())


def test_a_name_at_the_limit_is_stored_whole(me):
    name = "<b>é'; --😀" * 20
    assert me.run(me.submit(scripted() | {"name": name}).id).name == name


def test_an_oversized_body_is_refused(me):
    assert_problem(me.http.post("/runs", content=b" " * 65_000_000), 413, "64 MB")


def test_a_diverged_run_does_not_predict_or_continue(me):
    run = me.train(scripted(losses=["nan"]))
    question = {"inputs": TINY["inputs"]}
    assert_problem(me.http.post(f"/runs/{run.id}/predict", json=question), 409, "diverged")
    assert_problem(me.http.post("/runs", json=scripted() | {"from_run": run.id}), 422, "from_run")


def test_an_unknown_metric_lists_those_there_are(me):
    response = me.http.get("/compare", params={"runs": me.train(scripted()).id, "metric": "los"})
    assert_problem(response, 422, "metric", "train_loss")


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=8,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["mlp", "perceptron", "elman", "hopfield", "som"]),
    st.sampled_from(["inputs", "targets", "sequences", "dataset", "task", "W", "W1", "bias"]),
    anything,
)
def test_no_value_in_any_field_fails_the_server(me, rule, field, value):
    spec = {"rule": rule, "data": dict(TINY), "epochs": 0, "initial_weights": {}, "params": {}}
    spec[{"W": "initial_weights", "W1": "initial_weights", "bias": "params"}.get(field, "data")][
        field
    ] = value
    assert me.http.post("/runs", json=spec).status_code in (201, 422)
