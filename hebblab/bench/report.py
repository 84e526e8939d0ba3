"""A benchmark's result as text: the rule-by-task table, and what can be said from it."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from hebblab.client.text import plain, table

Fields = Mapping[str, Any]


def report(result: Fields) -> str:
    tasks, budget = result["tasks"], result["budget"]
    rows = [["rule", *(task["name"] for task in tasks), "failed", "seconds", "patterns"]]
    for own in zip(*(task["rules"] for task in tasks), strict=True):
        failed, runs = sum(len(row["failures"]) for row in own), sum(row["runs"] for row in own)
        seconds, shown = (sum(row[cost] for row in own) for cost in ("seconds", "presentations"))
        costs = [f"{failed}/{runs}", f"{seconds:.2f}", f"{shown:,}"]
        rows.append([own[0]["rule"], *map(_cell, own), *costs])
    measures = "; ".join(dict.fromkeys(task["measure"] for task in tasks))
    heading = (
        f"Benchmark {result['version']} for {result['kind']}: {measures} on test data, with 95% "
        f"intervals. On each of {budget['seeds']} seeds, a rule tries up to {budget['candidates']} "
        f"sets of settings for up to {budget['epochs']} epochs, and validation data choose one. "
        "Failures and the cost of training count all those runs."
    )
    verdicts = [f"{task['name']}: {_verdicts(result['rule'], task)}" for task in tasks]
    methods = dict.fromkeys(task["method"] for task in tasks if task["rules"][0]["n"] > 1)
    blocks = [_lines([heading], ""), table(rows), _lines(verdicts), _lines([*_troubles(tasks)])]
    return "\n\n".join(filter(None, [*blocks, _lines([*methods], "")]))


def _cell(row: Fields) -> str:
    if row["mean"] is None:
        return "refused" if row["refusal"] else "failed"
    return f"{row['mean']:.3f}" + (f" ±{row['ci'][1] - row['mean']:.3f}" if row["ci"] else "")


def _verdicts(name: str, task: Fields) -> str:
    said: dict[str, list[str]] = {}
    for pair in task["pairs"]:
        if pair["n"] < 2:
            continue
        # There is no p when the difference is the same on every seed.
        if pair["p_adjusted"] is not None and pair["p_adjusted"] >= 0.05:
            verdict = "no detectable difference from"
        else:
            verdict = "worse than" if pair["difference"] > 0 else "better than"
        said.setdefault(verdict, []).append(pair["a"])
    clauses = [f"{verdict} {', '.join(rivals)}" for verdict, rivals in sorted(said.items())]
    return "; ".join(clauses) + "." if clauses else f"no rule could be compared with {name}."


def _troubles(tasks: list[Fields]) -> Iterator[str]:
    """For each rule, its first refusal and its first failure."""
    for own in zip(*(task["rules"] for task in tasks), strict=True):
        named = [(task["name"], row) for task, row in zip(tasks, own, strict=True)]
        refusals = (f"refused {task}. {row['refusal']}" for task, row in named if row["refusal"])
        failures = (f"on {task}: {row['failures'][0]}" for task, row in named if row["failures"])
        for first in filter(None, (next(refusals, None), next(failures, None))):
            yield f"{own[0]['rule']} {first}"


def _lines(sentences: list[str], indent: str = "  ") -> str:
    return "\n".join(textwrap.fill(plain(s), 100, subsequent_indent=indent) for s in sentences)
