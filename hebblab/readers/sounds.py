"""WAV clips, as the share of their power, in decibels, that falls in each band of frequencies."""

import io
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy.io import wavfile

from hebblab.plugin import BadInput, Declared, File, Reader, ReadOptions, Table, limits

SUFFIXES = ("wav", "wave")
_BINS, _HERTZ, _FLOOR = 60, 8000, 1e-10
_BATCH = 1 << 21


class Sound(Reader):
    name = "wav"
    suffixes = SUFFIXES
    options = ("bins", "hertz")

    def read(self, file: File) -> Table:
        return table([(file.name, lambda: file.content)], file.options)


def table(items: Sequence[tuple[str, Callable[[], bytes]]], options: ReadOptions) -> Table:
    """A row for each clip, given its name and a way to get its bytes."""
    bins = options.bins or _BINS
    limits.check_table(len(items), bins)
    hertz = options.hertz or min(_HERTZ, *(_clip(name, get())[0] // 2 for name, get in items))
    edges = np.linspace(0, hertz, bins + 1)
    power = np.array([_bands(name, content(), edges) for name, content in items])
    total = power.sum(axis=1, keepdims=True)
    decibels = 10 * np.log10(np.maximum(power / np.where(total > 0, total, 1), _FLOOR))
    names = [f"hz{middle:g}" for middle in ((edges[1:] + edges[:-1]) / 2).round(1)]
    notice = (
        f"Each clip is {bins} equal bands from 0 to {hertz:,} Hz, in decibels relative to their "
        "sum. For others, state `bins` and `hertz`."
    )
    declared = Declared(reading={"bins": bins, "hertz": hertz})
    return Table(list(decibels.T.copy()), names, declared=declared, notices=[notice])


def _clip(name: str, content: bytes) -> tuple[int, NDArray[np.integer | np.floating]]:
    """Its samples a second, and a row of channels for each sample."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of tags that it does not know
            rate, samples = wavfile.read(io.BytesIO(content))
    except Exception as error:
        raise BadInput("file", f"{name} cannot be read ({error}). Save it as PCM WAV.") from None
    if not (samples.size and 200 <= rate <= 1_000_000 and np.isfinite(samples).all()):
        raise BadInput("file", f"{name} holds no sound. Remove it.")
    return rate, samples.reshape(len(samples), -1)


def _bands(name: str, content: bytes, edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """Welch's estimate, with Hann windows that last as long at any sampling rate."""
    rate, samples = _clip(name, content)
    if rate < 2 * edges[-1]:
        raise BadInput(
            "file",
            f"{name} has {rate:,} samples a second, too few for bands up to {edges[-1]:,g} Hz. "
            "Record it again, or state a lower `hertz`.",
        )
    length = min(round(4 * rate / edges[1]), _BATCH)
    sound = samples.mean(axis=1, dtype=np.float32)
    sound = np.pad(sound - sound.mean(), length // 2 + 1)
    frames = np.lib.stride_tricks.sliding_window_view(sound, length)[:: length // 2]
    step, window = _BATCH // length, np.hanning(length)
    spectrum = np.zeros(length // 2 + 1)
    for first in range(0, len(frames), step):
        spectrum += (np.abs(np.fft.rfft(frames[first : first + step] * window)) ** 2).sum(axis=0)
    tops = np.fft.rfftfreq(length, 1 / rate) + rate / length / 2
    below: NDArray[np.float64] = np.interp(edges, tops, spectrum.cumsum(), left=0)
    return np.diff(below)
