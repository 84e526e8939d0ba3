"""NumPy's and MATLAB's files of arrays. Nothing in them is ever unpickled."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.io import matlab

from hebblab.plugin import BadInput, Declared, File, Reader, ReadOptions, Table, limits, listing

from . import zips

_TARGET = re.compile(r"(?i)(.*[_.])?(y|t)([_.].*)?|.*(target|label|class|output).*")
_PART = re.compile(
    r"(?i)_?(?:(?<![a-z])|(?<=^[xyt]))(train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?)(?=$|_|[xy]$)"
)


class Npy(Reader):
    name = "npy"
    signatures = (b"\x93NUMPY",)
    options = ("transpose",)

    def read(self, file: File) -> Table:
        array = _loaded(io.BytesIO(file.content), len(file.content), "the array")
        return _table({"c": array}, file.options, [])


class Npz(Reader):
    name = "npz"
    options = ("arrays", "transpose")

    def recognises(self, file: File) -> bool:
        return zips.first_name(file).endswith(b".npy")

    def read(self, file: File) -> Table:
        archive, arrays, wanted = zips.opened(file), {}, file.options.arrays
        names = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        _check_named(wanted, list(names))
        for name in wanted or names:
            arrays[name] = _loaded(archive.open(names[name]), names[name].file_size, repr(name))
        return _table(arrays, file.options, [])


class Matlab(Reader):
    name = "matlab"
    signatures = (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")
    options = ("arrays", "transpose")

    def recognises(self, file: File) -> bool:
        return super().recognises(file) or (file.suffix == "mat" and b"\0" in file.content[:128])

    def read(self, file: File) -> Table:
        if file.content.startswith((b"MATLAB 7.3", b"\x89HDF")):
            raise BadInput(
                "file", "it is a MATLAB v7.3 file, which is HDF5. Save it with save(..., '-v7')."
            )
        stream = io.BytesIO(file.content)
        cells = sum(prod(shape) for _, shape, _ in matlab.whosmat(stream))
        limits.check("file", cells, "cells", limits.CELLS, "Save fewer variables.")
        variables = matlab.loadmat(stream, simplify_cells=True, spmatrix=False)
        found = dict(_variables({k: v for k, v in variables.items() if not k.startswith("__")}))
        _check_named(file.options.arrays, list(found))
        found = {name: found[name] for name in file.options.arrays or found}
        arrays = {name: array for name, array in found.items() if array is not None}
        notices = [
            f"Skipped {listing(odd)}: only matrices and lists of text can be read. Convert a table "
            "with table2array, or write it with writetable."
            for odd in [[repr(name) for name in found if name not in arrays]]
            if odd
        ]
        return _table(arrays, file.options, notices)


def _variables(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each variable and field of a struct as an array, or as None if it cannot be one."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{prefix}{name}.")
            continue
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            columns = {key: np.array([row[key] for row in value], object) for key in value[0]}
            yield from _variables(columns, f"{prefix}{name}.")
            continue
        array = value.toarray() if hasattr(value, "toarray") else np.asarray(value, None)
        if array.dtype == object and all(np.size(cell) < 2 for cell in array.flat):
            cells = [str(np.ravel(cell)[0]) if np.size(cell) else "" for cell in array.flat]
            array = np.array(cells).reshape(array.shape)
        yield prefix + name, array if array.dtype.kind in "biufU" else None


def _check_named(wanted: list[str], names: list[str]) -> None:
    if lacking := [repr(name) for name in wanted if name not in names]:
        raise BadInput("arrays", f"there is no {listing(lacking)}. There are {listing(names)}.")


def _loaded(stream: IO[bytes], size: int, name: str) -> NDArray[Any]:
    """The header is checked first, because NumPy allocates whatever it says."""
    old = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(stream)
    if dtype.hasobject:
        raise BadInput(
            "file",
            f"{name} holds pickled objects, which could run code and are never read. Save it as "
            "numbers or strings, with `.astype(float)` or `.astype(str)`.",
        )
    if prod(shape) * max(1, dtype.itemsize) > size or min(shape, default=0) < 0:
        raise BadInput("file", f"{name} claims the shape {shape}, but is cut short. Save it again.")
    limits.check("file", prod(shape), "cells", limits.CELLS, "Save fewer rows or columns.")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _table(arrays: dict[str, NDArray[Any]], options: ReadOptions, notices: list[str]) -> Table:
    """The arrays side by side, with a row for each pattern."""
    every = list(arrays)
    arrays = {name: array for name, array in arrays.items() if array.ndim and array.size}
    if not arrays:
        raise BadInput("file", " ".join(["it holds no array with rows.", *notices]))
    chosen, turned = _together(arrays), options.transpose
    if turned is not False:
        others = _together({name: np.moveaxis(a, -1, 0) for name, a in arrays.items()})
        if turned or _size(others) > _size(chosen):
            chosen = others
            notices += [
                "The arrays agree only in their last dimension, so each column is a pattern. If "
                "not, state `transpose=false`."
            ] * (not turned)
    if skipped := [repr(name) for name in every if name not in chosen]:
        if options.arrays:
            shapes = listing(f"{name} is {array.shape}" for name, array in arrays.items())
            raise BadInput("arrays", f"they differ in their number of rows: {shapes}.")
        notices.append(
            f"Read {listing(map(repr, chosen))}, and skipped {listing(skipped)}. For others, list "
            "them in `arrays`."
        )
    rows = len(next(iter(chosen.values())))
    limits.check_table(rows, sum(array.size for array in chosen.values()) // rows)
    parts = {name: list(_columns(_common(name), array)) for name, array in chosen.items()}
    targets = [name for name in chosen if _TARGET.fullmatch(_common(name))]
    inputs = [array for name, array in chosen.items() if name not in targets]
    target = [name for name, _ in parts[targets[0]]] if len(targets) == 1 and inputs else []
    pictured = len(inputs) == 1 and inputs[0].ndim in (3, 4)
    declared = Declared(
        target=target[0] if len(target) == 1 else target or None,
        image=list(inputs[0].shape[1:]) if pictured else None,
    )
    names, columns = zip(*(pair for part in parts.values() for pair in part), strict=True)
    named = every != ["c"] or arrays["c"].dtype.names
    return Table([*columns], [*names] if named else None, declared=declared, notices=notices)


def _common(name: str) -> str:
    """`x_train` and `x_test` give their columns the same names, so that they can be matched."""
    return _PART.sub("", name).strip("_") or "x"


def _size(arrays: dict[str, NDArray[Any]]) -> int:
    return sum(array.size for array in arrays.values())


def _together(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The largest set with equally many rows. Training and test arrays are never of one set."""
    sets = defaultdict[tuple[int, bool], dict[str, NDArray[Any]]](dict)
    for name, array in arrays.items():
        part = _PART.search(name)
        sets[len(array), bool(part and "train" not in part[1].lower())][name] = array
    return sets[max(sets, key=lambda key: (not key[1], _size(sets[key])))]


def _columns(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(field, array[field])
        return
    if array.dtype.kind not in "biufUSM":
        raise BadInput("file", f"{name!r} holds {array.dtype.name}. Give real numbers or strings.")
    columns = array.reshape(len(array), -1).T
    for at, column in enumerate(columns, 1):
        if column.dtype.kind in "SM":
            column = np.strings.decode(column) if column.dtype.kind == "S" else column.astype(str)
        yield f"{name}{at}" if len(columns) > 1 else name, column
