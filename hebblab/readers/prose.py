"""Plain text, as a sequence of words or of letters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
lazy import polars as pl

from hebblab.plugin import BadInput, Declared, File, Reader, Table, limits

_WORD = r"\w+(?:['-]\w+)*|[^\w\s]"
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ")
_RARE = "<rare>"


class Words(Reader):
    name = "words"
    options = ("encoding", "vocabulary")

    def recognises(self, file: File) -> bool:
        """It is mostly words, and no separator cuts its lines into equally many cells."""
        stated = file.options.separator or file.options.header is not None
        if file.suffix not in ("txt", "text", "md", "names") or stated:
            return False
        lines, words = [s for s in file.head.splitlines() if s.strip()], file.head.split()
        if len(words) < 4 or 5 * sum(bool(re.search(r"\d", word)) for word in words) > len(words):
            return False
        for separator in "\t;|,":
            count, share = _commonest(line.count(separator) for line in lines)
            if count and share > 0.7 and (separator != "," or len(words) < 4 * count * len(lines)):
                return False
        return len(lines) == 1 or _commonest(len(line.split()) for line in lines)[1] < 0.9

    def read(self, file: File) -> Table:
        notice = (
            "Read as a sequence of words and punctuation marks, in lower case. For letters, state "
            "`format=letters`; for a table, `format=delimited`."
        )
        return _table(file, "word", [notice] * (not file.options.format))


class Letters(Reader):
    name = "letters"
    options = Words.options

    def read(self, file: File) -> Table:
        return _table(file, "letter", [])


def _commonest(counts: Iterable[int]) -> tuple[int, float]:
    tally = Counter(counts)
    count, times = tally.most_common(1)[0]
    return count, times / tally.total()


def _table(file: File, name: str, notices: list[str]) -> Table:
    """A row for each symbol, with the numbers of its line and of its paragraph."""
    numbers, lines = [], []
    for number, line in file.lines():
        numbers.append(number)
        lines.append(unicodedata.normalize("NFC", line).translate(_STRAIGHT))
    if not lines:
        raise BadInput("file", "it is empty. Upload some text.")
    text = pl.Series(lines)
    text, pattern = (text.str.to_lowercase(), _WORD) if name == "word" else (text + "\n", "(?s).")
    counts = text.str.count_matches(pattern).to_numpy()
    limits.check_table(int(counts.sum()), 3)
    symbols = text.str.extract_all(pattern).filter(counts > 0).explode().alias(name)
    most = file.options.vocabulary or limits.SYMBOLS
    if (different := symbols.n_unique()) > most:
        tally = symbols.value_counts().sort("count", name, descending=[True, False])
        symbols = symbols.set(~symbols.is_in(tally[name][: most - 1].to_list()), _RARE)
        notices.append(
            f"Kept the {most - 1:,} commonest of {different:,} {name}s, and made the rest {_RARE}. "
            "For another number, state `vocabulary`."
        )
    paragraphs = np.cumsum(np.diff(numbers, prepend=-1) > 1)
    return Table(
        [paragraphs.repeat(counts), np.repeat(numbers, counts), symbols],
        ["paragraph", "line", name],
        {name: "category"},
        dict.fromkeys(("paragraph", "line"), "an id"),
        Declared(test=0, symbols=name, sequence="paragraph", reading={"format": f"{name}s"}),
        notices,
    )
