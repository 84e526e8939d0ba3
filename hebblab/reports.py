"""What a probe finds: named tables and figures, with notices. It is the same with a lab or none."""

from os import PathLike
from pathlib import Path
from typing import Any

from hebblab import drawing
from hebblab.errors import NotFound, choices
from hebblab.spreadsheets import csv_text

Table = list[dict[str, Any]]
MEDIA_TYPES = drawing.MEDIA_TYPES | {"csv": "text/csv"}


class Report(dict[str, Any]):
    """JSON with `tables` (rows by name), `figures` (Vega-Lite specs by name) and `notices`.

    Without a name, its methods take the first table or figure.
    """

    def table(self, name: str | None = None) -> Table:
        rows: Table = self._part("table", name)
        return rows

    def figure(self, name: str | None = None, theme: drawing.Theme = "light") -> drawing.Drawn:
        """A Vega-Lite spec, which shows itself in a notebook and can `save` itself."""
        return drawing.Drawn(self._part("figure", name) | {"config": drawing.config(theme)})

    def files(self) -> list[str]:
        """What can be exported. A figure is also a `.png`, a `.pdf` and a `.json`."""
        tables, figures = self.get("tables", ()), self.get("figures", ())
        return [*(f"{name}.csv" for name in tables), *(f"{name}.svg" for name in figures)]

    def exported(self, file: str, theme: drawing.Theme = "light") -> bytes:
        name, _, kind = file.rpartition(".")
        if kind not in MEDIA_TYPES or not name:
            raise NotFound(f"There is no export {file[:100]!r}. {choices(file, self.files())}")
        if kind != "csv":
            return drawing.rendered(self.figure(name, theme), kind)
        rows = self.table(name)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        return "".join(csv_text([columns, *([*map(row.get, columns)] for row in rows)])).encode()

    def export(
        self, file: str, to: str | PathLike[str] | None = None, theme: drawing.Theme = "light"
    ) -> Path:
        """Save a table or a figure, such as `lesion.csv` or `lesion.pdf`."""
        path = Path(to or file)
        path.write_bytes(self.exported(file, theme))
        return path

    def _part(self, kind: str, name: str | None) -> Any:
        parts = self.get(f"{kind}s", {})
        if (name := name or next(iter(parts), "")) not in parts:
            remedy = choices(name, parts) if parts else "It has none."
            raise NotFound(f"This report has no {kind} {name[:100]!r}. {remedy}")
        return parts[name]

    def _repr_svg_(self) -> str | None:
        return self.figure()._repr_svg_() if self.get("figures") else None

    def __repr__(self) -> str:
        return f"<Report: {', '.join(self.files())}>"
