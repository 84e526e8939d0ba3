"""Write each built-in rule's page, from its docstring, its settings and its example."""

import inspect
import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from hebblab.registry import Installed, installed
from hebblab.schemas import allowed
from hebblab.training.local import Files
from hebblab.training.spec import RunSpec

FOLDER = Path(__file__).parent
EXAMPLES = FOLDER.parents[1] / "examples/rules"


def pages() -> dict[str, str]:
    """The text of each, by its rule's name."""
    rules = installed().rules.items()
    return {name: _page(one) for name, one in rules if one.plugin.startswith("hebblab.plugins.")}


def _page(entry: Installed) -> str:
    about = entry.described()
    name, epochs = about["name"], about["epochs"]
    example = (EXAMPLES / f"{name}.yaml").read_text()
    plan = Files(installed()).plan(RunSpec.model_validate(YAML(typ="safe").load(example)))
    arrays = [(f"`{array}`", " × ".join(axes)) for array, axes in plan.rule.weights.items()]
    schemas = about["params"].get("properties", {})
    # The rule's own settings come before those that it inherits.
    own = inspect.get_annotations(entry.rule.Params)
    settings = [
        (
            f"`{setting}`",
            _default(schema.get("default")),
            "; ".join(allowed(schema)),
            " ".join(schema.get("description", "").split()),
        )
        for setting, schema in sorted(schemas.items(), key=lambda item: item[0] not in own)
    ]
    parts = [
        "<!-- `make docs` writes this page from the rule's docstring, settings and example. -->",
        f"# `{name}`",
        about["description"],
        f"Tasks: {', '.join(about['tasks'])}. A run has {epochs:,} epoch{'s' * (epochs > 1)} "
        "unless told. See also [choosing a rule](README.md), [training options](../training.md) "
        "and [figures](../figures.md).",
        "## Example",
        f"`hebblab train examples/rules/{name}.yaml` runs this:",
        f"```yaml\n{example}```",
        f"Its `train_loss` is named `{plan.rule.loss_name}`, and it has these weights:",
        _table(("Array", "Axes"), arrays),
        "## Settings",
        _table(("Setting", "Default", "Values", "Meaning"), settings) or "It has none.",
    ]
    return "\n\n".join(parts) + "\n"


def _default(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return "" if value is None else f"`{text}`"


def _table(head: tuple[str, ...], rows: list[Any]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [head, *rows]]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]]) if rows else ""


if __name__ == "__main__":
    for rule, text in pages().items():
        (FOLDER / f"{rule}.md").write_text(text, encoding="utf-8")
