"""Each experiment finds what theory, a paper or an independent program says that it should."""

import shutil
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

import hebblab
from hebblab.data import grammar
from hebblab.errors import BadInput
from hebblab.experiments.classics import elman_words
from hebblab.registry import installed
from support import dictionaries


def conducted(name, files=None, **options):
    """The report, once each of its figures has been drawn."""
    report = hebblab.experiment(name, files, **options)
    assert report.question.endswith("?")
    for figure in report.figures:
        assert "role-mark" in report.figure(figure)._repr_svg_()
    return report


def values(report):
    return [check.value for check in report.checks]


def failing(report):
    return [check.name for check in report.checks if not check.holds]


@pytest.mark.parametrize(
    ("name", "seeds"),
    [
        ("letters", 2),
        ("training-choices", 3),
        ("monks", 20),
        ("steering", 2),
        ("forecast", 2),
        ("temporal-xor", 2),
        ("hopfield-images", 2),
        ("hopfield-capacity", 3),
        ("unlearning", 3),
        ("animal-map", 3),
        ("circle-in-square", 3),
    ],
)
def test_every_check_holds(name, seeds):
    report = conducted(name, seeds=seeds)
    assert len(report.checks) >= 2
    assert failing(report) == []


def test_a_perceptron_fails_on_xor_alone():
    assert values(conducted("logic-gates", seeds=3)) == [1, 1, 0, 1, 1]


def test_the_noise_canceller_is_held_to_the_books_weights():
    report = conducted("noise-cancelling")
    assert [check.expected[:7] for check in report.checks[:2]] == ["-0.0577", "-0.1155"]
    assert failing(report) == []


def test_pseudorehearsal_keeps_all_old_memories_but_not_under_hebbs_rule():
    report = conducted("pseudorehearsal", seeds=3)
    assert values(report)[:2] == [0, 1]
    assert failing(report) == ["Hopfield with Hebb's rule: old patterns stable"]
    assert "does not replicate" in report.notes[-1]


def test_elmans_probabilities_are_learnt_but_his_first_split_does_not_appear():
    report = conducted("elman-words", seeds=1)
    assert values(report)[0] == pytest.approx(0.957, abs=0.01)  # from plain NumPy
    published, reference, neighbours, split = report.checks
    assert (published.verdict, reference.verdict) == ("holds", "differs")
    assert neighbours.value >= 0.95
    assert split.verdict == "does not replicate"


def test_the_true_probabilities_are_those_that_the_sentences_show():
    sentences = grammar.sentences()
    openings = [one[: at + 1] for one in sentences for at in range(len(one))]
    counts = defaultdict(Counter)
    for opening, following in pairwise(openings):
        counts[opening][following[-1]] += 1
    likely = dict(zip(openings, elman_words._likelihoods(), strict=True))
    for opening in ("woman",), ("dragon", "eat"), ("boy", "break"), ("rock", "move"):
        seen = np.array([counts[opening][word] for word in elman_words.WORDS])
        np.testing.assert_allclose(seen / seen.sum(), likely[opening], atol=0.08)
        assert not seen[likely[opening] == 0].any()


def test_sonar_replicates_but_for_the_row_without_hidden_units(shared):
    files = {part: shared / f"data/sonar/sonar-{part}.csv" for part in ("train", "test")}
    report = conducted("sonar", files)
    # From plain NumPy scripts: the first is a mean of 100 seeds, and the others of ten.
    reference = [0.826, 0.888, 0.880, 0.928, 0.911, 0.912]
    assert values(report)[:6] == pytest.approx(reference, abs=0.03)
    assert failing(report) == ["test accuracy with 0 hidden units"]


@pytest.mark.parametrize(("tail", "holds"), [([1, 2, 3, 4], True), ([1, 1, 1, 1], False)])
def test_a_series_of_few_whole_numbers_is_forecast_as_amounts(tail, holds):
    series = {"count": [1, 2, 3, 4] * 20 + tail * 10}
    linear, _ = hebblab.experiment("forecast", {"series": series}, seeds=1).checks
    # Nothing beats repeating a value that no longer changes, and there is no share to give.
    assert (linear.holds, linear.observed != "no value") == (holds, holds)


