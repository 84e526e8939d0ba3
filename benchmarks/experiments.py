"""Run the classic experiments, and write their table in docs/experiments.md.

    python -P benchmarks/experiments.py [--files FOLDER] [--lab] [NAME ...]

Only the rows of the experiments that are run change. One whose files are not in FOLDER is not run.
With --lab, each is only timed on the running lab, from submitting it to holding its report.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import hebblab
from hebblab.experiments import catalogue
from hebblab.experiments.checks import Check
from hebblab.experiments.report import markdown

PAGE = Path(__file__).parents[1] / "docs/experiments.md"
START, END = "<!-- benchmarks/experiments.py writes this table. -->", "<!-- The end of it. -->"
HEAD = ["Experiment", "Check", "Expected", "Basis", "Observed", "Verdict"]
FILES = {
    "sonar": {"train": "sonar/sonar-train.csv", "test": "sonar/sonar-test.csv"},
    "voices": {"clips": "spoken-digits"},
    "forecast": {"series": "sunspots/monthly-sunspots.csv"},
    "nettalk": {"dictionary": "nettalk/nettalk.data"},
}


def rows(name: str, files: dict[str, Path]) -> str:
    """As a user would run it, so that the time includes starting Python."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "hebblab",
        "experiment",
        "run",
        name,
        "--local",
        "--json",
    ]
    began = sum(os.times()[2:4])
    printed = subprocess.check_output([*command, *(f"--file={k}={v}" for k, v in files.items())])
    seconds = sum(os.times()[2:4]) - began  # of its processes, whatever else the machine is doing
    checks = [Check(**check) for check in json.loads(printed)["checks"]]
    table = [["", c.name, c.expected, c.basis, c.observed, c.verdict] for c in checks]
    text = markdown([HEAD, *table]).split("\n", 2)[2]
    text = re.sub(r"(?m)\| (does not replicate|differs) \|$", r"| **\1** |", text)
    return f"| `{name}`, {seconds:.0f} s {text[3:]}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--files", type=Path, default=Path("data"), metavar="FOLDER")
    parser.add_argument("--lab", action="store_true")
    asked, new = parser.parse_args(), {}
    for name in asked.names or catalogue.NAMES:
        files = {key: asked.files / path for key, path in FILES.get(name, {}).items()}
        if not all(path.exists() for path in files.values()):
            print(f"{name}: not run, for want of its files")
        elif asked.lab:
            began, report = time.monotonic(), hebblab.Client().experiment(name, files)
            print(f"{name}: {time.monotonic() - began:.1f} s, {report.summary}")
        else:
            new[name] = rows(name, files)
    before, rest = PAGE.read_text().split(START)
    table, after = rest.split(END)
    old = {found[1]: found[0] for found in re.finditer(r"\| `([\w-]+)`.*\n(?:\|  \|.*\n)*", table)}
    body = "".join(
        new.get(name) or old.get(name) or f"| `{name}` | not run | | | | |\n"
        for name in catalogue.NAMES
    )
    PAGE.write_text(f"{before}{START}\n\n{markdown([HEAD])}\n{body}\n{END}{after}")


if __name__ == "__main__":
    main()
