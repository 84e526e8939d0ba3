"""What a caller may give as data (a path, a data frame or an array), as a file or as rows."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

lazy import numpy as np
lazy import polars as pl

from hebblab.errors import BadInput, TooLarge

MOST_FOLDER_BYTES = 10**9
DATASET_FIELDS = ("dataset", "test", "validation", "monitor")
_NAMES_DATASET = re.compile(
    rf"(/base|/conditions/[^/]*|/grid|/random/values)?/data[/.]({'|'.join(DATASET_FIELDS)})"
)


def opened(data: Any, targets: Any = None) -> tuple[str, IO[bytes]]:
    """The name and the contents of a file that holds `data`, followed by any `targets`."""
    if isinstance(data, str | os.PathLike):
        if targets is not None:
            raise BadInput("targets", "go with an array or a frame. A file holds its own.")
        path = Path(data)  # which makes the working folder of an empty name
        return _zipped(path) if data and path.is_dir() else (path.name, path.open("rb"))
    file = io.BytesIO()
    if _is_frame(data) or isinstance(data, Mapping):
        frame = _frame(data)
        if targets is not None:
            more = _frame(targets if _is_frame(targets) else _by_name(targets))
            _check_lengths(len(frame), len(more))
            if clash := set(frame.columns) & set(more.columns):
                raise BadInput("targets", f"the data have a column {min(clash)!r} too. Drop one.")
            frame = frame.hstack(more)
        frame.write_parquet(file, compression="lz4")
        name = "frame.parquet"
    else:
        if targets is None:
            np.save(file, _array(data, "data"), allow_pickle=False)
            name = "array.npy"
        else:
            x, y = _array(data, "data"), _array(targets, "targets")
            _check_lengths(len(x), len(y))
            np.savez(file, x=x, y=y, allow_pickle=False)
            name = "arrays.npz"
    file.seek(0)
    return name, file


def _zipped(folder: Path) -> tuple[str, IO[bytes]]:
    """The same files always give the same bytes, so that a lab knows them again."""
    paths, size = [], 0
    for path in filter(Path.is_file, folder.rglob("*")):
        paths.append(path)
        if (size := size + path.stat().st_size) > MOST_FOLDER_BYTES:
            raise TooLarge("data", f"{folder} holds over 1 GB. Give a smaller folder.")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for path in sorted(paths):
            name = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            archive.writestr(name, path.read_bytes())
    file.seek(0)
    return f"{folder.resolve().name}.zip", file


def as_rows(inputs: Any) -> Any:
    """Inputs as JSON has them: a frame's rows by column name, and null in place of NaN."""
    if _is_frame(inputs):
        frame = _frame(inputs).with_columns(pl.selectors.temporal().cast(pl.String))
        inputs = frame.to_dicts()
    return _without_nan(inputs)


def _without_nan(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [*map(_without_nan, value)]
    if isinstance(value, dict):
        return {name: _without_nan(cell) for name, cell in value.items()}
    return None if isinstance(value, float) and value != value else value


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns")


def _check_lengths(rows: int, targets: int) -> None:
    if rows != targets:
        raise BadInput("targets", f"there are {targets:,} for {rows:,} rows. Give one for each.")


def _by_name(targets: Any) -> dict[str, Any]:
    array = _array(targets, "targets")
    if array.ndim == 1:
        return {getattr(targets, "name", None) or "y": targets}
    return {f"y{at}": column for at, column in enumerate(array.T, 1)}


def _array(data: Any, field: str) -> Any:
    """Objects become strings, from which the lab reads numbers again: it takes no pickles."""
    data = data.toarray() if hasattr(data, "toarray") else data
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise BadInput(field, "its rows differ in length. Give rows of one length.") from None
    if not array.ndim:
        raise BadInput(field, f"is {data!r:.80}. Give a path, an array or a data frame.")
    if array.dtype == object or np.ma.is_masked(array):
        cells = np.array(array.tolist(), object)
        if any(isinstance(cell, dict | list) for cell in cells.flat):
            raise BadInput(field, "its cells must be numbers or strings. Make it a data frame.")
        return np.array([_text(cell) or "" for cell in cells.flat]).reshape(array.shape)
    return np.asarray(array)


def _text(cell: Any) -> str | None:
    absent = cell is None or type(cell).__name__ == "NAType" or cell != cell
    return None if absent else str(cell)


def _frame(data: Any) -> pl.DataFrame:
    """Column by column, because polars needs PyArrow to take a whole pandas frame."""
    if isinstance(data, pl.DataFrame):
        return data
    if hasattr(data, "reset_index") and (any(data.index.names) or data.index.dtype.kind == "M"):
        data = data.reset_index()
    if not hasattr(data, "items"):
        return pl.DataFrame(data)
    columns = []
    for name, cells in data.items():
        array = _array(cells, str(name))
        if array.ndim != 1:
            raise BadInput(str(name), "a column must be flat. Give each its own name.")
        column = pl.Series(str(name), array)
        column = column.replace("", None) if column.dtype == pl.String else column
        if str(getattr(cells, "dtype", "")) == "category":
            labels = pl.Series(str(name), [*map(_text, cells)], dtype=pl.String)
            column = labels.cast(pl.Categorical)
        columns.append(column)
    try:
        return pl.DataFrame(columns)
    except pl.exceptions.PolarsError as error:
        raise BadInput("data", f"give columns of one length and different names: {error}") from None


def with_datasets(
    spec: Mapping[str, Any], use: Callable[[Any, dict[str, Any]], str]
) -> dict[str, Any]:
    """The spec with `use(data, options)` in place of each path object, frame, array or
    `{file: …, option: …}` that stands where a dataset is named."""

    def resolved(value: Any) -> Any:
        if isinstance(value, Mapping) and "file" in value:
            return use(value["file"], {k: v for k, v in value.items() if k != "file"})
        given = (
            isinstance(value, os.PathLike) or _is_frame(value) or bool(getattr(value, "shape", ()))
        )
        return use(value, {}) if given else value

    changed: dict[str, Any] = each_dataset(spec, resolved)
    return changed


def each_dataset(value: Any, change: Callable[[Any], Any], path: str = "") -> Any:
    """A run's or a study's spec, with `change` applied wherever a dataset is named."""
    if _NAMES_DATASET.fullmatch(path) and not isinstance(value, list):
        return change(value)
    if isinstance(value, Mapping) and path.count("/") < 5:
        return {
            k: each_dataset(v, change, f"{path}/{str(k).replace('/', '')}")
            for k, v in value.items()
        }
    if isinstance(value, list) and (_NAMES_DATASET.fullmatch(path) or path.endswith("/grid/data")):
        return [each_dataset(item, change, path) for item in value]
    return value
