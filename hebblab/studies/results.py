"""What can be asked of a set of runs. A lab's, a local study's and a bundle's all answer alike."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy import polars as pl

_TEXT_COLUMNS = ("id", "name", "owner", "group", "study", "condition", "notes", "error")


class Results(ABC):
    @abstractmethod
    def comparison(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        """Means, paired differences and the best condition. It takes `baseline` and `criterion`."""

    @abstractmethod
    def curves(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        """Each condition's mean curve, with its interval. It takes `points`."""

    @abstractmethod
    def exported(self, file: str, **options: Any) -> Iterator[bytes]:
        """The pieces of an export, such as `runs.csv`, `curves.pdf` or `bundle.zip`."""

    def export(self, file: str, to: str | PathLike[str] | None = None, **options: Any) -> Path:
        """Save an export, by default under its own name. A file is replaced only by a whole one."""
        path = Path(to or file)
        draft = path.with_name(f".{path.name}.part")
        try:
            with draft.open("wb") as output:
                output.writelines(self.exported(file, **options))
            return draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def frame(self, what: str = "runs", *, pandas: bool = False) -> Any:
        """The `runs` or the `curves`, as a polars data frame or a pandas one."""
        content = io.BytesIO(b"".join(self.exported(f"{what}.csv", exact=True)))
        if pandas:
            text = dict.fromkeys(_TEXT_COLUMNS, str)
            missing: Any = {"keep_default_na": False, "na_values": ["", "nan"]}
            return pd.read_csv(content, dtype=text, **missing)
        cells = pl.read_csv(content, infer_schema=False, null_values="")
        return pl.DataFrame(c if c.name in _TEXT_COLUMNS else _numeric(c) for c in cells)


def _numeric(column: Any) -> Any:
    """The column as whole numbers or floats, if it all is."""
    for kind in (int, float):
        if (numbers := column.cast(kind, strict=False)).null_count() == column.null_count():
            return numbers
    return column
