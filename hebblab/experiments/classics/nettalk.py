"""Learning to read aloud (Sejnowski and Rosenberg, 1987)."""

import numpy as np

from hebblab.errors import BadInput
from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, near
from hebblab.experiments.clusters import parted_at_top
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Given,
    Options,
    Seeds,
    Sheet,
    Wanted,
    experiment,
)
from hebblab.plugin.charts import spaced

LEARNT, MOST_WORDS, MOST_LETTERS = 1000, 50_000, 30
HIDDEN = {"no hidden units": [], "120 hidden units": [120]}
AS_TEXT = {"header": False, "separator": "tab", "quote": "none", "types": "*:text"}
Entries = list[tuple[str, str]]


class Reading(Options):
    seeds: Seeds = 2


@experiment(
    "nettalk",
    "NETtalk: learning to read aloud",
    Reading,
    dictionary=Wanted(
        "nettalk.data, from “Connectionist Bench (Nettalk Corpus)” in the UCI Machine Learning "
        "Repository, which allows non-commercial research. After ten lines of notice, each line "
        "has a word and its phonemes, one for each letter, parted by a tab.",
        reading=AS_TEXT | {"skip": 10},
    ),
    common=Wanted(
        "The commonest words of English, commonest first and one to a line. Without them, the "
        "words to learn are drawn at random.",
        required=False,
        reading=AS_TEXT,
    ),
)
def conduct(options: Reading, files: Files) -> Course:
    """English spelling has rules, and exceptions to them all. NETtalk was given no rules: it saw
    seven letters at a time, and learnt the sound of the middle one. How much do its hidden units
    add, how well does it read words that it never saw, and what has it found out about letters?

    Networks with no hidden layer, and with 120 hidden units, learn 1,000 words for 30 epochs. They
    are scored by the share of letters that get the right phoneme, on those words and on the whole
    dictionary. The mean hidden activations for the commonest letter-to-sound pairs are clustered.
    """
    entries = _entries(files["dictionary"])
    learnt = (
        _common(entries, files["common"])
        if "common" in files
        else [entries[at] for at in spaced(len(entries), LEARNT)]
    )
    data = {"dataset": _sheet("learnt-words", learnt), "test": _sheet("all-words", entries)}
    base = {
        "rule": "mlp",
        "params": {"learning_rate": 0.1},
        "data": data | {"features": ["word"], "target": "phonemes", "letters": True, "window": 7},
        "epochs": 30,
    }
    conditions = {name: {"params": {"hidden": hidden}} for name, hidden in HIDDEN.items()}
    (study,) = yield [{"base": base, "conditions": conditions, "seeds": options.seeds}]

    plain, full = (study.scores(name, "train_accuracy").mean() for name in HIDDEN)
    whole = study.scores("120 hidden units", "test_accuracy").mean()
    run = study.of("120 hidden units")[0]
    probed = run.probe(
        "hidden", by=["word[+0]", "target"], part="train", most=70, linkage="complete"
    )
    sounded = [row["item"] for row in probed.table() if row["class"] != "-"]
    parted = parted_at_top(probed, {pair: pair[0] in "aeiouy" for pair in sounded})
    checks = [
        near(
            "letters right in the learnt words, with no hidden units",
            plain,
            0.82,
            0.03,
            "published",
        ),
        near("letters right in the learnt words, with 120", full, 0.98, 0.03, "published"),
        near("letters right in the whole dictionary, with 120", whole, 0.77, 0.03, "published"),
        at_least(
            "pairs that the first split sorts into vowels and consonants",
            parted,
            0.9,
            "second-hand",
        ),
    ]
    notes = [
        "The original predicted articulatory features, such as voicing, and took the nearest "
        "phoneme. These networks have an output for each phoneme, and leave stress out.",
        f"{len(learnt):,} of {len(entries):,} words were learnt."
        + (
            ""
            if "common" in files
            else " They were drawn at random, whereas the published figures are for the commonest, "
            "which are less regular. Give the file `common` for a like comparison."
        ),
    ]
    errors = {name: (np.arange(1, 31), study.curves_of(name).mean(axis=0)) for name in HIDDEN}
    figures = {
        "learning": charts.lines(
            "Learning to read", "The mean over the seeds.", ("epoch", "cross-entropy"), errors
        ),
        "dendrogram": charts.titled(
            "Letters and their sounds, as seed 0 sees them", probed.figure("dendrogram")
        ),
    }
    words, sounds = zip(*(entries[at] for at in spaced(len(entries), 10)), strict=True)
    read = zip(words, sounds, run.predict(list(words))["predictions"], strict=True)
    return Findings(
        checks, figures, notes, {"Ten words": [["word", "dictionary", "network"], *read]}
    )


def _entries(dictionary: Given) -> Entries:
    table = dictionary.table
    if table.rows > MOST_WORDS:
        raise BadInput("files.dictionary", f"has {table.rows:,} words. Give up to {MOST_WORDS:,}.")
    rows = zip(*(column.values_list() for column in table.columns[:2]), strict=True)
    pairs = [row for row in rows if len(row) == 2 and all(isinstance(cell, str) for cell in row)]
    entries = [(w.lower(), sounds) for w, sounds in pairs if len(w) == len(sounds) <= MOST_LETTERS]
    if len(entries) < max(20, table.rows / 2):
        fault = f"only {len(entries):,} of its {table.rows:,} rows start with a word and as many "
        raise BadInput("files.dictionary", f"{fault}phonemes as it has letters. Give nettalk.data.")
    return entries


def _common(entries: Entries, common: Given) -> Entries:
    known = dict(reversed(entries))
    words = dict.fromkeys(str(word).lower() for word in common.table.columns[0].values_list())
    found = [(word, known[word]) for word in words if word in known][:LEARNT]
    if len(found) < 20:
        fault = f"only {len(found)} of its words are in the dictionary."
        raise BadInput("files.common", f"{fault} Give about 1,000, one to a line.")
    return found


def _sheet(name: str, entries: Entries) -> Sheet:
    words, sounds = zip(*entries, strict=True)
    return Sheet(name, {"word": words, "phonemes": sounds}, header=True, types="*:text")