def test_half_of_the_sonar_data_is_not_held_against_figures_for_the_whole(shared):
    with pytest.raises(BadInput, match=r"^files\.train: .*104 rows.*`train` and `test`"):
        hebblab.experiment("sonar", {"train": shared / "data/sonar/sonar-train.csv"})


def test_sonar_in_one_file_is_cross_validated(shared):
    report = hebblab.experiment("sonar", {"train": shared / "data/sonar/sonar.all-data"}, seeds=1)
    assert (report.studies[0].runs, report.checks[4].expected) == (6 * 13, "84.7% ± 5.0%")
    assert failing(report) == []


def test_sunspots_are_forecast_better_than_by_the_last_value_in_either_order(shared, tmp_path):
    file = shared / "data/sunspots/monthly-sunspots.csv"
    report = conducted("forecast", {"series": file}, seeds=1)
    assert failing(report) == []
    head, *rows = file.read_text().splitlines()
    (backwards := tmp_path / "newest first.csv").write_text("\n".join([head, *reversed(rows)]))
    assert hebblab.experiment("forecast", {"series": backwards}, seeds=1).checks == report.checks


def test_a_random_walk_cannot_be_forecast():
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    report = hebblab.experiment("forecast", {"series": {"price": walk}}, seeds=1, window=3)
    assert [check.verdict for check in report.checks] == ["does not replicate"] * 2


def test_voices_are_named_by_files_or_by_folders(shared, tmp_path):
    clips = shared / "data/spoken-digits"
    report = conducted("voices", {"clips": clips}, seeds=2)
    assert report.studies[0].spec["base"]["data"]["target"] == "name2"
    assert failing(report) == []
    for at, clip in enumerate(sorted(clips.glob("0_*"))):
        (folder := tmp_path / clip.stem.split("_")[1]).mkdir(exist_ok=True)
        shutil.copy(clip, folder / f"{at}.wav")
    assert values(hebblab.experiment("voices", {"clips": tmp_path}, seeds=1))[0] >= 0.9
    with pytest.raises(BadInput, match=r"options\.speaker.*name2 \(as in 'jackson'\)"):
        hebblab.experiment("voices", {"clips": clips}, speaker="who")


def test_nettalk_learns_a_made_up_language(tmp_path):
    (dictionary := tmp_path / "nettalk.data").write_text(dictionaries.dictionary(900))
    (common := tmp_path / "common.txt").write_text(
        "\n".join(["The", *dictionaries.words(900)[::2]])
    )
    report = conducted("nettalk", {"dictionary": dictionary, "common": common}, seeds=1)
    assert min(values(report)[1:3]) > 0.98
    assert report.notes[1] == "450 of 900 words were learnt."
    assert sum(right == read for _, right, read in report.rows("Ten words")[1:]) >= 8


@pytest.mark.parametrize(
    ("name", "file", "remedy"),
    [
        ("sonar", "train", "60 numbers"),
        ("voices", "clips", "WAV clips"),
        ("nettalk", "dictionary", "nettalk.data"),
        ("forecast", "series", "from 62"),
    ],
)
def test_a_missing_or_wrong_file_is_refused_with_a_remedy(tmp_path, name, file, remedy):
    (wrong := tmp_path / "trees.csv").write_text("height,kind\n" + "1.5,oak\n2.5,elm\n" * 20)
    for given, words in (wrong, remedy), (tmp_path / "none", "cannot read"), ("", "cannot read"):
        with pytest.raises(BadInput, match=rf"^files\.{file}: .*{words}"):
            hebblab.experiment(name, {file: given})
    if name != "forecast":
        with pytest.raises(BadInput, match=rf"^files\.{file}: .*(UCI|GitHub)"):
            hebblab.experiment(name)


@pytest.mark.parametrize("problem", [1, 2, 3])
def test_the_monks_labels_are_those_of_the_original_files(shared, problem):
    lines = (shared / f"data/monks/monks-{problem}.test").read_text().strip().splitlines()
    theirs = {(*row[1:7], "yes" if row[0] == "1" else "no") for row in map(str.split, lines)}
    columns = installed().dataset(f"monks_{problem}").columns
    assert set(zip(*(column.values_list() for column in columns), strict=True)) == theirs
