"""Telling speakers apart by their spectra."""

from typing import Any

import numpy as np

from hebblab.errors import BadInput
from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, claim
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Given,
    Options,
    Seeds,
    Wanted,
    experiment,
)
from hebblab.figures.scene import legible
from hebblab.plugin import Chart
from hebblab.validation import Name

NETWORK = "6 hidden units"
FEWEST_CLIPS, MOST_CLIPS = 10, 5000


class Voices(Options):
    seeds: Seeds = 10
    speaker: Name | None = None
    """The label that names the speaker: `folder`, or a part of the file's name, such as `name2`.
    By default, the only label that is a word."""


@experiment(
    "voices",
    "Whose voice is it?",
    Voices,
    clips=Wanted(
        "A folder or zip archive of WAV clips of two speakers, with a folder for each or with the "
        "speaker in each file's name. Record a dozen each, or take two speakers from the Free "
        "Spoken Digit Dataset (Jakobovski/free-spoken-digit-dataset on GitHub)."
    ),
)
def conduct(options: Voices, files: Files) -> Course:
    """Lectures show a small network that hears two people, and then names the speaker of every new
    clip. Nobody has told it what to listen for. Is it really always right, which frequencies does
    it use, and how does it fail as its hidden units are destroyed?

    Each clip becomes its power in 60 bands of frequency. A logistic network with 6 hidden units and
    an output for each speaker learns 60% of the clips, which the seed chooses. The rest test it:
    whole, with hidden units removed, and with one band at a time shuffled among the clips.
    """
    clips = files["clips"]
    data = {"dataset": clips.name, "target": _speaker(clips, options.speaker), "test": 0.4}
    params = {"hidden": [6], "loss": "squared", "learning_rate": 0.5}
    base = {"rule": "mlp", "params": params, "data": data, "epochs": 200}
    (study,) = yield [{"base": base, "conditions": {NETWORK: {}}, "seeds": options.seeds}]

    right = study.scores(NETWORK, "test_accuracy")
    lesions = yield from study.probed("lesion")
    bands = yield from study.probed("inputs", metric="loss")
    left = {row["removed"]: row["score"] for row in lesions.table()}
    checks = [
        at_least("new clips right", right.mean(), 1, "textbook"),
        at_least("new clips right, with one hidden unit removed", left[1], 0.9, "textbook"),
        claim(
            "damage is gradual: with 1, 3 and 5 units removed",
            "each lower, or level",
            ", ".join(f"{left[count]:.1%}" for count in (1, 3, 5)),
            left[1] >= left[3] >= left[5],
            "textbook",
        ),
    ]
    notes = []
    if not checks[0].holds:
        notes.append(
            f"{np.count_nonzero(right == 1)} of the {len(right)} splits scored 100%, so one "
            "demonstration may well show it. On average it is not reached."
        )
    ranked = sorted(bands.table(), key=lambda row: -row["importance"])[:5]
    rows: list[list[Any]] = [["band", "rise in the loss"]]
    rows += [[f"{_hertz(row['input']):,.0f} Hz", f"{row['importance']:.5f}"] for row in ranked]
    hertz = [_hertz(row["input"]) for row in bands.table()]
    figures = {
        "spectra": _spectra(clips, str(data["target"])),
        "bands": charts.lines(
            "Which bands matter",
            "The mean harm of shuffling one band. It is small when others tell the same.",
            ("Hz", "rise in the test loss"),
            {"harm": (hertz, [row["importance"] for row in bands.table()])},
        ),
        "lesions": lesions.figure(),
    }
    return Findings(checks, figures, notes, {"The bands that matter most": rows})


def _speaker(clips: Given, stated: str | None) -> str:
    table = clips.table
    if "bins" not in (table.declared.reading or {}):
        raise BadInput("files.clips", "holds no sound. Give a folder or zip archive of WAV clips.")
    if not FEWEST_CLIPS <= table.rows <= MOST_CLIPS:
        remedy = f"Give from {FEWEST_CLIPS} to {MOST_CLIPS:,}."
        raise BadInput("files.clips", f"holds {table.rows:,} clips. {remedy}")
    labels = {c.name: c.categories.labels for c in table.columns if c.type == "category"}
    if not labels:
        raise BadInput("files.clips", "names no speakers. Put each one's clips in a folder.")
    words = [name for name, own in labels.items() if not str(own[0]).isdigit()]
    chosen = stated or table.declared.target or (words[0] if len(words) == 1 else "")
    if not isinstance(chosen, str) or chosen not in labels:
        examples = ", ".join(f"{name} (as in {own[0]!r:.40})" for name, own in labels.items())
        raise BadInput("options.speaker", f"must say which label is the speaker: {examples}.")
    return chosen


def _hertz(band: str) -> float:
    return float(band.removeprefix("hz"))


def _spectra(clips: Given, speaker: str) -> Chart:
    bands = [column for column in clips.table.columns if column.type == "number"]
    power, who = (
        np.transpose([b.values_list() for b in bands]),
        clips.table.named[speaker].categories,
    )
    hertz = [_hertz(band.name) for band in bands]
    names = legible(who.labels[:10])
    series = {name: (hertz, power[who.codes == at].mean(axis=0)) for at, name in enumerate(names)}
    return charts.lines("The voices", "Each speaker's mean spectrum.", ("Hz", "dB"), series)
