"""Writing a new plugin's package from the templates."""

import re
from importlib.resources import files
from pathlib import Path

import hebblab
from hebblab.errors import BadInput, listing

KINDS = ("classification", "regression", "clustering", "memory", "sequence")


def write_package(name: str, kind: str, folder: Path) -> list[Path]:
    """Write an installable package with a working rule called `name`. Nothing is overwritten."""
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]{0,58}[A-Za-z0-9])?", name):
        raise BadInput(
            "NAME",
            f"{name[:100]!r} cannot name a package. Use up to 60 letters and digits, with a letter "
            "first and `_` or `-` between words, such as my_rule.",
        )
    stem = name.lower().replace("-", "_")
    blanks = {
        "RULE_NAME": name,
        "MODULE_NAME": f"hebblab_{stem}",
        "PACKAGE_NAME": f"hebblab-{stem.replace('_', '-')}",
        "NewRule": stem.title().replace("_", "") + "Rule",
        "HOST_VERSION": hebblab.__version__,
    }
    templates = {
        folder / f"hebblab_{stem}.py": f"{kind}.py",
        folder / "spec.yaml": f"{kind}.yaml",
        folder / "tests" / f"test_{stem}.py": "test.py",
        folder / "pyproject.toml": "pyproject.txt",
        folder / "README.md": "README.md",
    }
    try:
        if there := [path for path in templates if path.exists()]:
            raise BadInput("--dir", f"{listing(there)} would be overwritten. Give another folder.")
        (folder / "tests").mkdir(parents=True, exist_ok=True)
        for path, template in templates.items():
            text = (files(__name__) / "templates" / template).read_text("utf-8")
            path.write_text(re.sub("|".join(blanks), lambda blank: blanks[blank[0]], text), "utf-8")
    except OSError as error:
        raise BadInput("--dir", f"cannot write in {folder}: {error.strerror}.") from None
    return list(templates)
