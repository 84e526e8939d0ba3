"""FANN's training files and SNNS's pattern files: some counts, and then a stream of numbers."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
lazy import polars as pl

from hebblab.plugin import LABEL, BadInput, ColumnType, Declared, File, Reader, Table, limits

_COUNTS = re.compile(r"([0-9]{1,12})\s+([0-9]{1,12})\s+([0-9]{1,12})")
_COUNT = re.compile(r"(?i)No\.\s*of\s+(\w+(?:\s+\w+)*)\s*:\s*([0-9]{1,12})")


class Fann(Reader):
    name = "fann"
    suffixes = ("fann",)
    options = ("encoding",)

    def recognises(self, file: File) -> bool:
        """A table of three columns starts in the same way, but its rows do not add up."""
        first, *rest = [line for line in file.head.splitlines() if line.strip()] or [""]
        if not (rest and (counts := _COUNTS.fullmatch(first.strip()))):
            return super().recognises(file)
        if len(rest[0].split()) != 3 or (rest[1:] and len(rest[1].split()) != 3):
            return True
        rows, inputs, outputs = map(int, counts.groups())
        lines = {3: rows, 6: 2 * rows}.get(inputs + outputs)
        whole = lines == file.content.strip().count(b"\n")
        return whole or super().recognises(file)

    def read(self, file: File) -> Table:
        lines = iter(file.lines())
        counts = _COUNTS.fullmatch(next(lines, (0, ""))[1])
        if not counts:
            raise BadInput(
                "file", "its first line must count the patterns, inputs and outputs: `4 2 1`."
            )
        return _table(lines, *map(int, counts.groups()))


class Snns(Reader):
    name = "snns"
    options = ("encoding",)

    def recognises(self, file: File) -> bool:
        return bool(re.search(r"SNNS\s+pattern\s+definition", file.head[:200]))

    def read(self, file: File) -> Table:
        uncommented = ((at, line.partition("#")[0].strip()) for at, line in file.lines())
        lines: Iterator[tuple[int, str]] = (pair for pair in uncommented if pair[1])
        counts = {}
        for at, line in lines:
            if found := _COUNT.fullmatch(line):
                counts[" ".join(found[1].lower().split())] = int(found[2])
            elif re.match(r"[-+.\d]", line):
                lines = chain([(at, line)], lines)
                break
        if any(count for name, count in counts.items() if name.startswith("variable")):
            raise BadInput("file", "its patterns vary in size. Cut them to one size in SNNS.")
        if not counts.keys() >= {"patterns", "input units"}:
            raise BadInput("file", "it lacks `No. of patterns : N` or `No. of input units : N`.")
        sizes = counts["patterns"], counts["input units"], counts.get("output units", 0)
        return _table(lines, *sizes, labelled=bool(counts.get("classes")))


def _table(
    lines: Iterator[tuple[int, str]],
    rows: int,
    inputs: int,
    outputs: int,
    *,
    labelled: bool = False,
) -> Table:
    """If the patterns are `labelled`, each ends with the name of its class."""
    width, chunks, classes, count = inputs + outputs + labelled, [], list[str](), 0
    limits.check_table(rows, width)
    if not (rows and inputs):
        raise BadInput("file", f"it counts {rows} patterns of {inputs} inputs. Give at least one.")
    while some := list(islice(lines, 1 + 100_000 // width)):
        words = " ".join(line for _, line in some).split()
        names = slice((width - 1 - count) % width, None, width) if labelled else slice(0)
        count += len(words)
        classes += words[names]
        del words[names]
        chunks.append(_numbers(words, some))
    if count != rows * width:
        raise BadInput(
            "file",
            f"it counts {rows:,} patterns of {inputs:,} inputs and {outputs:,} outputs, which make "
            f"{rows * width:,} values, but it has {count:,}. Correct them or, if this is a "
            "table, state `format=delimited`.",
        )
    columns = np.concatenate(chunks).reshape(rows, -1).T
    numbered = [f"c{at + 1}" for at in range(inputs + outputs)]
    targets = numbered[inputs:] or ["class"] * labelled
    types: dict[str, ColumnType] = dict.fromkeys(numbered, "number")
    declared = Declared(target=targets[0] if len(targets) == 1 else targets or None)
    if not labelled:
        return Table([*columns], None, types, declared=declared)
    types["class"] = "category"
    return Table([*columns, classes], [*types], types, {"class": LABEL}, declared)


def _numbers(words: list[str], lines: list[tuple[int, str]]) -> NDArray[np.float64]:
    values = pl.Series(words, dtype=pl.String).cast(pl.Float64, strict=False)
    if values.null_count():
        word = words[values.is_null().arg_true()[0]]
        at = next(at for at, line in lines if word in line.split())
        raise BadInput("file", f"line {at} holds {word!r:.80}. Give a number, such as 0.5.")
    return values.to_numpy()
