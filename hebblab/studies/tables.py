"""A comparison as tables: for a terminal, in Markdown and in LaTeX."""

import re
from collections.abc import Mapping
from typing import Any

Rows = list[list[str]]
_LOST = ("diverged", "failed", "cancelled", "unfinished", "deleted", "unscored")


def _number(value: Any) -> str:
    if value is None:
        return "-"
    return f"{float(value):,.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{float(value):.4g}"


def _interval(ci: Any) -> str:
    return f"{_number(ci[0])} to {_number(ci[1])}" if ci else "-"


def _p(value: float | None) -> str:
    return "-" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def tables(comparison: Mapping[str, Any]) -> list[Rows]:
    """The conditions and, if there are any, the pairs. Each table's first row is its heading."""
    conditions = comparison["conditions"]
    lost = [why for why in _LOST if why in _LOST[:2] or any(row[why] for row in conditions)]
    cost = ("epoch", "presentations", "train_seconds")
    means = [["condition", "n", comparison["metric"], "sd", "95% interval", *lost]]
    means[0] += ["epochs", "presentations", "seconds"]
    for row in conditions:
        means.append([row["name"], str(row["n"]), _number(row["mean"]), _number(row["sd"])])
        means[-1] += [_interval(row["ci"]), *(_number(row[field]) for field in (*lost, *cost))]
        if reached := row.get("criterion"):
            total = reached["reached"] + reached["never"]
            means[-1] += [_number(reached["median"]), f"{reached['never']} of {total}"]
    if conditions and conditions[0].get("criterion"):
        means[0] += ["median epochs to criterion", "never"]
    pairs = [["a", "b", "n", "lost", "a - b", "95% interval", "d", "p (Holm)", "verdict"]]
    for pair in comparison["pairs"]:
        pairs.append([pair["a"], pair["b"], str(pair["n"]), str(pair["lost"])])
        pairs[-1] += [_number(pair["difference"]), _interval(pair["ci"])]
        pairs[-1] += [_number(pair["effect_size"]), _p(pair["p_adjusted"]), pair["verdict"]]
    return [means, pairs] if comparison["pairs"] else [means]


def remarks(comparison: Mapping[str, Any]) -> list[str]:
    """The sentences that go with the tables."""
    said = []
    if best := comparison["best"]:
        tied = f", tied with {' and '.join(best['tied_with'][:5])}" if best["tied_with"] else ""
        said.append(f"Best on {best['chosen_on']}: {best['name']}{tied}.")
        if best["n"]:
            within = f" ({_interval(best['ci'])})" if best["ci"] else ""
            whose = (
                "Choosing afresh on each seed's validation rows, the" if best["nested"] else "Its"
            )
            said[0] += f" {whose} {best['metric']} is {_number(best['mean'])}{within}."
    return [*said, comparison["method"], *comparison["notices"]]


def markdown(comparison: Mapping[str, Any]) -> str:
    def text(words: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&#!~$:]", r"\\\g<0>", " ".join(words.split()))

    blocks = []
    for heading, *rows in tables(comparison):
        lines = [[*map(text, heading)], ["---"] * len(heading), *([*map(text, r)] for r in rows)]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*blocks, *map(text, remarks(comparison))]) + "\n"


_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # or after \\ they would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "−": "$-$",
        "²": "$^2$",
    }
)


def latex(comparison: Mapping[str, Any]) -> str:
    """It needs the booktabs package."""

    def text(words: str) -> str:
        return re.sub(r"(?<![\w.])-(?=[\d ])", "$-$", " ".join(words.split()).translate(_LATEX))

    blocks = []
    for heading, *rows in tables(comparison):
        columns = "".join(
            "l" if name in ("condition", "a", "b", "verdict") else "r" for name in heading
        )
        head, *body = (" & ".join(map(text, row)) + r" \\" for row in (heading, *rows))
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
        blocks.append("\n".join([*lines, r"\bottomrule", r"\end{tabular}"]))
    return "\n\n".join([*blocks, *map(text, remarks(comparison))]) + "\n"
