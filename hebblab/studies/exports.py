"""The files that any selection of runs can be taken away as."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hebblab import drawing
from hebblab.errors import NotFound, choices
from hebblab.spreadsheets import csv_text
from hebblab.studies import bundles, figures, sheets, tables
from hebblab.studies.comparison import Comparing, compare
from hebblab.studies.curves import Drawing, mean_curves
from hebblab.studies.records import Selection

FILES = {
    "runs.csv": "text/csv",
    "curves.csv": "text/csv",
    "marks.csv": "text/csv",
    "table.md": "text/markdown",
    "table.tex": "application/x-tex",
    "bundle.zip": "application/zip",
} | {
    f"{figure}.{kind}": media_type
    for figure in ("curves", "scores")
    for kind, media_type in drawing.MEDIA_TYPES.items()
}


class Exporting(Comparing, Drawing):
    exact: bool = False
    """Leave text in a CSV exactly as it is, even if a spreadsheet would take it for a formula."""


def exported(
    file: str,
    selection: Selection,
    asked: Exporting,
    people: Iterable[str] = (),
    render: Callable[[Mapping[str, Any], str], bytes] = drawing.rendered,
) -> Iterator[bytes]:
    """One of `FILES`, in pieces. Any refusal comes before the first."""
    if file not in FILES:
        raise NotFound(f"There is no export called {file[:100]!r}. {choices(file, FILES)}")
    stem, _, kind = file.partition(".")
    if kind == "zip":
        return bundles.bundled(selection)
    if file == "curves.csv":
        return map(str.encode, sheets.curves_csv(selection, guarded=not asked.exact))
    if kind == "csv":
        rows = sheets.run_rows(selection, people)
        return map(str.encode, csv_text(rows, guarded=not asked.exact))
    if stem == "curves":
        return iter([render(figures.curves_figure(mean_curves(selection, asked)), kind)])
    comparison = compare(selection, asked)
    if stem == "scores":
        return iter([render(figures.scores_figure(comparison), kind)])
    return iter([(tables.markdown if kind == "md" else tables.latex)(comparison).encode()])
