"""FANN's training files and SNNS's pattern files: some counts, and then a stream of numbers."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import LABEL, BadInput, Declared, File, Reader, Table, limits

_COUNTS = re.compile(r"([0-9]{1,12})\s+([0-9]{1,12})\s+([0-9]{1,12})")
_COUNT = re.compile(r"(?i)No\.\s*of\s+(\w+(?: \w+)*)\s*:\s*([0-9]{1,12})")


class Fann(Reader):
    name = "fann"
    suffixes = ("fann",)
    options = ("encoding",)

    def recognises(self, file: File) -> bool:
        """A table of three columns starts in the same way, but never goes on in the same way."""
        first, *rest = [line for line in file.head.splitlines() if line.strip()][:6] or [""]
        if counts := _COUNTS.fullmatch(first.strip()):
            widths, (rows, inputs, outputs) = [len(r.split()) for r in rest], counts.groups()
            if widths[:2] == [int(inputs), int(outputs)] or widths[:1] == [
                int(inputs) + int(outputs)
            ]:
                size = int(rows) * (int(inputs) + int(outputs))
                return set(widths) != {3} or len(file.content.split(None, size + 3)) == size + 3
            if widths[:1] and widths[0] > 1000 and len(widths) < 3:  # The head ends inside it.
                return True
        return super().recognises(file)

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
        return file.head.lstrip().startswith("SNNS pattern definition file")

    def read(self, file: File) -> Table:
        uncommented = ((at, line.partition("#")[0].strip()) for at, line in file.lines())
        lines: Iterator[tuple[int, str]] = (pair for pair in uncommented if pair[1])
        counts = {}
        for at, line in lines:
            if found := _COUNT.fullmatch(line):
                counts[found[1].lower()] = int(found[2])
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
            f"{rows * width:,} values, but it has {count:,}. Correct the counts or the patterns.",
        )
    columns = np.concatenate(chunks).reshape(rows, -1).T
    numbered = [f"c{at + 1}" for at in range(inputs + outputs)]
    targets = numbered[inputs:] or ["class"] * labelled
    return Table(
        [*columns, *[classes] * labelled],
        [*numbered, "class"] if labelled else None,
        dict.fromkeys(numbered, "number") | ({"class": "category"} if labelled else {}),
        {"class": LABEL} if labelled else {},
        Declared(target=targets[0] if len(targets) == 1 else targets or None),
    )


def _numbers(words: list[str], lines: list[tuple[int, str]]) -> NDArray[np.float64]:
    import polars as pl

    values = pl.Series(words, dtype=pl.String).cast(pl.Float64, strict=False)
    if values.null_count():
        word = words[values.is_null().arg_true()[0]]
        at = next(at for at, line in lines if word in line.split())
        raise BadInput("file", f"line {at} holds {word!r:.80}. Give a number, such as 0.5.")
    return values.to_numpy()
