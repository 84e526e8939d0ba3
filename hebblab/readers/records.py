"""JSON and JSON Lines: records, rows or columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic_core import from_json
lazy import polars as pl

from hebblab.plugin import BadInput, Declared, File, Reader, Table, limits, listing

_CHUNK_CELLS = 200_000


class Json(Reader):
    name = "json"
    suffixes = ("json", "jsonl", "ndjson")
    options = ("encoding", "member")

    def recognises(self, file: File) -> bool:
        return super().recognises(file) or bool(re.match(r'\s*(\{\s*"|\[\s*[\[{"])', file.head))

    def read(self, file: File) -> Table:
        if re.match(r"\s*[\[{].*[\]}]\s*[\r\n]\s*[\[{]", file.head):
            return _rows(file, (_parsed(line, f" in line {at}") for at, line in file.lines()))
        value = _parsed(file.utf8(), "")
        if (
            file.suffix in ("jsonl", "ndjson")
            and isinstance(value, dict)
            and not file.options.member
        ):
            value = [value]
        for key in file.options.member.split(".") if file.options.member else ():
            if not isinstance(value, dict) or key not in value:
                keys = listing(map(repr, value)) if isinstance(value, dict) else "none"
                raise BadInput("member", f"there is no key {key!r}. There are {keys}.")
            value = value[key]
        return _document(file, value)


def _parsed(text: str | bytes, where: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        raise BadInput(
            "file", f"it is not valid JSON{where}, or is nested over 200 deep: {error}. Correct it."
        ) from None


def _document(file: File, value: Any) -> Table:
    if not isinstance(value, dict):
        return _rows(file, iter(value if isinstance(value, list) else []))
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(type(r) is list for r in rows):
        for at, row in enumerate(rows, 1):
            if len(row) != len(names):
                raise BadInput("file", f"row {at} has {len(row)} values for {len(names)} columns.")
        return _records(dict(zip(map(str, names), row, strict=True)) for row in rows)
    inner = list(value.values())
    if inner and all(isinstance(v, dict) and v.keys() == inner[0].keys() for v in inner):
        # As pandas writes a frame: by column and then by index, or else the other way round.
        if all(map(str.isdecimal, value)) and not all(map(str.isdecimal, inner[0])):
            return _records(inner)
        if not any(isinstance(cell, list) for v in inner for cell in v.values()):
            return _records({name: v[key] for name, v in value.items()} for key in inner[0])
    lists = {name: v for name, v in value.items() if isinstance(v, list) and v}
    if not lists:
        if wrapped := [name for name, v in value.items() if isinstance(v, dict)]:
            raise BadInput("file", f"its table may be under {listing(wrapped)}. State `member`.")
        return _records([value])
    longest = max(lists, key=lambda name: len(lists[name]))
    first = lists[longest][0]
    if isinstance(first, dict):
        used = [longest]
    else:
        used = [name for name, v in lists.items() if len(v) == len(lists[longest])]
        if not isinstance(first, list) and len(used) < len(lists):
            sizes = listing(f"{name!r} has {len(v):,}" for name, v in lists.items())
            raise BadInput("file", f"its columns differ in length: {sizes}. Fill them with null.")
    if len(used) == 1 and isinstance(first, dict | list):
        table = _rows(file, iter(lists[longest]))
    else:
        rows = zip(*(lists[name] for name in used), strict=True)
        table = _records(dict(zip(used, row, strict=True)) for row in rows)
    target = [name for name in table.names or () if re.fullmatch(r"targets\d*", name)]
    if "inputs" in used and target:
        table = replace(table, declared=Declared(target=target if target[1:] else target[0]))
    if skipped := listing(repr(name) for name in value if name not in used):
        notice = f"Read {listing(map(repr, used))}, and skipped {skipped}. Or state a `member`."
        return replace(table, notices=[*table.notices, notice])
    return table


def _rows(file: File, rows: Iterator[Any]) -> Table:
    first = next(rows, None)
    if first is None:
        raise BadInput("file", 'it holds no rows. Give a list of objects: [{"x": 1, "y": "a"}].')

    def checked() -> Iterator[Any]:
        for at, row in enumerate(chain([first], rows), 1):
            if any(isinstance(row, kind) != isinstance(first, kind) for kind in (dict, list)):
                raise BadInput("file", f"row {at} is {row!r:.60}, unlike row 1. Correct it.")
            yield row

    if isinstance(first, dict):
        return _records(checked())
    return file.read_rows([cell for _, cell in _cells("", row)] for row in checked())


def _cells(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """An object's fields become `name.field`, and a list's items `name1`, `name2`, …"""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _cells(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list):
        for at, inner in enumerate(value, 1):
            yield from _cells(f"{name}{'_' * name[-1:].isdecimal()}{at}", inner)
    else:
        yield name, value


def _records(records: Iterable[dict[str, Any]]) -> Table:
    done: dict[str, pl.Series] = {}
    waiting: list[dict[str, Any]] = []

    def flush(count: int) -> None:
        names = dict.fromkeys(chain(done, chain.from_iterable(waiting)))
        limits.check_table(count, len(names))
        for name in names:
            cells = [None if (cell := row.get(name)) is None else str(cell) for row in waiting]
            if name not in done:
                done[name] = pl.Series(dtype=pl.String).extend_constant(None, count - len(waiting))
            done[name].append(pl.Series(cells, dtype=pl.String))
        waiting.clear()

    count = size = 0
    for count, record in enumerate(records, 1):
        if not {dict, list}.isdisjoint(map(type, record.values())):
            cells = list(_cells("", record))
            if len(record := dict(cells)) < len(cells):
                raise BadInput("file", f"in row {count}, nested and plain names clash. Rename one.")
        waiting.append(record)
        if (size := size + len(record) + 1) > _CHUNK_CELLS:
            size = 0
            flush(count)
    flush(count)
    return Table(list(done.values()), list(done))
