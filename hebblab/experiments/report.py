"""An experiment's report, and the folder that it is saved as."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
lazy from ruamel.yaml import YAML

from hebblab import drawing, reports, strict_json
from hebblab.experiments.checks import BASES, Check

Rows = list[list[Any]]


class Part(BaseModel):
    """One of the ordinary studies of which an experiment is made."""

    name: str
    id: str | None
    runs: int
    spec: dict[str, Any]


class Report(BaseModel):
    """What one run of an experiment found."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    experiment: str
    title: str
    question: str
    method: str
    options: dict[str, Any]
    checks: list[Check]
    notes: list[str]
    tables: dict[str, reports.Table]
    studies: list[Part]
    figures: dict[str, dict[str, Any]]
    """Vega-Lite specs, by name."""
    data: dict[str, bytes] = Field(default_factory=dict, exclude=True)
    """With no server, the files that the studies' specs name."""

    def __repr__(self) -> str:
        return f"<Report on {self.experiment}: {self.summary}>"

    @property
    def summary(self) -> str:
        return f"{sum(check.holds for check in self.checks)} of {len(self.checks)} checks hold"

    @property
    def check_rows(self) -> Rows:
        head = ["check", "expected", "observed", "verdict", "basis"]
        return [head, *([c.name, c.expected, c.observed, c.verdict, c.basis] for c in self.checks)]

    @property
    def bases(self) -> dict[str, str]:
        """What the words in the `basis` column mean."""
        used = {check.basis for check in self.checks}
        return {basis: meaning for basis, meaning in BASES.items() if basis in used}

    def rows(self, title: str) -> Rows:
        """One of the tables as text, under its columns' names."""
        table = self.tables[title]
        return [list(table[0]), *([*map(_text, row.values())] for row in table)]

    def figure(self, name: str, theme: drawing.Theme = "light") -> drawing.Drawn:
        """A Vega-Lite spec, which shows itself in a notebook and can `save` itself."""
        return reports.Report(figures=self.figures).figure(name, theme)

    def outline(self) -> dict[str, Any]:
        """As JSON, with only a name and a title for each figure."""
        titles = [{"name": k, "title": spec["title"]["text"]} for k, spec in self.figures.items()]
        return self.model_dump(mode="json", exclude={"figures"}) | {"figures": titles}

    def save(self, folder: str | PathLike[str], kind: str = "png") -> Path:
        """Write `report.md`, `report.json`, the figures and the studies' specs in a folder."""
        ((folder := Path(folder)) / "studies").mkdir(parents=True, exist_ok=True)
        for name in self.figures:
            self.figure(name).save(folder / f"{_slug(name)}.{kind}")
        for name, content in spec_files([part.spec for part in self.studies], self.data).items():
            (folder / "studies" / name).write_bytes(content)
        (folder / "report.json").write_bytes(strict_json.dumps(self.outline(), indent=2))
        (folder / "report.md").write_text("\n\n".join(self._blocks(kind)) + "\n", "utf-8")
        return folder / "report.md"

    def _blocks(self, kind: str) -> Iterator[str]:
        yield from (f"# {self.title}", self.question, self.method)
        yield from ("## Expected and observed", f"{self.summary}.", markdown(self.check_rows))
        yield "\n".join(f"- *{basis}*: {meaning}." for basis, meaning in self.bases.items())
        yield from self.notes
        for title in self.tables:
            yield from (f"## {title}", markdown(self.rows(title)))
        yield "## Figures"
        for name, spec in self.figures.items():
            yield f"![{spec['title']['text']}]({_slug(name)}.{kind})"
        yield "## Studies"
        yield "\n".join(
            f"- [{part.name}](studies/{_slug(part.name)}.yaml): {part.runs:,} runs"
            + (f", study {part.id}" if part.id else "")
            for part in self.studies
        )


def markdown(rows: Sequence[Sequence[Any]]) -> str:
    head, *body = ([_escaped(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def _text(cell: Any) -> str:
    return f"{cell:.4g}" if isinstance(cell, float) else "–" if cell is None else str(cell)


def _escaped(cell: str) -> str:
    return re.sub(r"[\\|<*\[`]", r"\\\g<0>", " ".join(cell.split()))


def yaml_text(spec: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 100
    # Through JSON, so that a part that is used twice is written twice, and not as an alias.
    yaml.dump(strict_json.loads(strict_json.dumps(spec)), text)
    return text.getvalue()


def spec_files(specs: Sequence[Mapping[str, Any]], data: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each spec as a file for `hebblab train` or `hebblab submit`, and the data that they name."""
    return {f"{_slug(spec['name'])}.yaml": yaml_text(spec).encode() for spec in specs} | dict(data)


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")
