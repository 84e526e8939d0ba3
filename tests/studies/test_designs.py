"""From a study spec to its runs."""

from pathlib import Path

import pytest

from hebblab import sources
from hebblab.errors import BadInput
from hebblab.studies.planning import Design
from hebblab.studies.spec import Extension, StudySpec

BASE = {"rule": "mlp", "params": {"hidden": [3], "momentum": 0.5}, "data": {"dataset": "iris"}}


def design(**spec):
    return Design(StudySpec.model_validate({"base": BASE} | spec))


def test_conditions_merge_key_by_key_and_cross_with_the_grid():
    conditions = {
        "wide": {"params": {"hidden": [9], "momentum": None}, "data": {"test": 0.5}},
        "other": {"rule": "perceptron", "data": {"inputs": [[1]]}},
    }
    found = design(conditions=conditions, grid={"params.learning_rate": [0.1, 1]}).conditions
    assert list(found) == [
        f"{name}, learning_rate={rate}" for name in conditions for rate in (0.1, 1)
    ]
    assert found["wide, learning_rate=1"] == BASE | {
        "params": {"hidden": [9], "learning_rate": 1},
        "data": {"dataset": "iris", "test": 0.5},
    }
    assert found["other, learning_rate=1"] == conditions["other"] | {"params": {"learning_rate": 1}}


def test_seeds_and_folds():
    assert design().cells == [("base", 0, None)]
    assert design(base=BASE | {"seed": 4}).cells == [("base", 4, None)]
    assert [cell[1:] for cell in design(seeds=[7, 3, 7], folds=2).cells] == [
        (7, 0),
        (7, 1),
        (3, 0),
        (3, 1),
    ]


def test_random_search_keeps_to_its_ranges_and_spreads_over_decades():
    values = {
        "params.learning_rate": {"low": 1e-4, "high": 1, "log": True},
        "epochs": {"low": 1, "high": 3, "whole": True},
        "params.hidden": [[2], [4, 4]],
    }
    specs = design(random={"count": 400, "values": values}).conditions.values()
    rates = sorted(spec["params"]["learning_rate"] for spec in specs)
    assert 1e-4 <= rates[0] < 0.005 < rates[len(rates) // 2] < 0.02 < rates[-1] <= 1
    assert {spec["epochs"] for spec in specs} == {1, 2, 3}
    assert {str(spec["params"]["hidden"]) for spec in specs} == {"[2]", "[4, 4]"}


def test_extending_keeps_every_run_that_there_was():
    random = {"count": 3, "values": {"params.momentum": {"low": 0, "high": 0.9}}}
    before = design(grid={"epochs": [1, 2]}, random=random, seeds=[5])
    more = {"seeds": 2, "grid": {"epochs": [2, 3]}, "conditions": {"new": {"name": "n"}}}
    after = Design(before.spec.extended(Extension.model_validate(more | {"random_count": 5})))
    assert set(before.cells) < set(after.cells)
    assert before.conditions.items() <= after.conditions.items()
    assert len(after.cells) == 2 * 3 * 5 * 3


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"grid": {"seed": [1, 2]}}, "seeds"),
        ({"base": BASE | {"seed": 1}, "seeds": 3}, "base.seed"),
        ({"grid": {"epochs": []}}, "grid"),
        ({"grid": {f"params.p{n}": [1, 2, 3] for n in range(40)}}, "conditions, past"),
        ({"seeds": 100_000, "folds": 2}, "200,000 runs"),
        ({"random": {"count": 1, "values": {"epochs": {"low": 2, "high": 1}}}}, "low"),
        ({"grid": {"params.momentum": 0.1}}, r"grid\.params\.momentum: .*Write it as \[0.1\]"),
        ({"conditions": {"a": {"epochs": 1}}, "grid": {"epochs": [2]}}, "would override"),
        ({"folds": 3, "grid": {"data.folds": [2, 5]}}, "overridden"),
        ({"random": {"count": 1, "values": {"epochs": {"low": 1, "hihg": 2}}}}, "epochs.hihg"),
        ({"seed": 3}, "Did you mean 'seeds'"),
    ],
)
def test_a_bad_design_is_refused(spec, message):
    with pytest.raises(BadInput, match=message):
        design(**spec)


def test_files_are_found_wherever_a_study_names_a_dataset():
    file = Path("a.csv")

    def spec(name):
        return {
            "base": {"data": {"dataset": name, "target": file, "monitor": [name]}},
            "conditions": {"a/b": {"data": {"test": name}}},
            "grid": {"data.dataset": [name, "iris"], "data": [{"dataset": name}]},
        }

    assert sources.with_datasets(spec(file), lambda *_: "id") == spec("id")
