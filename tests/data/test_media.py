"""Pictures become pixels and sounds become bands, with labels from their folders and names."""

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from hebblab.errors import BadInput, TooLarge
from hebblab.plugin import limits
from support.files import picture, saved, tone, zipped
from support.tables import contents, noticed, plan, table

PIXELS = [[0, 51, 102], [153, 204, 255]]
GREYS = [0, 0.2, 0.4, 0.6, 0.8, 1]


def features(dataset):
    return np.array([column.values for column in dataset.columns if not column.aside]).T


def test_pictures_are_labelled_by_folder_and_no_label_is_a_feature():
    members = {f"set/{k}/{k}_{i}.png": picture(PIXELS) for k in ("cat", "dog") for i in (1, 2)}
    dataset = table(zipped(members | {"set/notes.txt": "Pets", "set/.DS_Store": "x"}))
    assert features(dataset).tolist() == [GREYS] * 4
    assert contents(dataset)["folder"] == ["cat", "cat", "dog", "dog"]
    assert (dataset.declared.image, noticed(dataset, "Skipped", "notes.txt")) == ([2, 3], True)
    spec = plan({"dataset": "d"}, d=dataset).spec
    assert (spec.target, spec.features) == ("folder", [f"r{r}c{c}" for r in "12" for c in "123"])


def test_names_of_unequal_parts_are_labels_without_their_numbers():
    names = ["red_oak_1.png", "red_oak_2.PNG", "elm3.png"]
    dataset = table(zipped(dict.fromkeys(names, picture(PIXELS))))
    assert contents(dataset)[dataset.declared.target] == ["elm", "red_oak", "red_oak"]


@pytest.mark.parametrize(
    "content",
    [
        picture(np.array(PIXELS) * 257, dtype=np.uint16),
        picture(np.dstack([PIXELS] * 3), "BMP"),
        picture(np.dstack([np.zeros((2, 3, 3)), 255 - np.array(PIXELS)])),
        picture(np.kron(PIXELS, np.ones((4, 4)))),
    ],
    ids=["16 bits", "grey in colour", "ink on nothing", "larger"],
)
def test_every_kind_of_picture_gives_the_same_greys(content):
    assert features(table(content, "a.bmp", size="2x3")).tolist() == [GREYS]


def test_colour_is_kept_unless_it_is_declined():
    red = picture([[[255, 0, 51]]])
    assert contents(table(red)) == {"r1c1_red": [1], "r1c1_green": [0], "r1c1_blue": [0.2]}
    assert features(table(red, colour=False)) == pytest.approx(0.299 + 0.114 * 0.2, abs=0.004)


def test_pictures_of_another_size_are_never_matched_by_their_pixels_names():
    members = {f"{k}/{i}.png": picture(PIXELS) for k in "ab" for i in range(3)}
    small, large = (table(zipped(members), size=size) for size in ("2x3", "4x6"))
    with pytest.raises(BadInput, match="size=2x3"):
        plan({"dataset": "small", "test": "large"}, small=small, large=large)


def test_a_huge_or_broken_picture_is_refused_by_name(monkeypatch):
    with pytest.raises(BadInput, match=r"b.png is not a picture"):
        table(zipped({"a.png": picture(PIXELS), "b.png": "no"}))
    monkeypatch.setattr(limits, "PIXELS", 5)
    with pytest.raises(TooLarge, match=r"pixels in a.png"):
        table(zipped({"a.png": picture(PIXELS)}))


def test_a_tone_is_in_its_band_at_any_rate_and_loudness():
    clips = {"a.wav": tone(1100), "b.wav": tone(1100, 44100, 900, 2), "c.wav": tone(3300)}
    dataset = table(zipped(clips), bins=20)
    names = [column.name for column in dataset.columns if not column.aside]
    assert [names[at] for at in features(dataset).argmax(axis=1)] == ["hz1100", "hz1100", "hz3300"]
    np.testing.assert_allclose(features(dataset).max(axis=1), 0, atol=0.1)
    with pytest.raises(BadInput, match=r"a.wav has 8,000 samples a second"):
        table(zipped(clips), hertz=5000)


def test_the_bands_agree_with_a_periodogram():
    noise = signal.lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=80_000))
    dataset = table(saved(wavfile.write, 8000, noise.astype(np.float32)), "a.wav", bins=10)
    power = signal.periodogram(noise)[1][1:].reshape(10, -1).sum(axis=1)
    np.testing.assert_allclose(features(dataset)[0], 10 * np.log10(power / power.sum()), atol=0.5)
